"""`serve --llm` and `serve --also`, on Apache Kafka and Redis."""

import csv
import json
import os
import signal
import threading

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient
from jsonschema import validate

from model_builder.build import build
from risktag.messages import text_hash
from risktag.taxonomy import Category, Taxonomy
from schemas.generate import contracts
from tests.services.language_model import HANG_UP, StandIn, failure, refusal, towards
from tests.services.llama import LlamaServer
from tests.services.rig import patched

FLOOD, CARDS, OUTAGE = "A flood closed the branch.", "Criminals used cloned cards.", "A server failed for a day."
BELIEF = "Internal fraud"  # The stand-in's answer to everything. Its code is ET1.


def believing(request):
    return towards(BELIEF, request)


@pytest.fixture
def endpoint():
    with StandIn(believing) as server:
        yield server


@pytest.fixture
def serve(rig, redis, endpoint):
    """Starts a worker that asks about every result."""
    usual = "--redis", redis.url, "--session-timeout", 4, *endpoint.flags, "--llm-below", 1
    return lambda *flags, **options: rig.worker(*usual, *flags, **options)


def settle(rig, worker):
    worker.wait_until(lambda: rig.uncommitted() == 0 and rig.awaiting_opinions() == 0, 90)
    return rig.latest()


def deciders(rig, id):
    values = [message.value() for message in rig.read(rig.topics.labelled) if message.key() == id.encode()]
    return [value and json.loads(value)["decided_by"] for value in values]


def asked(endpoint):
    return sorted(request.incident for request in endpoint.requests)


def test_an_opinion_follows_the_fast_result_and_lasts_as_long_as_its_text(rig, redis, endpoint, serve, tmp_path):
    rig.send("1", {"text": FLOOD, "loss": 5})
    rig.send("2", {"text": "404"})  # No words, so nothing to ask.
    worker = serve("--keep", "loss")
    result = settle(rig, worker)["1"]
    validate(result, json.loads(contracts()["result.schema.json"]))
    assert deciders(rig, "1") == ["model", "llm"] and deciders(rig, "2") == ["model"]
    assert result["path"] == [{"code": "ET1", "name": BELIEF, "score": 1.0}]
    assert result["opinion"]["model"] == "stand-in" and result["opinion"]["overruled"]["path"] != result["path"]
    assert redis.client.hgetall(f"risktag:{rig.topics.labelled}:counts") == {"ET1": "1"}
    assert worker.metric("risktag_opinions_total", outcome="overruled") == 1

    rig.run("export", "--out", tmp_path / "out.csv")
    row = next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (row["decided_by"], row["opinion_model"], row["level_1"]) == ("llm", "stand-in", BELIEF)

    assert worker.stop() == 0
    redis.client.flushall()
    worker = serve("--keep", "loss")
    rig.send("1", {"text": FLOOD, "loss": 6})
    assert settle(rig, worker)["1"].items() >= {"opinion": result["opinion"], "fields": {"loss": 6}}.items()
    for category in "ET2", None:
        rig.correct("1", category)
        settle(rig, worker)
    assert deciders(rig, "1") == ["model", "llm", "llm", "person", "llm"] and asked(endpoint) == [FLOOD]

    endpoint.respond = lambda request: refusal()
    rig.send("1", {"text": CARDS})
    assert "opinion" not in settle(rig, worker)["1"]
    assert worker.metric("risktag_opinions_total", outcome="unusable") == 1


def test_an_answer_that_comes_late_undoes_nothing(rig, redis, endpoint, serve):
    release = threading.Event()
    endpoint.respond = lambda request: (
        release.wait(90) and (believing(request) if request.incident == FLOOD else refusal())
    )
    ids = "changed", "deleted", "corrected", "forgotten", "untouched"
    for id in ids:
        rig.send(id, {"text": FLOOD})
    worker = serve("--llm-concurrency", len(ids))
    worker.wait_until(lambda: len(endpoint.requests) == len(ids))

    rig.send("changed", {"text": CARDS})
    rig.send("deleted", None)
    rig.correct("corrected", "ET2")
    rig.settle(worker)
    assert rig.run("forget", "forgotten", "--redis", redis.url).returncode == 0
    release.set()
    settle(rig, worker)
    assert [deciders(rig, id)[1:] for id in ids] == [["model"], [None], ["person"], [None], ["llm"]]
    assert not redis.client.hexists(f"risktag:{rig.topics.labelled}:entries", "forgotten")

    rig.correct("corrected", None)
    assert settle(rig, worker)["corrected"]["decided_by"] == "llm"


def test_a_failing_endpoint_stops_no_labelling_and_its_backlog_outlives_the_worker(rig, redis, endpoint, serve):
    endpoint.respond = lambda request: failure(429)
    texts = [f"{FLOOD} It was branch {number}." for number in range(60)]
    rig.send_incidents(texts)
    small_memory = patched("from stream_app.opinions import backlog; backlog.MAX_OPEN_CASES = 10")
    worker = serve(program=small_memory)
    rig.settle(worker)
    worker.wait_until(lambda: worker.metric("risktag_llm_failures_total"))
    endpoint.stop()
    rig.send_incidents([CARDS] * 5, 60)
    assert [result["decided_by"] for result in rig.settle(worker).values()] == ["model"] * 65
    worker.wait_until(lambda: worker.metric("risktag_opinion_backlog_results") == 65)
    assert worker.is_ready() and worker.metric("risktag_opinion_wait_seconds") > 0
    assert "HTTP 429" in worker.log and "flood" not in worker.log

    worker.kill()
    redis.client.flushall()
    endpoint.respond = believing
    endpoint.requests.clear()
    endpoint.start()
    assert {result["decided_by"] for result in settle(rig, serve(program=small_memory)).values()} == {"llm"}
    assert asked(endpoint) == sorted(texts + [CARDS] * 5)


def test_one_text_that_always_fails_holds_up_no_other_and_the_rate_is_capped(rig, endpoint, serve):
    endpoint.respond = lambda request: HANG_UP if request.incident == CARDS else believing(request)
    rig.send("failing", {"text": CARDS})
    worker = serve("--llm-rate", 300)
    worker.wait_until(lambda: endpoint.requests)
    rig.send_incidents([FLOOD] * 10)
    worker.wait_until(lambda: worker.metric("risktag_opinions_total") == 10)
    times = [request.when for request in endpoint.requests if request.incident == FLOOD]
    assert times[-1] - times[0] > 1  # Nine gaps of 0.2 seconds, less the machine's jitter.
    endpoint.respond = believing
    assert settle(rig, worker)["failing"]["decided_by"] == "llm"


def test_an_opinion_published_by_a_worker_that_then_died_does_not_hide_a_correction(rig, redis, serve):
    rig.send("1", {"text": FLOOD})
    worker = serve()
    settle(rig, worker)
    opinion = rig.read(rig.topics.labelled)[-1]
    rig.correct("1", "ET2")
    settle(rig, worker)
    rig.send("1", opinion.value(), rig.topics.labelled, headers=opinion.headers())
    assert settle(rig, worker)["1"]["decided_by"] == "person"


def test_only_doubtful_results_are_asked_about_and_an_expired_text_is_counted(rig, redis, endpoint, serve):
    doubtful, sure = "A customer complained about an error in a payment.", FLOOD
    for id, text in enumerate([doubtful, doubtful, sure]):
        rig.send(str(id), {"text": text}, partition=0)
    never_openai = patched("import sys; sys.modules['openai'] = None")
    without = rig.worker("--redis", redis.url, program=never_openai)
    rig.settle(without)
    assert without.metric("risktag_opinions_total") is None and without.stop() == 0
    admin = AdminClient(rig.client)
    for future in admin.delete_records([TopicPartition(rig.topics.incidents, 0, 1)]).values():
        future.result()

    worker = serve("--llm-below", 0.9)
    results = settle(rig, worker)
    assert [results[id]["decided_by"] for id in "012"] == ["model", "llm", "model"] and asked(endpoint) == [doubtful]
    assert worker.metric("risktag_opinions_total", outcome="text_expired") == 1


def test_llm_without_redis_is_refused(rig, endpoint):
    done = rig.run("serve", "--model", rig.model, *endpoint.flags)
    assert done.returncode == 1 and "--llm needs --redis" in done.stderr


def test_further_models_are_kept_through_opinions_and_corrections_and_reloaded(
    rig, serve, model_path, other_model_path, tmp_path
):
    def row():
        return settle(rig, worker)["1"]["payload"]

    def point_at(path):
        link.unlink(missing_ok=True)
        link.symlink_to(path)

    link = tmp_path / "further"
    point_at(model_path)
    rig.send("1", {"text": FLOOD, "decided_by": "The board"})
    worker = serve("--also", f"second={link}", "--output-format", "connect", "--keep", "decided_by")
    assert row().items() >= {"decided_by": "llm", "opinion_model": "stand-in", "fields.decided_by": "The board"}.items()
    assert row()["second_path"].startswith("Damage to physical assets")
    rig.correct("1", "ET2")
    assert row()["decided_by"] == "person" and row()["second_path"].startswith("Damage to physical assets")
    nested = json.loads(dict(rig.read(rig.topics.labelled)[-1].headers())["risktag.result"])
    validate(nested, json.loads(contracts()["result.schema.json"]))
    assert nested["also"]["second"]["model"] == nested["model"]

    point_at(tmp_path / "absent")
    worker.process.send_signal(signal.SIGHUP)
    worker.wait_until(lambda: worker.metric("risktag_model_load_failures_total"))
    point_at(other_model_path)
    worker.process.send_signal(signal.SIGHUP)
    worker.wait_until(lambda: worker.log.count("second") == 2)
    rig.send("1", {"text": FLOOD})
    assert "Damage" not in (row()["second_path"] or "") and row()["code"] == "ET2"


def test_a_real_server_gives_an_opinion(rig, redis, sample_texts, tmp_path):
    small = Taxonomy([Category(("Fraud",), "F"), Category(("System outage",), "O")])
    rig.model = tmp_path / "small"
    build(small, sample_texts).save(rig.model)
    rig.send("1", {"text": OUTAGE})
    with LlamaServer(tmp_path, "for-tests", context_tokens=1024) as llama:
        flags = "--redis", redis.url, "--llm", llama.url, "--llm-model", "smollm2", "--llm-below", 1
        worker = rig.worker(*flags, env=os.environ | {"RISKTAG_LLM_KEY": "for-tests"})
        result = settle(rig, worker)["1"]
    assert (result["decided_by"], result["text_hash"]) == ("llm", text_hash(OUTAGE)) and result["opinion"]["why"]
    assert worker.metric("risktag_llm_tokens_total", kind="input") > 200 and "for-tests" not in worker.log
