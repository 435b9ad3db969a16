"""Whatever the broker accepts, the worker goes on, and stays under the memory limit of the Kubernetes file."""

import json
import re
import struct
from pathlib import Path

import pytest
from aiokafka import TopicPartition
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.util import calc_crc32c
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_app.kafka import fetching, records
from tests.services.topic_admin import configure

TEXT = "Criminals skimmed cards at a cash machine and used the cloned cards abroad."
MEMORY_LIMIT = 2**30
SOURCE = TopicPartition("t", 0)


def peak_memory(worker):
    status = Path(f"/proc/{worker.process.pid}/status")
    if not status.exists():
        pytest.skip("Peak memory is read from Linux's /proc.")
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])


def reasons(rig):
    return {letter.key(): dict(letter.headers())["risktag.reason"] for letter in rig.read(rig.topics.dead)}


def test_input_that_expands_stays_within_the_memory_limit(rig):
    one_batch = {"batch.size": 10**9, "message.max.bytes": 10**9, "linger.ms": 60_000}
    packer = rig.new_producer({"compression.type": "zstd", "queue.buffering.max.kbytes": 2_000_000, **one_batch})
    for number in range(520):
        packer.produce(rig.topics.incidents, json.dumps({"text": TEXT, "log": "x" * 913_000}), str(number), 0)
    assert packer.flush(120) == 0
    packer.produce(rig.topics.incidents, b" " * 600_000_000, "huge", 1)
    packer.produce(rig.topics.incidents, b'{"log": [' + b"[]," * 3_300_000 + b"[]]}", "lists", 2)
    packer.produce(rig.topics.incidents, b'{"log": [' + b"1.5," * 2_400_000 + b"0]}", "numbers", 2)
    assert packer.flush(120) == 0
    rig.send("markup", {"text": "".join(f"<dd><b id={i}>x" for i in range(9999))})
    worker = rig.worker()
    assert rig.settle(worker, 180).keys() == {"markup", *map(str, range(520))}
    assert reasons(rig) == {b"huge": b"too_large", b"lists": b"too_large", b"numbers": b"too_large"}
    print(f"Peak memory: {peak_memory(worker) / 1e6:.0f} MB")
    assert peak_memory(worker) < MEMORY_LIMIT


@pytest.mark.parametrize("with_redis", [False, True])
def test_small_output_topics_and_a_header_name_that_is_not_utf8(rig, redis, sample_texts, with_redis):
    for topic in rig.topics.labelled, rig.topics.dead:
        configure(rig, topic, {"max.message.bytes": "100000"})
    rig.send("large", {"text": TEXT, "note": "fits"})
    rig.send("large", {"text": TEXT, "note": "x" * 250_000})
    rig.send("header", {"text": TEXT}, headers=[(b"caf\xe9", b"1")])
    rig.send("bad", b"{" + b"x" * 900_000, headers=[(b"caf\xe9", b"1")])
    rig.send_incidents((sample_texts * 20)[:2000])
    results = rig.settle(rig.worker("--keep", "note", *(["--redis", redis.url] if with_redis else [])))
    assert results.keys() == {"large", "header", *map(str, range(2000))}
    assert results["large"]["fields"] == {"note": "fits"}
    assert reasons(rig) == {b"large": b"too_large", b"bad": b"not_json"}


def build_batch(contents, codec=0, base_offset=0, transactional=False):
    builder = DefaultRecordBatchBuilder(2, codec, transactional, 7, 0, 0, 10**8)
    for offset, (key, value, headers) in enumerate(contents):
        builder.append(offset, 1000 - offset, key, value, headers)
    return struct.pack(">q", base_offset) + bytes(builder.build())[8:]


def test_an_empty_transaction_marker_is_skipped():
    """Compaction removes a marker once its transaction's records are gone, and keeps the batch around it."""
    marker = bytearray(build_batch([], transactional=True))
    marker[22] |= 0x20  # A control batch.
    marker[17:21] = struct.pack(">I", calc_crc32c(bytes(marker[21:])))
    fetched = fetching.Fetched(bytes(marker) + build_batch([(b"k", b"v", [])], base_offset=1))
    read = fetching.PartitionRecords(SOURCE, fetched, [], 0, None, None, True, 1)
    assert [(record.offset, record.key) for record in read] == [(1, b"k")]


@pytest.mark.parametrize("codec", range(5))
def test_a_record_past_the_limits_is_cut_and_its_neighbour_is_whole(codec):
    contents = [
        (b"long", bytes(11_000_000), []),
        (b"many", b"", [("", None)] * 600_000),
        (b"next", b"v", [("h", b"1")]),
    ]
    long, many, neighbour = records.read_batch(SOURCE, build_batch(contents, codec))
    assert long.cut_from > 11_000_000 and len(long.value) == 1_000_000
    assert many.cut_from and not many.headers
    assert (neighbour.key, neighbour.value, neighbour.headers) == contents[-1] and not neighbour.cut_from


FIELD = st.none() | st.binary(max_size=300)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    contents=st.lists(st.tuples(FIELD, FIELD, st.lists(st.tuples(st.text(), FIELD), max_size=3)), max_size=5),
    codec=st.integers(0, 4),
)
def test_a_batch_reads_the_same_whole_and_as_a_stream(contents, codec):
    batch = build_batch(contents, codec, base_offset=5)
    expected = [records.Record("t", 0, 5 + i, 1000 - i, False, *parts) for i, parts in enumerate(contents)]
    assert list(records.read_batch(SOURCE, batch)) == expected
    assert not contents or list(records._stream(SOURCE, batch)) == expected
