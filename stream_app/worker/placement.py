"""Notices when producers put one incident's records in different partitions, which only Redis can keep in order."""

from collections.abc import Collection, Sequence

from stream_app.kafka.keys import MAX_KEY_BYTES
from stream_app.kafka.notes import Notes
from stream_app.kafka.partitioners import Partitioner
from stream_app.kafka.positions import ORIGIN_HEADER
from stream_app.kafka.records import Record
from stream_app.worker.outcomes import IncidentUpdate

REMEMBERED_IDS = 50_000  # At least this many, and at most twice as many.
SAMPLE_KEYS = 30  # With two partitions, the wrong partitioner fits this many keys once in a billion times.


class Placement:
    """Keyless records are no evidence, and nor is a key that moved because partitions were added."""

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self._partitions = 0
        # The partition and timestamp of each id's last record, by the hash of the id, since an id can be long.
        self._recent: dict[int, tuple[int, int]] = {}
        self._older: dict[int, tuple[int, int]] = {}
        self._sample: dict[bytes, int] = {}

    def finds_conflict(self, updates: Sequence[IncidentUpdate], partitions: int) -> bool:
        if partitions != self._partitions:
            self._recent, self._older, self._partitions = {}, {}, partitions  # Any partitioner may now move a key.
            self.notes.partition_counts.add(partitions)
        self._learn_partitioner(updates, partitions)
        recent, older = self._recent, self._older
        found = False
        for incident_id, record, result, _ in updates:
            if not record.key or (record.headers and record.header(ORIGIN_HEADER)):
                continue
            id_hash = hash(incident_id)
            earlier = recent.get(id_hash) or older.get(id_hash)
            if earlier and earlier[0] != record.partition:
                found |= not self._moved_with_added_partitions(record, *earlier)
            elif result is None and not earlier:
                found |= self._has_another_partitioner(record)
            recent[id_hash] = record.partition, record.timestamp
        if len(recent) > REMEMBERED_IDS:
            self._recent, self._older = {}, recent
        return found

    def _learn_partitioner(self, updates: Sequence[IncidentUpdate], partitions: int) -> None:
        for update in updates[:SAMPLE_KEYS]:
            if update.result and update.record.key and len(update.record.key) <= MAX_KEY_BYTES:
                self._sample[update.record.key] = update.record.partition
        if len(self._sample) >= SAMPLE_KEYS:
            for partitioner in Partitioner if partitions > 1 else ():
                if all(partitioner.partition_of(key, partitions) == found for key, found in self._sample.items()):
                    self.notes.partitioners.add(partitioner)
            self._sample.clear()

    def _moved_with_added_partitions(self, record: Record, partition: int, timestamp: int) -> bool:
        return any(
            self._fits(partitioner, record.key, partition, timestamp)
            and self._fits(partitioner, record.key, record.partition, record.timestamp)
            for partitioner in Partitioner
        )

    def _has_another_partitioner(self, tombstone: Record) -> bool:
        in_use = [Partitioner(name) for name in self.notes.partitioners]
        fits = (self._fits(each, tombstone.key, tombstone.partition, tombstone.timestamp) for each in in_use)
        return bool(in_use) and not any(fits)

    def _fits(self, partitioner: Partitioner, key: bytes | None, partition: int, timestamp: int) -> bool:
        """Whether the partitioner puts the key there, with any number of partitions that the topic may have had."""
        counts: Collection[int] = self.notes.partition_counts
        if timestamp < self.notes.since:
            counts = range(1, max(counts) + 1)
        return any(partitioner.partition_of(key or b"", count) == partition for count in counts)
