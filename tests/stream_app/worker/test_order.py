"""Order and deletes with real producers, and topics that change under a worker."""

import json
import time

import pytest

from risktag.messages import text_hash
from stream_app.kafka.notes import Notes
from stream_app.kafka.partitioners import Partitioner
from stream_app.kafka.records import Record
from stream_app.worker.outcomes import IncidentUpdate
from stream_app.worker.placement import Placement
from tests.services.topic_admin import configure, expire, recreate, set_partitions

OLD, NEW = "A flood closed the branch.", "A server failure took online banking down for a day."
LIBRDKAFKA = {"partitioner": "consistent_random"}
MURMUR2, CRC32 = Partitioner.MURMUR2, Partitioner.CRC32


def minutes_from_now(minutes):
    return int(time.time() * 1000) + minutes * 60_000


def test_with_redis_deletes_from_another_partitioner_hold_in_a_backlog(rig, redis):
    java, rig.producer = rig.producer, rig.new_producer(LIBRDKAFKA)
    rig.send_incidents([OLD] * 2000)
    time.sleep(0.01)  # The broker's clock has milliseconds.
    for number in range(1, 2000):
        java.produce(rig.topics.incidents, None, str(number))
    assert java.flush(30) == 0
    assert [id for id, result in rig.settle(rig.worker("--redis", redis.url)).items() if result] == ["0"]


def test_on_an_older_topic_a_producers_clock_drops_nothing(rig, redis):
    configure(rig, rig.topics.incidents, {"message.timestamp.type": "CreateTime"})
    worker = rig.worker("--redis", redis.url)
    rig.send("updated", {"text": OLD}, partition=0)
    rig.send("deleted", {"text": OLD}, partition=0, timestamp=minutes_from_now(2))
    rig.settle(worker)
    rig.send("updated", {"text": NEW}, partition=1, timestamp=minutes_from_now(-60))
    rig.send("deleted", None, partition=1)
    results = rig.settle(worker)
    assert results["updated"]["text_hash"] == text_hash(NEW) and results["deleted"] is None


def test_without_redis_another_partitioner_stops_the_worker_even_after_a_restart(rig, redis):
    java, rig.producer = rig.producer, rig.new_producer(LIBRDKAFKA)
    worker = rig.worker().ready()
    rig.send_incidents([OLD] * 200)
    rig.settle(worker)
    assert worker.stop() == 0
    for number in range(200):
        java.produce(rig.topics.incidents, None, str(number))
    assert java.flush(30) == 0
    for _ in range(2):
        worker = rig.worker()
        assert worker.process.wait(60) == 1 and "Add --redis" in worker.log
    assert not any(rig.settle(rig.worker("--redis", redis.url), 40).values())  # It does not wait for a dead member.


def placed(partitioner, partitions, deleted=False, timestamp=20, keyed=True, ids=range(100)):
    keys = [str(id).encode() for id in ids]
    records = [Record("t", partitioner.partition_of(k, partitions), 0, timestamp, True, k, None, ()) for k in keys]
    for record in records if not keyed else ():
        record.key = None
    return [
        IncidentUpdate(str(id), r, None if deleted else {"id": id}, None) for id, r in zip(ids, records, strict=True)
    ]


@pytest.mark.parametrize(
    ("counts", "first", "second", "refused"),
    [
        ({3}, placed(CRC32, 3), placed(MURMUR2, 3), True),
        ({3}, placed(CRC32, 3, timestamp=1), placed(MURMUR2, 3, timestamp=2), True),
        ({3}, placed(CRC32, 3), placed(MURMUR2, 3, deleted=True, ids=range(100, 110)), True),
        ({3}, placed(CRC32, 3), placed(CRC32, 3, deleted=True, ids=range(200)), False),
        ({3}, placed(CRC32, 3, keyed=False), placed(MURMUR2, 3, keyed=False), False),
        ({3}, placed(CRC32, 3, keyed=False), placed(MURMUR2, 3, deleted=True), False),
        ({3, 7}, placed(CRC32, 3), placed(CRC32, 7, deleted=True), False),
        ({7}, placed(CRC32, 3, timestamp=1), placed(CRC32, 7, timestamp=2), False),  # Added before the group began.
    ],
)
def test_what_counts_as_evidence_of_two_partitioners(counts, first, second, refused):
    placement = Placement(Notes(topic_id="a", since=10, partition_counts=counts))
    assert not placement.finds_conflict(first, max(counts))
    assert placement.finds_conflict(second, max(counts)) == refused


def test_added_partitions_are_read_within_seconds_and_a_recreated_topic_from_its_start(rig):
    worker = rig.worker()
    rig.send_incidents([OLD] * 100)
    rig.settle(worker)
    set_partitions(rig, rig.topics.incidents, 5)
    rig.producer = rig.new_producer()
    rig.send_incidents([NEW] * 100)
    worker.wait_until(lambda: {result["text_hash"] for result in rig.latest().values()} == {text_hash(NEW)}, 40)

    recreate(rig, rig.topics.incidents)  # With fewer partitions, too.
    rig.send_incidents([OLD] * 600, first=100)
    worker.wait_until(lambda: len(rig.latest()) == 700, 60)


def test_a_topic_recreated_under_a_worker_loses_nothing_after_a_restart(rig, redis):
    worker = rig.worker("--redis", redis.url)
    rig.send_incidents([OLD] * 50)
    rig.settle(worker)
    recreate(rig, rig.topics.incidents)
    worker.stop()
    for number in reversed(range(200)):
        value = json.dumps({"text": NEW})
        rig.producer.produce(rig.topics.incidents, value, str(number), timestamp=minutes_from_now(-60))
    assert rig.producer.flush(30) == 0
    results = rig.settle(rig.worker("--redis", redis.url))
    assert [result["text_hash"] for result in results.values()] == [text_hash(NEW)] * 200


def test_records_lost_to_retention_are_logged_and_counted(rig):
    worker = rig.worker().ready()
    assert worker.metric("risktag_records_lost_total") == 0 and worker.stop() == 0
    for number in range(10):
        rig.send(str(number), {"text": OLD}, partition=0)
    expire(rig, rig.topics.incidents, partition=0, before=7)
    worker = rig.worker()
    assert rig.settle(worker).keys() == {"7", "8", "9"}
    assert worker.metric("risktag_records_lost_total", topic=rig.topics.incidents) == 7 and "7 records" in worker.log
