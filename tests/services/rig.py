"""One set of topics on a real broker, with workers, and a client of its own (librdkafka) that feeds and reads them."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from secrets import token_hex
from urllib.error import HTTPError
from urllib.request import urlopen

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from deploy.local.process import Process, wait_for
from stream_app.kafka.admin import connect
from stream_app.kafka.cluster import Cluster
from stream_app.tools.topics import create_topics

RISKTAG = [sys.executable, "-m", "risktag_ui"]


def patched(statements):
    """The command line, with something broken on purpose."""
    return [sys.executable, "-c", f"{statements}; from risktag_ui.cli.app import main; main()"]


class WorkerProcess(Process):
    @property
    def port(self):
        return int(self.wait_until(lambda: re.findall(r"/readyz on [\d.]+:(\d+)", self.log))[-1])

    def get(self, path):
        try:
            with urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def is_ready(self):
        try:
            return "/readyz on" in self.log and self.get("/readyz")[0] == 200
        except OSError:  # It has been started again, and does not listen yet.
            return False

    def ready(self):
        self.wait_until(self.is_ready)
        return self

    def metric(self, name, /, **labels):
        """The sum of the series that have these labels."""
        samples = [s for family in text_string_to_metric_families(self.get("/metrics")[1]) for s in family.samples]
        values = [s.value for s in samples if s.name == name and labels.items() <= s.labels.items()]
        return sum(values) if values else None

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(30)


class Rig(ExitStack):
    def __init__(self, kafka, folder, model, partitions=3):
        super().__init__()
        self.folder, self.model, self.partitions = folder, model, partitions
        name = f"t{token_hex(4)}"
        self.cluster = Cluster(kafka.address, topic=name, group=name)
        self.topics = self.cluster.topics
        self.flags = ["--broker", kafka.address, "--topic", name, "--group", name]
        self.client = {"bootstrap.servers": kafka.address, "log_level": 0, "reconnect.backoff.max.ms": 500}
        self.producer = self.new_producer()
        self._watcher = self.enter_context(closing(self.new_consumer(name)))  # Reads offsets, and never joins.
        self._opinions_watcher = self.enter_context(closing(self.new_consumer(self.cluster.opinions_group)))
        with connect(self.cluster) as admin:
            create_topics(admin, self.cluster, partitions, None)

    def new_producer(self, options=None):
        defaults = {"enable.idempotence": True, "partitioner": "murmur2_random", "message.max.bytes": 9_000_000}
        return Producer(self.client | defaults | (options or {}))

    def new_consumer(self, group="reader", options=None):
        defaults = {"group.id": group, "enable.auto.commit": False, "fetch.wait.max.ms": 10}
        return Consumer(self.client | defaults | (options or {}))

    def worker(self, *flags, program=RISKTAG, **options):
        command = [*program, "serve", "--model", self.model, "--port", 0, *self.flags, *flags]
        return self.enter_context(WorkerProcess(command, self.folder / f"worker-{token_hex(2)}.log", **options))

    def run(self, *arguments, **options):
        """A command of the product. Later flags win, so those in `arguments` come last."""
        words = 2 if arguments[0] == "topics" else 1
        command = [*RISKTAG, *arguments[:words], *self.flags, *map(str, arguments[words:])]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)

    def send(self, key, value, topic=None, **options):
        value = json.dumps(value) if isinstance(value, dict) else value
        self.producer.produce(topic or self.topics.incidents, value, key, **options)
        assert self.producer.flush(60) == 0

    def send_incidents(self, texts, first=0):
        for number, text in enumerate(texts, first):
            self.producer.produce(self.topics.incidents, json.dumps({"id": number, "text": text}), str(number))
        assert self.producer.flush(60) == 0

    def correct(self, id, category, **more):
        correction = {"id": id, "category": category, "who": "analyst", "when": "2026-01-05T09:00:00Z", **more}
        self.send(id, correction if category else None, self.topics.corrections)

    def read(self, topic):
        """Every message so far, each partition in order."""
        messages, unread, deadline = [], set(range(self.partitions)), time.monotonic() + 120
        with closing(self.new_consumer(options={"enable.partition.eof": True})) as consumer:
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unread])
            while unread:
                assert time.monotonic() < deadline, f"Could not read {topic} to its end."
                for message in consumer.consume(10_000, 0.05):
                    if not message.error():
                        messages.append(message)
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        unread.discard(message.partition())
        return messages

    def latest(self):
        """The last result for each key, or None for a tombstone."""
        last = {message.key().decode(): message.value() for message in self.read(self.topics.labelled)}
        return {key: value and json.loads(value) for key, value in last.items()}

    def uncommitted(self):
        """How many offsets of the input topics the workers have yet to commit."""
        return self._uncommitted(self._watcher, self.topics.incidents, self.topics.corrections)

    def awaiting_opinions(self):
        """How many offsets of the labelled topic the second agent has yet to commit."""
        return self._uncommitted(self._opinions_watcher, self.topics.labelled)

    def _uncommitted(self, watcher, *topics):
        with suppress(KafkaException):  # The broker is restarting.
            # Asking also renews the client's cache, which would hide added partitions for minutes.
            numbers = {topic: watcher.list_topics(topic, 10).topics[topic].partitions for topic in topics}
            if not all(numbers.values()):
                return float("inf")
            partitions = [TopicPartition(topic, number) for topic in topics for number in numbers[topic]]
            committed = watcher.committed(partitions, 10)
            return sum(watcher.get_watermark_offsets(p, 10)[1] - max(p.offset, 0) for p in committed)
        return float("inf")

    def settle(self, worker=None, seconds=90):
        """Waits until all input is committed, and returns the last results."""
        (worker.wait_until if worker else wait_for)(lambda: self.uncommitted() == 0, seconds)
        return self.latest()
