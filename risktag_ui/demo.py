"""Runs the whole product once, on the sample incidents and an embedded broker."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from confluent_kafka import Consumer, Producer

from risktag.errors import RisktagError
from risktag.fields import Fields
from risktag.files import SAMPLE, read_incidents
from risktag.messages import Result
from risktag_ui.sample_model import build_sample_model
from stream_app.kafka.cluster import Cluster
from stream_app.tools.incident_records import incident_records

PATIENCE_SECONDS = 180
QUIET = {"log_level": 0}


def run(announce: Callable[[str], None]) -> list[tuple[str, Result]]:
    """Each sample incident's text and result."""
    texts = {incident.id: incident.text for incident in read_incidents(SAMPLE)}
    with TemporaryDirectory() as scratch:
        announce(f"Building a Basel model from {len(texts)} unlabelled incidents.")
        model = Path(scratch, "basel")
        build_sample_model().save(model)

        announce("Starting an embedded Kafka broker and a worker.")
        producer = Producer({"test.mock.num.brokers": 1, **QUIET})  # The broker lives inside this client.
        [node] = producer.list_topics().brokers.values()
        cluster = Cluster(f"{node.host}:{node.port}")
        for topic in cluster.topics:
            producer.list_topics(topic)  # The embedded broker creates a topic that is asked for.
        for record in incident_records(SAMPLE, Fields()):
            producer.produce(cluster.topic, record.value, record.key)
        producer.flush()
        with _worker(model, cluster, Path(scratch, "worker.log")) as check_worker:
            results = _collect(cluster, len(texts), check_worker)
    return [(text, results[incident_id]) for incident_id, text in texts.items()]


@contextmanager
def _worker(model: Path, cluster: Cluster, log: Path) -> Iterator[Callable[[], None]]:
    """Runs a worker, and gives a function that raises if it has died or takes too long."""
    flags = f"--model={model}", f"--broker={cluster.broker}", "--port=0"
    command = [sys.executable, "-m", "risktag_ui", "serve", *flags]
    # The user's own settings might point this worker at their real topics and Redis.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RISKTAG_")}
    deadline = monotonic() + PATIENCE_SECONDS

    def check() -> None:
        if worker.poll() is not None or monotonic() > deadline:
            raise RisktagError(f"The worker did not finish. Its log:\n{log.read_text()}")

    with log.open("w") as file, subprocess.Popen(command, stderr=file, env=environment) as worker:
        try:
            yield check
        finally:
            worker.terminate()


def _collect(cluster: Cluster, count: int, check_worker: Callable[[], None]) -> dict[str, Result]:
    options = {"bootstrap.servers": cluster.broker, "group.id": "demo", "auto.offset.reset": "earliest", **QUIET}
    results: dict[str, Result] = {}
    with closing(Consumer(options)) as consumer:
        consumer.subscribe([cluster.topics.labelled])
        while len(results) < count:
            check_worker()
            if (message := consumer.poll(0.2)) and not message.error():
                result = Result.model_validate_json(message.value() or b"")
                results[result.id] = result
    return results
