"""Prometheus metrics, recorded once a batch. Every label value comes from the code or the taxonomy."""

from bisect import bisect_right
from collections import Counter as Tally
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from time import time
from typing import get_args

from aiokafka import TopicPartition
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import HistogramMetricFamily, Metric

from risktag.messages import DeadReason
from risktag.model import Model
from stream_app.monitoring.drift import Drift
from stream_app.monitoring.health import Health
from stream_app.worker.outcomes import Outcomes

OUTCOMES = ("result", "delete", "correction", "withdrawal", "dead_letter")
SCORES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 300.0, 3600.0)


class BatchHistogram:
    """Takes a batch of values at once. The client's own histogram takes a lock for each."""

    def __init__(self, name: str, help: str, bounds: Sequence[float], registry: CollectorRegistry) -> None:
        self._name, self._help, self._bounds = name, help, (*bounds, float("inf"))
        self._totals = [0] * len(self._bounds), 0.0
        registry.register(self)

    def observe(self, values: list[float]) -> None:
        values.sort()
        counts, total = self._totals
        counts = [count + bisect_right(values, bound) for count, bound in zip(counts, self._bounds, strict=True)]
        self._totals = counts, total + sum(values)

    def collect(self) -> Iterable[Metric]:
        counts, total = self._totals
        bounds = [*map(str, self._bounds[:-1]), "+Inf"]
        yield HistogramMetricFamily(self._name, self._help, list(zip(bounds, counts, strict=True)), total)


class Metrics:
    def __init__(self, health: Health, input_topics: Iterable[str]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(f"risktag_{name}_total", help, labels, registry=registry)

        def gauge(name: str, help: str, *labels: str) -> Gauge:
            return Gauge(f"risktag_{name}", help, labels, registry=registry)

        self._records = counter("records", "Input records, each under one outcome.", "outcome")
        self._results = counter("results", "The model's results by top-level category.", "category", "name", "status")
        self._dead = counter("dead_letters", "Dead letters.", "reason")
        self._corrections = counter("corrections", "Corrections, by whether the taxonomy has the category.", "category")
        self._lost = counter("records_lost", "Input records that expired before they were read.", "topic")
        self._scores = BatchHistogram("risktag_score", "The best path's top-level score.", SCORES, registry)
        self._latency = BatchHistogram(
            "risktag_end_to_end_seconds", "From a record's timestamp until its outcome is delivered.", SECONDS, registry
        )
        self._batches = Histogram(
            "risktag_batch_seconds", "From receiving a batch until it is delivered.", buckets=SECONDS, registry=registry
        )
        self._lag = gauge("consumer_lag_records", "Records not yet processed.", "topic", "partition")
        self._progress = gauge("last_progress_timestamp_seconds", "When a batch was last finished, or else the start.")
        self._model = gauge("model_info", "The model in use.", "model")
        self.load_failures = counter("model_load_failures", "Models refused on SIGHUP.")
        gauge("stalled", "1 when /healthz fails.").set_function(lambda: bool(health.stalled()))
        gauge("ready", "1 when /readyz succeeds.").set_function(lambda: not health.unready())

        self._drift = drift = Drift()
        gauge("drift_window_incidents", "The recent incidents that drift is measured on.").set_function(drift.incidents)
        gauge("drift_unknown_words_ratio", "Their share of words new to the model.").set_function(drift.unknown_words)
        gauge("drift_mix_distance_ratio", "Total variation from the build's category mix.").set_function(drift.distance)

        # A series that appears with its first event has no earlier sample, so `increase` would miss that event.
        self._progress.set_to_current_time()
        label_values: dict[Counter, Iterable[str]] = {
            self._records: OUTCOMES,
            self._dead: get_args(DeadReason),
            self._corrections: ("known", "missing"),
            self._lost: input_topics,
        }
        for family, values in label_values.items():
            for value in values:
                family.labels(value)

    def use(self, model: Model) -> None:
        self._model.clear()
        self._model.labels(model.id).set(1)
        self._drift.start(model.manifest.category_mix)
        self._results.labels("", "", "abstained")
        tops = [category for category in model.taxonomy if len(category.path) == 1]
        for category, status in product(tops, ("labelled", "partial")):
            self._results.labels(category.code, category.name, status)

    def record(self, outcomes: Outcomes, model: Model, timestamps: Iterable[int], seconds: float) -> None:
        results = [update.result for update in outcomes.updates if update.result]
        corrections = sum(update.correction is not None for update in outcomes.corrections)
        counts = {
            "result": len(results),
            "delete": len(outcomes.updates) - len(results),
            "correction": corrections,
            "withdrawal": len(outcomes.corrections) - corrections,
            "dead_letter": len(outcomes.rejected),
        }
        for outcome, count in counts.items():
            if count:
                self._records.labels(outcome).inc(count)
        for rejection in outcomes.rejected:
            self._dead.labels(rejection.error.reason).inc()
            if rejection.error.reason == "unknown_category":
                self._corrections.labels("missing").inc()
        if corrections:
            self._corrections.labels("known").inc(corrections)

        codes = [result["path"][0]["code"] if result["path"] else "" for result in results]
        for (code, status), count in Tally(zip(codes, [result["status"] for result in results], strict=True)).items():
            name = model.taxonomy[model.taxonomy.by_code[code]].name if code else ""
            self._results.labels(code, name, status).inc(count)
        self._scores.observe(outcomes.top_level_scores)
        self._drift.add(codes, outcomes.words, outcomes.unknown_words)

        now = time()
        self._latency.observe([max(0.0, now - timestamp / 1000) for timestamp in timestamps if timestamp > 0])
        self._batches.observe(seconds)
        self._progress.set(now)

    def count_lost(self, topic: str, records: int) -> None:
        self._lost.labels(topic).inc(records)

    def set_lag(self, lag: Mapping[TopicPartition, int]) -> None:
        self._lag.clear()  # Partitions move between workers.
        for (topic, partition), records in lag.items():
            self._lag.labels(topic, partition).set(records)
