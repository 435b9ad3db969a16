"""Corrections and counts, with a real worker, Apache Kafka and Redis."""

import json
from collections import Counter
from itertools import product

from confluent_kafka import TopicPartition

from model_builder.build import build
from risktag import Model, Result
from risktag.files import SAMPLE, read_incidents
from risktag.taxonomy import Category, Taxonomy
from stream_app.kafka.partitioners import Partitioner
from stream_app.kafka.positions import FORGET_HEADER
from stream_app.state import access
from tests.services.topic_admin import configure, expire
from tests.test_stored import FORMAT_1, lines, unzipped

CARDS = "Criminals skimmed cards at a cash machine and used the cloned cards abroad."
SERVER = "A server failure took online banking down for a day."


def stored(rig, redis, name):
    return redis.client.hgetall(f"risktag:{rig.topics.labelled}:{name}")


def assert_redis_matches_kafka(rig, redis):
    results = {id: result for id, result in rig.latest().items() if result}
    assert {id: json.loads(result) for id, result in stored(rig, redis, "results").items()} == results
    counts = Counter(step["code"] for result in results.values() for step in result["path"])
    assert {code: int(count) for code, count in stored(rig, redis, "counts").items()} == counts


def test_a_correction_wins_in_either_order_until_it_is_withdrawn(rig, redis, model):
    rig.correct("early", "ET5", why="Seen on site")
    worker = rig.worker("--redis", redis.url)
    assert rig.settle(worker) == {}
    for id in "early", "late", "deleted":
        rig.send(id, {"text": CARDS})
    rig.settle(worker)
    rig.correct("late", "ET5")
    rig.correct("deleted", "ET5")
    rig.send("deleted", None)
    rig.send("late", {"id": "late", "category": "ET1"}, rig.topics.corrections)  # Who, and when?
    results = rig.settle(worker)

    [by_model] = model.classify([CARDS])
    for id in "early", "late":
        result = Result(**results[id])
        assert (result.status, [step.code for step in result.path]) == ("corrected", ["ET5"])
        assert result.candidates == by_model.candidates and result.correction.overruled.path == by_model.path
        assert not result.correction.text_changed
    assert results["early"]["correction"]["why"] == "Seen on site"
    assert results["deleted"] is None
    assert [dict(m.headers())["risktag.reason"] for m in rig.read(rig.topics.dead)] == [b"bad_correction"]
    assert worker.metric("risktag_corrections_total", category="known") == 3

    rig.send("early", {"text": SERVER})
    rig.correct("late", None)
    results = rig.settle(worker)
    assert results["early"]["status"] == "corrected" and results["early"]["correction"]["text_changed"]
    assert Result(**results["late"] | {"source": None, "id": "0"}) == by_model
    assert_redis_matches_kafka(rig, redis)


def test_corrections_survive_a_replay_with_a_new_model(rig, redis, sample_texts, other_model_path):
    rig.send_incidents(sample_texts[:50] + sample_texts[:50])
    rig.send_incidents(sample_texts[50:80])  # Updates.
    rig.send("9", None)
    rig.correct("1", "ET6")
    rig.correct("2", "ET5")
    worker = rig.worker("--redis", redis.url)
    rig.settle(worker)
    assert worker.stop() == 0

    consumer = rig.new_consumer(rig.cluster.group)
    consumer.commit(offsets=[TopicPartition(rig.topics.incidents, p, 0) for p in range(3)], asynchronous=False)
    consumer.close()
    rig.model = other_model_path
    results = rig.settle(rig.worker("--redis", redis.url))

    assert {result["model"] for result in results.values() if result} == {Model.load(other_model_path).id}
    assert results["1"]["path"][0]["code"] == "ET6"
    assert (results["2"]["status"], results["2"]["path"]) == ("corrected", [])
    assert results["2"]["correction"]["category_missing"] and results["2"]["correction"]["category"] == "ET5"
    assert results["9"] is None
    assert_redis_matches_kafka(rig, redis)


def test_redis_is_rebuilt_when_emptied_or_restored_from_an_old_snapshot(rig, redis, sample_texts):
    rig.send_incidents(sample_texts)
    rig.send("1", {"text": CARDS})
    worker = rig.worker("--redis", redis.url)
    rig.settle(worker)
    redis.client.save()
    rig.correct("1", "ET5")
    rig.send("2", None)
    rig.settle(worker)

    redis.client.flushall()
    worker.wait_until(lambda: worker.log.count("Redis is rebuilt") == 2)  # With no record to prompt it.
    assert_redis_matches_kafka(rig, redis)

    redis.kill()
    redis.start()
    rig.send("1", {"text": SERVER})
    result = rig.settle(worker)["1"]
    assert result["status"] == "corrected" and result["correction"]["text_changed"]
    assert_redis_matches_kafka(rig, redis)


def test_while_redis_is_down_the_worker_waits_and_says_so(rig, redis):
    rig.correct("1", "ET5")
    worker = rig.worker("--redis", redis.url, "--session-timeout", 4, "--output-format", "flat")
    rig.send("2", {"text": CARDS})
    rig.settle(worker)
    redis.kill()
    worker.wait_until(lambda: worker.get("/readyz")[0] == 503)
    assert worker.get("/healthz")[0] == 200  # There is no work yet.

    rig.send("1", {"text": CARDS})
    worker.wait_until(lambda: worker.get("/healthz")[0] == 503)
    assert "1" not in rig.latest() and worker.metric("risktag_consumer_lag_records") == 1

    redis.start()
    rig.correct("2", "ET6")  # Its incident is now known only from a flat message.
    results = rig.settle(worker)
    assert [(results[id]["code"], results[id]["correction_who"]) for id in "12"] == [
        ("ET5", "analyst"),
        ("ET6", "analyst"),
    ]
    worker.ready()


def test_a_stateless_worker_refuses_corrections(rig):
    worker = rig.worker().ready()
    rig.correct("1", "ET5")
    assert worker.process.wait(30) == 1 and "Add --redis" in worker.log
    assert rig.uncommitted() == 1

    again = rig.worker()
    assert again.process.wait(30) == 1
    [line] = again.log.splitlines()
    assert "Add --redis" in line


def test_redis_that_missed_a_stateless_spell_is_rebuilt(rig, redis):
    for flags, text in (["--redis", redis.url], CARDS), ([], SERVER):
        worker = rig.worker(*flags)
        rig.send("1", {"text": text})
        rig.settle(worker)
        worker.stop()
    rig.worker("--redis", redis.url).ready()
    assert_redis_matches_kafka(rig, redis)


def test_redis_that_may_evict_or_wants_a_password_is_refused(rig, redis):
    redis.client.config_set("maxmemory-policy", "allkeys-lru")
    evicting = rig.worker("--redis", redis.url)
    assert evicting.process.wait(30) == 1 and "noeviction" in evicting.log

    redis.client.config_set("requirepass", "right")
    refused = rig.worker("--redis", redis.url.replace("//", "//:hush@"))
    assert refused.process.wait(30) == 1 and "refused the user or password" in refused.log
    assert "hush" not in refused.log


def rebuilt(worker, lose):
    before = worker.log.count("Redis is rebuilt")
    lose()
    worker.wait_until(lambda: worker.log.count("Redis is rebuilt") > before)


def test_an_unknown_category_is_a_dead_letter_and_replaces_nothing_even_in_a_rebuild(rig, redis):
    worker = rig.worker("--redis", redis.url, "--keep", "loss")
    rig.send("plain", {"text": CARDS})
    rig.send("corrected", {"text": CARDS, "loss": 10**30 + 1})
    rig.correct("corrected", "ET5")
    before = rig.settle(worker)
    for id in "plain", "corrected":
        rig.correct(id, "Busness disruption")
    assert rig.settle(worker) == before and before["corrected"]["fields"] == {"loss": 10**30 + 1}
    assert [dict(m.headers())["risktag.reason"] for m in rig.read(rig.topics.dead)] == [b"unknown_category"] * 2

    configure(rig, rig.topics.corrections, {"cleanup.policy": "compact,delete"})
    expire(rig, rig.topics.corrections, Partitioner.MURMUR2.partition_of(b"corrected", 3), 1)  # As compaction would.
    rebuilt(worker, redis.client.flushall)
    for id in "plain", "corrected":
        rig.send(id, {"text": SERVER})
    results = rig.settle(worker)
    assert results["plain"]["status"] != "corrected" and results["corrected"]["path"][0]["code"] == "ET5"


def test_a_correction_keeps_its_meaning_when_a_new_taxonomy_reuses_its_code(rig, redis, tmp_path):
    released = json.loads((FORMAT_1 / "redis.json").read_text())
    rig.model = unzipped(FORMAT_1 / "default-model.zip", tmp_path / "first")
    for key, value in released.items():  # As the release left Kafka and Redis.
        key = key.replace("incidents.labelled", rig.topics.labelled)
        redis.client.hset(key, mapping=value) if isinstance(value, dict) else redis.client.set(key, value)
    for name, topic in ("labelled-nested", rig.topics.labelled), ("corrections", rig.topics.corrections):
        for line in lines(FORMAT_1 / f"{name}.jsonl"):
            rig.send(line["key"], line["value"], topic, headers=line["headers"])
    rig.correct("held", "F1")
    worker = rig.worker("--redis", redis.url)
    assert rig.settle(worker)["0"]["path"][-1]["name"] == "Card fraud" and worker.stop() == 0

    categories = [Category(("Weather damage",), "F1"), Category(("Fraud", "Embezzlement"), "X")]
    rig.model = tmp_path / "second"
    build(Taxonomy(categories), [incident.text for incident in read_incidents(SAMPLE)]).save(rig.model)
    for id in "0", "1", "3", "held":
        rig.send(id, {"text": SERVER})
    results = rig.settle(rig.worker("--redis", redis.url))
    for id in "0", "held":
        assert results[id]["path"] == [] and results[id]["correction"]["category_missing"]
    assert results["1"]["path"][-1]["code"] == "X" and results["3"]["status"] != "corrected"


def test_a_lost_key_is_noticed_and_missing_replicas_are_waited_for(rig, redis):
    worker = rig.worker("--redis", redis.url)
    rig.send("1", {"text": CARDS})
    rig.correct("1", "ET5")
    rig.settle(worker)
    for name in "entries", "results", "counts":
        rebuilt(worker, lambda name=name: redis.client.delete(f"risktag:{rig.topics.labelled}:{name}"))
        assert_redis_matches_kafka(rig, redis)

    redis.client.config_set("min-replicas-to-write", 1)
    rig.send("1", {"text": SERVER})
    worker.wait_until(lambda: "NOREPLICAS" in worker.get("/readyz")[1])
    redis.client.config_set("min-replicas-to-write", 0)
    assert rig.settle(worker)["1"]["correction"]["text_changed"]


def test_a_forgotten_id_leaves_nothing_in_redis_and_no_rebuild_brings_it_back(rig, redis):
    def traces():
        hashes = [stored(rig, redis, name) for name in ("entries", "results", "held")]
        return [id for each in hashes for id in each if id != "other"]

    worker = rig.worker("--redis", redis.url)
    for id in "secret", "other":
        rig.send(id, {"text": CARDS})
    for id in "secret", "held":
        rig.correct(id, "ET5", why="Names a person")
    rig.settle(worker)
    for topic, id, partition in product([rig.topics.labelled, rig.topics.corrections], ["secret", "held"], range(3)):
        rig.send(id, None, topic, partition=partition, headers={FORGET_HEADER: b""})
    access.forget(redis.url, rig.topics.labelled, ["secret", "held"])
    assert rig.settle(worker)["secret"] is None and traces() == []
    rebuilt(worker, redis.client.flushall)
    assert traces() == []
    assert_redis_matches_kafka(rig, redis)
    assert access.current_state(redis.url, rig.topics.labelled, "secret") == (None, None)
