"""The second opinion's Prometheus metrics. A worker without --llm has none of them."""

from collections.abc import Iterable
from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import CounterMetricFamily, Metric

from risktag.llm.client import Usage
from stream_app.monitoring.metrics import SECONDS

Outcome = Literal["agreed", "overruled", "outdated", "unusable", "text_expired"]


class OpinionMetrics:
    def __init__(self, registry: CollectorRegistry, usage: Usage) -> None:
        self._usage = usage
        self._opinions = Counter(
            "risktag_opinions_total", "Doubtful results, by how they ended.", ["outcome"], registry=registry
        )
        self.failures = Counter(
            "risktag_llm_failures_total", "Times that the server failed through every retry.", registry=registry
        )
        self.seconds = Histogram(
            "risktag_llm_seconds", "From asking until the answer.", buckets=SECONDS, registry=registry
        )
        self.backlog = Gauge(
            "risktag_opinion_backlog_results", "Results that await an opinion, or a first look.", registry=registry
        )
        self.wait = Gauge(
            "risktag_opinion_wait_seconds", "The age of the oldest result that awaits an opinion.", registry=registry
        )
        for outcome in get_args(Outcome):
            self._opinions.labels(outcome)
        registry.register(self)

    def count(self, outcome: Outcome) -> None:
        self._opinions.labels(outcome).inc()

    def collect(self) -> Iterable[Metric]:
        yield CounterMetricFamily("risktag_llm_requests_total", "Requests, retries included.", self._usage.requests)
        tokens = CounterMetricFamily("risktag_llm_tokens_total", "Tokens, as the server counts.", labels=["kind"])
        tokens.add_metric(["input"], self._usage.input_tokens)
        tokens.add_metric(["output"], self._usage.output_tokens)
        yield tokens
