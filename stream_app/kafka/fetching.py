"""Makes aiokafka's consumers return our records, a bounded number of bytes at a time.

aiokafka has no hook for this, so importing this module replaces three private parts of its fetcher.
"""

from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.errors import CorruptRecordException
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.memory_records import MemoryRecords

from stream_app.kafka.records import Record, as_records, read_batch, split_batches

POLL_BYTES = 4_000_000  # A poll ends with the record that passes this.
MAGIC_BYTE = 16  # Where a batch gives its format.
CURRENT_FORMAT = 2


@dataclass
class Allowance:
    bytes_left: int = POLL_BYTES


_allowance: ContextVar[Allowance] = ContextVar("allowance")  # Shared by the partitions of one poll.


async def poll(consumer: AIOKafkaConsumer, *partitions: TopicPartition) -> dict[TopicPartition, list[Record]]:
    """Waits a second at most. With no partitions, it reads all that are assigned."""
    token = _allowance.set(Allowance())
    try:
        records: dict[TopicPartition, list[Record]] = await consumer.getmany(*partitions, timeout_ms=1000)
        return records
    finally:
        _allowance.reset(token)


class Fetched:
    """One partition's part of a fetch, not yet decoded."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def has_next(self) -> bool:
        return bool(MemoryRecords(self.data).has_next())

    def size_in_bytes(self) -> int:
        return len(self.data)


class PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    next_fetch_offset: int

    def _unpack_records(self) -> Iterator[Record]:
        for data in split_batches(self._records.data):
            batch = MemoryRecords(data).next_batch()
            if not batch.validate_crc():
                raise CorruptRecordException(f"Invalid CRC in {self._tp}")
            if self._is_committed_data(batch):
                is_current = data[MAGIC_BYTE] == CURRENT_FORMAT
                for record in read_batch(self._tp, data) if is_current else as_records(self._tp, batch):
                    if record.offset >= self.next_fetch_offset:  # A fetch may start in the middle of a batch.
                        self.next_fetch_offset = record.offset + 1
                        yield record
            self.next_fetch_offset = batch.next_offset

    def _is_committed_data(self, batch: Any) -> bool:
        if batch.producer_id is None:
            return True
        self._consume_aborted_up_to(batch.base_offset)
        if batch.is_control_batch:
            # Compaction can leave a control batch with no marker in it.
            if any(ControlRecord.parse(marker.key) == ABORT_MARKER for marker in batch):
                self._aborted_producers.discard(batch.producer_id)
            return False
        return not (batch.is_transactional and batch.producer_id in self._aborted_producers)


def _take(self: fetcher.FetchResult, max_records: int | None = None) -> list[Record]:
    allowance = _allowance.get(None) or Allowance()
    if allowance.bytes_left <= 0 or not self.check_assignment(self._topic_partition) or not self.has_more():
        return []
    records = []
    for record in self._partition_records._records_iterator:
        records.append(record)
        allowance.bytes_left -= record.size()
        if len(records) == max_records or allowance.bytes_left <= 0:
            self._update_position()
            return records
    self._update_position()
    self._partition_records = None
    return records


fetcher.MemoryRecords = Fetched
fetcher.PartitionRecords = PartitionRecords
fetcher.FetchResult.getall = _take
