"""A real worker on Apache Kafka, with records as feeds send them."""

import csv
import json
import os
import shutil
import signal
import sys
from collections import Counter
from contextlib import closing

from confluent_kafka import TopicPartition

from deploy.local.process import wait_for
from risktag import Model, Result
from risktag.backfill import backfill
from risktag.fields import Fields
from risktag.messages import text_hash
from tests.services.rig import patched
from tests.services.topic_admin import configure

TEXT = "Criminals skimmed cards at a cash machine and used the cloned cards abroad."
TRACE = b"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def test_results_equal_classify_and_metrics_agree(rig, model, sample_texts, tmp_path):
    rig.send_incidents(sample_texts)
    home = tmp_path / "home"
    home.mkdir()
    worker = rig.worker(cwd=home, env=os.environ | {"BROKER_URL": "kafka://127.0.0.1:1", "APP_DATADIR": "data"})
    results = rig.settle(worker)

    expected = model.classify(sample_texts)
    assert [Result(**results[e.id] | {"source": None}) for e in expected] == expected
    assert worker.metric("risktag_records_total") == len(sample_texts) == len(rig.read(rig.topics.labelled))
    for (code, status), count in Counter((e.path[0].code if e.path else "", e.status) for e in expected).items():
        assert worker.metric("risktag_results_total", category=code, status=status) == count
    scores = [e.candidates[0].path[0].score for e in expected if e.candidates]
    assert worker.metric("risktag_score_bucket", le="0.5") == sum(score <= 0.5 for score in scores)
    assert worker.metric("risktag_end_to_end_seconds_count") == len(sample_texts)
    assert worker.metric("risktag_model_info", model=model.id) == 1
    assert worker.metric("risktag_drift_mix_distance_ratio") < 0.01  # This is the corpus that it was built on.

    # Faust's own pages, leader topic, data folder and debugger are off.
    assert "on 127.0.0.1:" in worker.log and worker.get("/")[0] == worker.get("/router/")[0] == 404
    assert not [topic for topic in rig.producer.list_topics().topics if "leader" in topic]
    assert not list(home.iterdir())
    assert all(json.loads(line).keys() >= {"time", "level", "message"} for line in worker.log.splitlines())
    worker.process.send_signal(signal.SIGUSR2)
    assert worker.process.wait(10) == -signal.SIGUSR2


def test_mapped_fields_updates_deletes_traces_and_partitions(rig, model):
    def record(ref, body):
        return {"event": {"ref": ref, "body": body}, "headline": "Report", "loss": 5, "secret": "x"}

    rig.send("7", record(7, "A flood closed the branch."))
    rig.send("7", record(7, f"<p>{TEXT}</p>"), headers={"traceparent": TRACE, "other": b"x"})
    rig.send("8", record(8, TEXT))
    rig.send("8", None, headers={"traceparent": TRACE})
    rig.send("framed", b"\0\0\0\0\x07" + json.dumps(record(None, TEXT)).encode())
    # The keys of the Java client's own test of murmur2, with the hashes that it expects.
    java = {"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536, "abc": 479470107}
    for key in java:
        rig.send(None, record(key, TEXT))
    fields = ["--id-field", "event.ref", "--text-field", "headline", "--text-field", "event.body"]
    results = rig.settle(rig.worker(*fields, env=os.environ | {"RISKTAG_KEEP": "loss"}))

    [expected] = model.classify([f"Report\n{TEXT}"])
    assert results["7"]["text_hash"] == results["framed"]["text_hash"] == expected.text_hash
    assert results["7"]["fields"] == {"loss": 5}
    assert results["8"] is None
    last = {message.key().decode(): message for message in rig.read(rig.topics.labelled)}
    assert last["7"].headers() == last["8"].headers() == [("traceparent", TRACE)]
    assert {key: last[key].partition() for key in java} == {key: (h & 0x7FFFFFFF) % 3 for key, h in java.items()}


def test_every_codec_transactions_and_compaction(rig):
    def produce(producer, key, partition, count=1):
        for _ in range(count):
            producer.produce(rig.topics.incidents, json.dumps({"text": TEXT * 5}), key, partition)
        assert producer.flush(30) == 0

    configure(rig, rig.topics.incidents, {"cleanup.policy": "compact", "segment.ms": "1", "max.compaction.lag.ms": "1"})
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        produce(rig.new_producer({"compression.type": codec}), codec, 0)
    transactional = rig.new_producer({"transactional.id": rig.cluster.group})
    transactional.init_transactions(30)
    for key in "committed", "aborted", "committed too":
        transactional.begin_transaction()
        produce(transactional, key, 1)
        (transactional.abort_transaction if key == "aborted" else transactional.commit_transaction)(30)
    with closing(rig.new_consumer()) as consumer:  # The broker writes a transaction's marker a moment later.
        wait_for(lambda: consumer.get_watermark_offsets(TopicPartition(rig.topics.incidents, 1))[1] == 6)
    produce(rig.producer, "last", 1)
    produce(rig.producer, "first", 2)
    produce(rig.producer, "repeated", 2, count=100)

    def compacted():
        produce(rig.producer, "roll", 2)
        return sum(message.key() == b"repeated" for message in rig.read(rig.topics.incidents)) == 1

    wait_for(compacted)
    worker = rig.worker()
    results = rig.settle(worker)  # Which needs the commits to get past every gap.
    assert results.keys() == {*codecs, "committed", "committed too", "last", "first", "repeated", "roll"}

    transactional.begin_transaction()
    produce(transactional, "still open", 1)
    worker.wait_until(lambda: worker.metric("risktag_consumer_lag_records") == 0, 20)  # Or it would seem stalled.
    transactional.abort_transaction(30)


def test_bad_records_become_dead_letters_and_neighbours_are_unharmed(rig):
    bad = {
        b"not_json": b"{confidential",
        b"not_utf8": '{"text": "confidential café"}'.encode("latin-1"),
        b"binary_format": b"\0\0\0\0\x01\x02\x18confidential",
        b"no_text": b'{"id": 1, "body": "confidential"}',
        b"no_id": b'{"id": ["confidential"], "text": "x"}',
        b"too_deep": b"[" * 100_000,
        b"too_large": json.dumps({"id": 1, "text": "confidential " * 200_000}).encode(),
        b"unavailable_text": b'{"op": "u", "after": {"id": 1, "text": "__debezium_unavailable_value"}}',
    }
    for number, (reason, value) in enumerate(bad.items()):
        rig.send(reason, value, partition=0, headers={"own": b"header"})
        rig.send(None, {"id": f"good {number}", "text": TEXT}, partition=0)
    rig.send("deep field", b'{"text": "x", "extra": ' + b"[" * 500 + b"]" * 500 + b"}", partition=1)
    rig.send("large field", {"text": "x", "extra": "x" * 990_000}, partition=1)
    rig.send(b"k" * 2_000_000, b"{", partition=1, headers={"large": b"h" * 2_000_000})
    worker = rig.worker("--keep", "extra")

    assert rig.settle(worker).keys() == {f"good {number}" for number in range(len(bad))}
    letters = {letter.key(): (letter.value(), dict(letter.headers())) for letter in rig.read(rig.topics.dead)}
    for number, (reason, original) in enumerate(bad.items()):
        value, headers = letters[reason]
        where = [headers[f"risktag.{name}"].decode() for name in ("topic", "partition", "offset")]
        assert (headers["risktag.reason"], where) == (reason, [rig.topics.incidents, "0", str(2 * number)])
        if reason == b"too_large":
            assert value == original[:1_000_000] and int(headers["risktag.cut_from"]) > len(original)
        else:
            assert (value, headers["own"]) == (original, b"header")
        assert b"confidential" not in headers["risktag.error"]
    assert letters[b"deep field"][1]["risktag.reason"] == b"too_deep"
    assert letters[b"large field"][1]["risktag.reason"] == b"too_large"
    assert worker.metric("risktag_dead_letters_total") == len(letters) == len(bad) + 3
    assert worker.metric("risktag_records_total") == 2 * len(bad) + 3
    assert "confidential" not in worker.log + worker.get("/metrics")[1]


def test_sighup_swaps_the_model_and_refuses_a_damaged_one(rig, model, other_model_path, tmp_path):
    rig.model = tmp_path / "current"
    rig.model.symlink_to(shutil.copytree(other_model_path, tmp_path / "first"))
    worker = rig.worker().ready()

    def swap(target):
        rig.model.unlink()
        rig.model.symlink_to(target)
        worker.process.send_signal(signal.SIGHUP)

    damaged = shutil.copytree(other_model_path, tmp_path / "damaged")
    max(damaged.iterdir(), key=lambda file: file.stat().st_size).write_bytes(b"cut")
    swap(damaged)
    worker.wait_until(lambda: worker.metric("risktag_model_load_failures_total") == 1)
    rig.send("1", {"text": TEXT})
    assert rig.settle(worker)["1"]["model"] == Model.load(other_model_path).id

    model.save(tmp_path / "second")
    swap(tmp_path / "second")
    worker.wait_until(lambda: worker.metric("risktag_model_info", model=model.id))
    rig.send("2", {"text": TEXT})
    assert rig.settle(worker)["2"]["model"] == model.id
    assert worker.metric("risktag_model_info") == 1


def test_workers_share_the_partitions_and_sigterm_drains(rig, sample_texts):
    workers = [rig.worker(), rig.worker()]
    wait_for(lambda: all("Reading 3 partitions" in worker.log for worker in workers))
    rig.send_incidents(sample_texts * 25)
    workers[0].wait_until(lambda: workers[0].metric("risktag_records_total"))
    assert workers[0].stop() == 0

    assert len(rig.settle(workers[1])) == len(sample_texts) * 25
    assert len(rig.read(rig.topics.labelled)) == len(sample_texts) * 25  # Nothing was done twice.


def test_failed_delivery_stops_the_worker_with_nothing_acked(rig, sample_texts):
    configure(rig, rig.topics.labelled, {"max.message.bytes": "100"})
    rig.send_incidents(sample_texts)
    worker = rig.worker()
    assert worker.process.wait(60) == 1
    assert rig.uncommitted() == len(sample_texts)
    assert "MessageSizeTooLarge" in worker.log


def test_unexpected_error_stops_the_worker_with_nothing_acked_and_no_text_logged(rig, sample_texts):
    broken = "import risktag; risktag.Model.label = lambda _, texts, ids=None, **options: ids and int(texts[0])"
    rig.send_incidents(["confidential"] * 100)
    worker = rig.worker(program=patched(broken))
    assert worker.process.wait(60) == 1
    assert rig.uncommitted() == 100
    assert "ValueError" in worker.log and "confidential" not in worker.log


def test_a_hung_agent_fails_its_probe_and_is_ended_by_the_watchdog(rig):
    hang = "import asyncio; from stream_app.worker.agent import Worker; Worker._process = lambda *_: asyncio.Future()"
    rig.send("1", {"text": TEXT})
    worker = rig.worker("--session-timeout", 3, program=patched(hang))
    worker.wait_until(lambda: worker.get("/healthz")[0] == 503)
    assert worker.process.wait(60) == 1 and "no progress" in worker.log.splitlines()[-1]
    assert rig.uncommitted() == 1


def test_a_worker_that_was_frozen_does_not_publish_over_its_successor(rig):
    frozen = rig.worker("--session-timeout", 3)
    rig.send("1", {"text": "A flood closed the branch."})
    rig.settle(frozen)
    frozen.process.send_signal(signal.SIGSTOP)
    rig.send("1", {"text": "A server failed."})  # Answers the fetch that it left waiting.
    rig.send("1", {"text": TEXT})
    successor = rig.worker()
    rig.settle(successor)
    published = len(rig.read(rig.topics.labelled))

    frozen.process.send_signal(signal.SIGCONT)
    wait_for(lambda: "Reading 3 partitions" in frozen.log)
    assert len(rig.read(rig.topics.labelled)) == published
    assert rig.latest()["1"]["text_hash"] == text_hash(TEXT)


def test_flat_output_has_the_columns_of_the_backfill(rig, tmp_path):
    incidents = tmp_path / "incidents.csv"
    incidents.write_text(f"id,text,unit\n1,{TEXT},Retail\n2,,Retail\n")
    assert rig.run("send", incidents, "--keep", "unit").returncode == 0
    results = rig.settle(rig.worker("--output-format", "flat", "--keep", "unit"))

    backfill(rig.model, incidents, tmp_path / "out.csv", Fields(keep=["unit"]), lambda _: None)
    for row in csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()):
        assert {name: "" if results[row["id"]][name] is None else str(results[row["id"]][name]) for name in row} == row
    assert results["1"].keys() == results["2"].keys()
    assert results["2"]["level_1_score"] is None
    assert not any(isinstance(value, list | dict) for value in results["1"].values())


def test_a_worker_loads_none_of_the_builders_libraries(rig):
    worker = rig.worker(program=[sys.executable, "-X", "importtime", "-m", "risktag_ui"])
    rig.send("1", {"text": TEXT})
    rig.settle(worker)
    imported = {line.rpartition("|")[2].strip() for line in worker.log.splitlines()}
    assert "faust" in imported and not imported & {"gensim", "sklearn", "nltk", "onnxruntime", "pyarrow"}
