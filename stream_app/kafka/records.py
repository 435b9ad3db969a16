"""Decodes the record batches of a fetch in bounded memory, whatever they expand to.

aiokafka's compiled decoder reads ordinary batches. It expands a batch whole and fails on a header name that is not
UTF-8, so those batches are read here as a stream. The format is at https://kafka.apache.org/documentation/#recordbatch.
"""

import gzip
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader, BytesIO
from typing import Any, BinaryIO, cast

import lz4.frame
import zstandard
from aiokafka import TopicPartition
from aiokafka.codec import snappy_decode
from aiokafka.errors import CorruptRecordException
from aiokafka.record.default_records import DefaultRecordBase, DefaultRecordBatch

MAX_READ_BYTES = 10_000_000  # Of one record. Parsed JSON takes many times its size.
MAX_HEADERS = 10_000
CUT_BYTES = 1_000_000  # What is kept of the key and the value of a record past those limits.
SMALL_BATCH_BYTES = 1_100_000  # Expanded. Kafka's clients fill a batch to 1 MB at most, by default.
HEADER_OVERHEAD_BYTES = 150  # What a header takes in memory besides its contents.

BATCH_HEADER_BYTES = DefaultRecordBase.HEADER_STRUCT.size
CODEC_BYTE = DefaultRecordBase.ATTRIBUTES_OFFSET + 1
LENGTH_PREFIX = struct.Struct(">8xi")  # A batch starts with its base offset and the length of the rest.

Headers = Sequence[tuple[str, bytes]]


@dataclass(slots=True)
class Record:
    topic: str
    partition: int
    offset: int
    timestamp: int
    broker_clock: bool  # The broker set the timestamp, and not the producer.
    key: bytes | None
    value: bytes | None
    headers: Headers
    cut_from: int | None = None  # The size of a record that was too large to read whole.
    topic_id: str = ""  # Changes when the topic is deleted and created again.

    def header(self, name: str) -> bytes | None:
        return dict(self.headers).get(name) if self.headers else None

    def size(self) -> int:
        """About how much memory it takes."""
        size = len(self.key or b"") + len(self.value or b"")
        for name, value in self.headers:
            size += len(name) + len(value or b"") + HEADER_OVERHEAD_BYTES
        return size


def split_batches(fetched: bytes) -> Iterator[bytes]:
    """The whole batches in a partition's part of a fetch. The broker may have cut the last one short."""
    start = 0
    while start + LENGTH_PREFIX.size <= len(fetched):
        end = start + LENGTH_PREFIX.size + LENGTH_PREFIX.unpack_from(fetched, start)[0]
        if not start < end <= len(fetched):
            return
        yield fetched[start:end]
        start = end


def read_batch(source: TopicPartition, batch: bytes) -> Iterator[Record]:
    if _count_records(batch) == 0:  # Compaction has emptied it.
        return iter(())
    body = _open(batch).read(SMALL_BATCH_BYTES + 1)
    if len(body) <= SMALL_BATCH_BYTES:
        header = bytearray(batch[:BATCH_HEADER_BYTES])
        header[CODEC_BYTE] &= ~DefaultRecordBase.CODEC_MASK
        try:
            return iter(as_records(source, DefaultRecordBatch(bytes(header) + body)))
        except (CorruptRecordException, UnicodeDecodeError):
            pass
    return _stream(source, batch)


def as_records(source: TopicPartition, batch: Any) -> list[Record]:
    """The records of a batch that aiokafka decodes."""
    topic, partition = source
    return [
        Record(
            topic, partition, each.offset, each.timestamp, each.timestamp_type == 1, each.key, each.value, each.headers
        )
        for each in batch
    ]


def _count_records(batch: bytes) -> int:
    return int(DefaultRecordBase.HEADER_STRUCT.unpack_from(batch)[-1])


def _open(batch: bytes) -> BinaryIO:
    """The batch's records, expanded as they are read."""
    body = batch[BATCH_HEADER_BYTES:]
    match batch[CODEC_BYTE] & DefaultRecordBase.CODEC_MASK:
        case DefaultRecordBase.CODEC_GZIP:
            return cast(BinaryIO, gzip.open(BytesIO(body)))
        case DefaultRecordBase.CODEC_LZ4:
            return cast(BinaryIO, lz4.frame.open(BytesIO(body)))
        case DefaultRecordBase.CODEC_ZSTD:
            reader: Any = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True)
            return BufferedReader(reader)
        case DefaultRecordBase.CODEC_SNAPPY:
            return BytesIO(snappy_decode(body))  # Whole, since Snappy expands 22 times at most.
    return BytesIO(body)


def _stream(source: TopicPartition, batch: bytes) -> Iterator[Record]:
    info, stream = DefaultRecordBatch(batch), _open(batch)
    broker_clock = info.timestamp_type == DefaultRecordBase.LOG_APPEND_TIME
    for _ in range(_count_records(batch)):
        size = _read_varint(stream)
        end = stream.tell() + size
        limit = size if size <= MAX_READ_BYTES else CUT_BYTES
        stream.read(1)  # The record's attributes, which Kafka does not use.
        timestamp = info.first_timestamp + _read_varint(stream)
        offset = info.base_offset + _read_varint(stream)
        key = _read_bytes(stream, limit)
        value = _read_bytes(stream, limit)
        headers: list[tuple[str, Any]] = []
        header_count = _read_varint(stream)
        whole = size <= MAX_READ_BYTES and header_count <= MAX_HEADERS
        for _ in range(header_count if whole else 0):
            name = _read_bytes(stream, limit) or b""
            headers.append((name.decode(errors="replace"), _read_bytes(stream, limit)))
        _skip(stream, end - stream.tell())
        timestamp = info.max_timestamp if broker_clock else timestamp
        cut_from = None if whole else size
        yield Record(source.topic, source.partition, offset, timestamp, broker_clock, key, value, headers, cut_from)


def _read_bytes(stream: BinaryIO, limit: int) -> bytes | None:
    """A field that starts with its length. What is past `limit` is skipped."""
    length = _read_varint(stream)
    if length < 0:
        return None
    kept = stream.read(min(length, limit))
    _skip(stream, length - len(kept))
    return kept


def _skip(stream: BinaryIO, length: int) -> None:
    for skipped in range(0, length, CUT_BYTES):
        stream.read(min(CUT_BYTES, length - skipped))


def _read_varint(stream: BinaryIO) -> int:
    """Seven bits a byte, the lowest first, with the sign in the lowest bit."""
    number = shift = 0
    while True:
        [byte] = stream.read(1)
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return (number >> 1) ^ -(number & 1)
