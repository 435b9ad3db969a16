"""`risktag replay-dead` sends each letter once, and never over a later outcome."""

import json
import time
from dataclasses import replace

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from deploy.local.process import wait_for
from risktag.messages import text_hash
from stream_app.tools import replay as replaying
from stream_app.tools.replay import Fate, replay
from stream_app.tools.results import RESULT_FIELDS

TEXT = "Criminals skimmed cards at a cash machine and used the cloned cards abroad."
OLD = "A flood closed the branch."


def expire(rig, topic):
    """What retention does in time."""
    admin = AdminClient(rig.client)
    for future in admin.delete_records([TopicPartition(topic, each, -1) for each in range(rig.partitions)]).values():
        future.result()


def compact_away(rig, key):
    """Has the broker drop a tombstone from the labelled topic, as it would after two days."""
    admin = AdminClient(rig.client)
    settings = {"cleanup.policy": "compact", "max.compaction.lag.ms": "100", "delete.retention.ms": "0"}
    entries = [
        ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET) for name, value in settings.items()
    ]
    entries.append(ConfigEntry("min.compaction.lag.ms", None, incremental_operation=AlterConfigOpType.DELETE))
    resource = ConfigResource("TOPIC", rig.topics.labelled, incremental_configs=entries)
    admin.incremental_alter_configs([resource])[resource].result()

    def is_gone():
        for partition in range(rig.partitions):  # Only a closed segment is compacted, and a new record closes it.
            rig.send("filler", b"{}", rig.topics.labelled, partition=partition)
        return key not in rig.latest()

    wait_for(is_gone)


def work(rig, *flags):
    worker = rig.worker(*flags)
    results = rig.settle(worker)
    worker.stop()
    return {id: result and result["text_hash"] for id, result in results.items()}


def add_letter(rig, key, value, partition=0, topic=None):
    """A record and its dead letter, as the first release wrote them."""
    topic = topic or rig.topics.incidents
    offset = sum(message.partition() == partition for message in rig.read(topic))
    rig.send(key, value, topic, partition=partition)
    place = {"risktag.topic": topic, "risktag.partition": str(partition), "risktag.offset": str(offset)}
    rig.send(key, value, rig.topics.dead, headers=place)


def test_letters_are_replayed_once_and_never_over_a_later_update(rig):
    rig.send("plain", {"body": TEXT}, headers={"traceparent": b"trace", "null": None})
    rig.send(None, None)
    rig.send("cut", {"body": TEXT, "attachment": "x" * 2_000_000})
    rig.send("updated", {"body": OLD})
    rig.send("updated", {"text": TEXT})
    work(rig)

    done = rig.run("replay-dead")
    assert "2 sent again" in done.stdout and "1 left out because a later" in done.stdout, done.stderr
    assert "1 left out because they are empty" in done.stdout
    assert work(rig, "--text-field", "body") == dict.fromkeys(["plain", "cut", "updated"], text_hash(TEXT))
    assert [m.headers() for m in rig.read(rig.topics.labelled) if m.key() == b"plain"] == [[("traceparent", b"trace")]]
    assert rig.run("replay-dead").stdout.startswith("0 dead letters")


def test_a_late_replay_undoes_no_update_and_restores_no_deleted_incident(rig):
    for id in "updated", "deleted", "waiting":
        rig.send(id, {"body": OLD})
    rig.send("updated", {"text": TEXT})
    rig.send("deleted", None)
    work(rig)
    expire(rig, rig.topics.incidents)

    assert replay(rig.cluster)[Fate.SENT] == 1
    assert [message.key() for message in rig.read(rig.topics.incidents)] == [b"waiting"]

    # Later still: the replay's own offsets have expired, and so has the tombstone.
    expire(rig, rig.topics.incidents)
    compact_away(rig, "deleted")
    done = rig.run("replay-dead", "--group", f"{rig.cluster.group}-forgotten")
    assert "0 sent again" in done.stdout and "2 left out because Kafka can no longer" in done.stdout, done.stderr
    assert "2 sent again" in rig.run("replay-dead", "--include-unsure").stdout


def test_ids_are_compared_and_not_keys(rig):
    add_letter(rig, b'{"id": 1}', {"id": 1, "body": OLD})
    rig.send(b"1", None, partition=0)
    add_letter(rig, None, {"id": 2, "body": OLD})
    rig.send(None, {"id": 2, "text": TEXT}, partition=1)
    add_letter(rig, b"london", {"id": 3, "body": OLD})
    rig.send(b"london", {"id": 4, "text": TEXT}, partition=0)
    rig.send(None, {"id": 5, "text": OLD}, partition=1)
    time.sleep(0.01)  # The broker's clock counts milliseconds.
    add_letter(rig, None, {"id": 5, "body": TEXT})

    assert replay(rig.cluster) == {Fate.SENT: 2, Fate.REPLACED: 2}
    again = [m for m in rig.read(rig.topics.incidents) if "risktag.replayed" in dict(m.headers() or ())]
    assert [json.loads(message.value())["id"] for message in again] == [3, 5]


def test_the_id_field_that_the_workers_now_use_is_found_without_a_flag(rig):
    for ref in 1, 2:
        add_letter(rig, None, {"case": {"ref": ref}, "text": OLD})
    rig.send(None, {"case": {"ref": 1}, "text": TEXT}, partition=0)
    assert replay(rig.cluster) == {Fate.SENT: 0, Fate.UNSURE: 2}  # Nothing says yet which incident was updated.

    result = {"id": "1", "source": {"partition": 0, "offset": 2}} | dict.fromkeys(RESULT_FIELDS - {"id"})
    rig.send("1", result, rig.topics.labelled)
    assert replay(replace(rig.cluster, group=f"{rig.cluster.group}-2")) == {Fate.SENT: 1, Fate.REPLACED: 1}


@pytest.mark.parametrize("partition", [0, 1])
def test_an_update_that_arrives_during_a_replay_stays_the_last(rig, monkeypatch, partition):
    add_letter(rig, b"1", {"body": OLD})
    send_all = replaying.send_all

    def update_first(*arguments):
        monkeypatch.undo()
        rig.send(b"1", {"text": TEXT}, partition=partition)
        return send_all(*arguments)

    monkeypatch.setattr(replaying, "send_all", update_first)
    replay(rig.cluster)
    last = max(rig.read(rig.topics.incidents), key=lambda message: (message.timestamp()[1], message.offset()))
    assert json.loads(last.value()) == {"text": TEXT}


def test_a_dead_correction_is_not_replayed_over_a_later_one(rig):
    for id in "12":
        add_letter(rig, id, {"id": id, "category": "New"}, topic=rig.topics.corrections)
    rig.send("1", None, rig.topics.corrections, partition=2)
    assert replay(rig.cluster) == {Fate.SENT: 1, Fate.REPLACED: 1}
