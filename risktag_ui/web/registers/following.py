"""Follows a compacted topic from its start, with no consumer group."""

from collections.abc import Callable
from itertools import islice
from threading import Lock

from kafka import KafkaAdminClient

from stream_app.kafka.admin import offsets_of
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.records import Record
from stream_app.tools.reading import read_records

RECORDS_AT_ONCE = 1000


class Follower:
    """Gives `take` each batch of new records, less any that a later record with the same key has replaced."""

    def __init__(self, cluster: Cluster, topic: str, take: Callable[[list[Record]], None]) -> None:
        self._cluster, self._topic, self._take = cluster, topic, take
        self._read_to: dict[int, int] = {}  # The next offset, by partition.
        self._latest: dict[bytes | None, tuple[int, int]] = {}  # The partition and timestamp, by key.
        self.paused = Lock()  # Nothing is read while this is held.

    def catch_up(self, admin: KafkaAdminClient) -> None:
        """Reads everything that the topic holds now. Raises RisktagError."""
        with self.paused:
            held = offsets_of(admin, self._topic)
            unread = {partition: self._unread(partition, span) for partition, span in held.items()}
            records = filter(self._is_latest, read_records(self._cluster, self._topic, unread))
            while batch := list(islice(records, RECORDS_AT_ONCE)):
                self._take(batch)
            self._read_to = {partition: span.stop for partition, span in held.items()}

    def _unread(self, partition: int, held: range) -> range:
        start = self._read_to.get(partition, 0)
        if start > held.stop:  # The topic was deleted and created again.
            return held
        return range(max(start, held.start), held.stop)

    def _is_latest(self, record: Record) -> bool:
        """Offsets order a partition. A key is in two if producers place it differently, and then time decides."""
        partition, timestamp = self._latest.get(record.key, (record.partition, 0))
        if partition != record.partition and record.timestamp < timestamp:
            return False
        self._latest[record.key] = record.partition, record.timestamp
        return True
