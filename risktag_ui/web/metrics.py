"""Prometheus metrics of the site. Every label value comes from the code."""

from collections import Counter as Tally
from collections.abc import Iterable
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0, 2.5, 10.0, 60.0)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        requests = Counter("risktag_web_requests_total", "Requests answered.", ["route", "code"], registry=registry)
        seconds = Histogram(
            "risktag_web_request_seconds", "Time to answer a request.", ["route"], buckets=SECONDS, registry=registry
        )
        results = Counter("risktag_web_results_total", "Results from POST /classify.", ["status"], registry=registry)
        self._model = Gauge("risktag_model_info", "The model in use.", ["model"], registry=registry)
        self.load_failures = Counter(
            "risktag_model_load_failures_total", "Models refused on SIGHUP.", registry=registry
        )
        # `labels` takes a lock and checks its arguments each time.
        self._requests = cache(requests.labels)
        self._seconds = cache(seconds.labels)
        self._results = cache(results.labels)

    def use(self, model_id: str) -> None:
        self._model.clear()
        self._model.labels(model_id).set(1)

    def count_request(self, route: str, code: int, seconds: float) -> None:
        self._requests(route, code).inc()
        self._seconds(route).observe(seconds)

    def count_results(self, results: Iterable[dict[str, Any]]) -> None:
        for status, count in Tally(result["status"] for result in results).items():
            self._results(status).inc(count)
