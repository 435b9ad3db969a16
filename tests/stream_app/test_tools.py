"""`topics create`, `export`, `forget` and `demo`, run as a user runs them."""

import csv
import json
import os
import subprocess
import sys

from openpyxl import load_workbook

from stream_app.kafka.admin import connect, offsets_of
from stream_app.tools.reading import read_records
from tests.services.rig import RISKTAG

TEXT = "Criminals skimmed cards at a cash machine and used the cloned cards abroad."


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *RISKTAG[1:], "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "replay-dead" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "numba", "pydantic", "faust", "kafka", "redis", "sklearn", "pyarrow"}


def test_demo_labels_the_sample_with_no_services(tmp_path, sample_texts):
    environment = os.environ | {"RISKTAG_TOPIC": "ignored", "COLUMNS": "300"}
    done = subprocess.run(
        [*RISKTAG, "demo"], capture_output=True, text=True, cwd=tmp_path, env=environment, timeout=600
    )
    assert done.returncode == 0, done.stderr
    assert f"of {len(sample_texts)} incidents" in done.stdout and sample_texts[0][:40] in done.stdout
    assert not list(tmp_path.iterdir())


def test_topics_are_created_once_and_expiring_ones_are_refused_with_redis(rig, redis):
    name = f"{rig.cluster.topic}-new"
    done = rig.run("topics", "create", "--topic", name, "--dead-topic", rig.topics.dead, "--partitions", 2)
    assert done.stdout.count("created") == 3 and f"{rig.topics.dead}: already there" in done.stdout
    assert len(rig.producer.list_topics().topics[f"{name}.labelled"].partitions) == 2

    rig.send("1", b"{}", name, timestamp=1_000)
    with connect(rig.cluster) as admin:
        [record] = read_records(rig.cluster, name, offsets_of(admin, name))
    assert record.broker_clock and record.timestamp > 1_000

    refused = rig.run("serve", "--model", rig.model, "--redis", redis.url, "--corrections-topic", name)
    assert refused.returncode == 1 and "cleanup.policy" in refused.stderr


def test_export_has_each_live_incident_once_with_its_correction(rig, redis, tmp_path):
    worker = rig.worker("--redis", redis.url, "--keep", "loss", "--output-format", "flat")
    for id, loss in ("1", 5), ("2", 6), ("3", 7), ("1", 10**29 + 1):
        rig.send(id, {"text": TEXT, "loss": loss})
    rig.send("3", None)
    rig.correct("2", "ET5", why="=1+1")
    rig.settle(worker)
    rig.send("4", b"not a result", rig.topics.labelled)

    for name in "out.csv", "out.jsonl", "out.xlsx", "out.csv":  # The last replaces the first.
        done = rig.run("export", "--out", tmp_path / name)
        assert "Wrote 2 results" in done.stdout, done.stderr
    first, second = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (first["id"], first["loss"], first["corrected_by"]) == ("1", str(10**29 + 1), "")
    assert (second["status"], second["code"], second["corrected_why"]) == ("corrected", "ET5", "'=1+1")
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(line["id"], line["decided_by"]) for line in lines] == [("1", "model"), ("2", "person")]
    assert int(lines[0]["fields"]["loss"]) == 10**29 + 1
    assert load_workbook(tmp_path / "out.xlsx").active.max_row == 3
    assert "no answer column" in rig.run("correct", tmp_path / "out.xlsx").stderr


def test_forget_erases_one_incident_everywhere_and_keeps_the_others(rig, redis):
    worker = rig.worker("--redis", redis.url, "--id-field", "ref")
    for id in "kept-1", "private", "kept-2":
        rig.send(None, {"ref": id, "text": TEXT}, partition=0)
        rig.send(None, {"ref": id, "body": f"The whole story of {id}."}, partition=0)
        rig.correct(id, "ET5", why=f"Because of {id}.")
    rig.send(None, b"{", partition=0)
    rig.settle(worker)
    letters = {letter.value(): (letter.timestamp(), letter.headers()) for letter in rig.read(rig.topics.dead)}

    assert "--redis" in rig.run("forget", "private").stderr
    done = rig.run("forget", "private", "unknown", "--redis", redis.url)
    assert "1 results, 1 corrections, 1 dead letters" in done.stdout and "1 dead letters have no id" in done.stdout
    assert {id: bool(result) for id, result in rig.settle(worker).items()} == {
        "kept-1": True,
        "private": False,
        "kept-2": True,
    }
    left = {letter.value(): (letter.timestamp(), letter.headers()) for letter in rig.read(rig.topics.dead)}
    assert left == {value: rest for value, rest in letters.items() if b"private" not in value} and len(left) == 3
    assert {message.key(): message.value() for message in rig.read(rig.topics.corrections)}[b"private"] is None

    def in_redis():
        hashes = [key for key in redis.client.scan_iter() if redis.client.type(key) == "hash"]
        return str([redis.client.hgetall(key) for key in hashes])

    assert "kept-1" in in_redis() and "private" not in in_redis()
    redis.client.flushall()
    worker.wait_until(lambda: "kept-1" in in_redis() and worker.is_ready())
    assert "private" not in in_redis()
