"""`topics create`, `send`, `correct`, `replay-dead` and `demo`, run as a user runs them."""

import os
import subprocess
import sys

import pytest
from openpyxl import load_workbook

from risktag.fields import Fields
from risktag.files import SAMPLE, read_incidents
from risktag.messages import text_hash
from stream_app.kafka.envelopes import read_incident
from stream_app.kafka.sending import incident_records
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

    refused = rig.run("serve", "--model", rig.model, "--redis", redis.url, "--corrections-topic", name)
    assert refused.returncode == 1 and "cleanup.policy" in refused.stderr


def test_a_sent_incident_reads_as_it_does_in_the_file_even_with_its_title_kept(tmp_path):
    (tmp_path / "in.csv").write_text("id,title,text\n1,Fire,It burned.\n2,Flood,\n3,,It broke.\n")
    fields = Fields(keep=["title"])
    sent = [read_incident(r.key, r.value, fields) for r in incident_records("t", tmp_path / "in.csv", fields)]
    assert sent == list(read_incidents(tmp_path / "in.csv", fields))


def test_a_sent_field_has_the_name_that_a_worker_will_keep_it_by(tmp_path):
    (tmp_path / "in.csv").write_text("id,text,Loss USD\n1,Fire,500\n")
    fields = Fields(keep=["loss_usd"])
    [record] = incident_records("t", tmp_path / "in.csv", fields)
    assert read_incident(record.key, record.value, fields).fields == {"loss_usd": "500"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Ticket,text\nT1,Fire\n", "--id-field"),
        ("id,text\n1,Fire\n,Flood\n", "row 3: the incident has no id"),
        ("id,text\n1,Fire\n2,Flood\n3,Wind, rain\n", "row 4"),
    ],
)
def test_a_file_with_a_mistake_or_without_ids_sends_nothing(rig, tmp_path, content, cause):
    (tmp_path / "in.csv").write_text(content)
    done = rig.run("send", tmp_path / "in.csv")
    assert done.returncode == 1 and cause in done.stderr
    assert rig.read(rig.topics.incidents) == []


def test_ids_that_a_sent_file_repeats_are_named(rig, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n7,Fire\n8,Flood\n7,Arson\n")
    done = rig.run("send", tmp_path / "in.csv")
    assert "Sent 3 incidents" in done.stdout and 'several rows: 1, such as "7"' in done.stdout


def test_a_filled_review_sheet_becomes_corrections(rig, redis, tmp_path):
    sheet = tmp_path / "review.xlsx"
    assert rig.run("send", SAMPLE).returncode == 0
    worker = rig.worker("--redis", redis.url)
    subprocess.run([*RISKTAG, "review", rig.model, SAMPLE, "--out", sheet, "-n", "5"], check=True, capture_output=True)
    book = load_workbook(sheet)
    header, first, *_ = book.worksheets[0].iter_rows(min_row=2)
    cells = {name.value.casefold(): cell for name, cell in zip(header, first, strict=True) if name.value}
    cells["category"].value = "Damage to physical assets"
    book.save(sheet)

    done = rig.run("correct", sheet, "--who", "analyst", "--why", "Second look")
    assert "Sent 1 corrections" in done.stdout, done.stderr
    result = rig.settle(worker)[cells["id"].value]
    assert (result["status"], result["path"][0]["code"]) == ("corrected", "ET5")
    assert result["correction"]["why"] == "Second look" and not result["correction"]["text_changed"]


def test_a_sheet_with_a_mistake_sends_nothing(rig, tmp_path):
    (tmp_path / "sheet.csv").write_text("id,label\n1,ET5\n2,Typo\n")
    done = rig.run("correct", tmp_path / "sheet.csv", "--model", rig.model)
    assert done.returncode == 1 and "row 3" in done.stderr and "Traceback" not in done.stderr
    assert rig.read(rig.topics.corrections) == []


def test_dead_letters_are_replayed_once_and_never_over_a_later_update(rig):
    rig.send("plain", {"body": TEXT}, headers={"traceparent": b"trace", "null": None})
    rig.send(None, None)
    rig.send("cut", {"body": TEXT, "attachment": "x" * 2_000_000})
    rig.send("updated", {"body": "A flood closed the branch."})
    rig.send("updated", {"text": TEXT})
    worker = rig.worker()
    rig.settle(worker)
    worker.stop()

    done = rig.run("replay-dead")
    assert "2 sent again" in done.stdout and "1 left out because a later" in done.stdout, done.stderr
    assert "1 left out because they are empty" in done.stdout
    results = rig.settle(rig.worker("--text-field", "body"))
    assert {id: result["text_hash"] for id, result in results.items()} == dict.fromkeys(
        ["plain", "cut", "updated"], text_hash(TEXT)
    )
    assert [m.headers() for m in rig.read(rig.topics.labelled) if m.key() == b"plain"] == [[("traceparent", b"trace")]]
    assert rig.run("replay-dead").stdout.startswith("0 dead letters")
