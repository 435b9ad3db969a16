"""`risktag send`, and how the tools place their records."""

import json
from decimal import Decimal

import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag.fields import Fields
from risktag.files import read_incidents
from stream_app.kafka.envelopes import read_incident
from stream_app.kafka.partitioners import Partitioner, likeliest_partitioner
from stream_app.tools.incident_records import incident_records

LIBRDKAFKA_NAMES = {"murmur2": "murmur2", "crc32": "consistent_random", "fnv1a": "fnv1a"}


@pytest.fixture
def file(tmp_path):
    def write(content, name="in.csv"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


def as_a_worker_reads(path, send=Fields(), worker=Fields()):  # noqa: B008 (frozen)
    return [read_incident(record.key, record.value, worker) for record in incident_records(path, send)]


def partitions_by_key(messages):
    found = {}
    for message in messages:
        found.setdefault(message.key(), set()).add(message.partition())
    return found


@pytest.mark.parametrize("name", ["crc32", "fnv1a"])
def test_send_and_correct_place_keys_as_the_topics_other_producers_do(rig, file, name):
    feed = rig.new_producer({"partitioner": LIBRDKAFKA_NAMES[name]})
    for topic in rig.topics.incidents, rig.topics.corrections:
        for number in range(30):
            feed.produce(topic, b"{}", str(number))
    assert feed.flush(60) == 0
    path = file("id,text,label\n" + "".join(f"{number},Fire,ET5\n" for number in range(30)))

    for command, topic in ("send", rig.topics.incidents), ("correct", rig.topics.corrections):
        done = rig.run(command, path)
        assert "Sent 30" in done.stdout, done.stderr
        assert all(len(partitions) == 1 for partitions in partitions_by_key(rig.read(topic)).values())


def test_a_named_partitioner_is_used_on_an_empty_topic(rig, file):
    path = file("id,text\n" + "".join(f"{number},Fire\n" for number in range(30)))
    assert rig.run("send", path, "--partitioner", "crc32").returncode == 0
    feed = rig.new_producer({"partitioner": LIBRDKAFKA_NAMES["crc32"]})
    for number in range(30):
        feed.produce(rig.topics.incidents, None, str(number))
    assert feed.flush(60) == 0
    assert [len(partitions) for partitions in partitions_by_key(rig.read(rig.topics.incidents)).values()] == [1] * 30


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.sampled_from(Partitioner), st.integers(2, 12), st.integers(0, 6), st.text(max_size=5))
def test_the_partitioner_is_told_even_after_partitions_were_added(partitioner, before, added, prefix):
    keys = [f"{prefix}{number}".encode() for number in range(200)]
    placed = [(key, partitioner.partition_of(key, before)) for key in keys]
    assert likeliest_partitioner(placed, before + added) == partitioner
    assert likeliest_partitioner([], before) == Partitioner.MURMUR2


@pytest.mark.parametrize("keep", [[], ["title"]])
def test_a_sent_incident_has_the_text_that_it_has_in_the_file(file, keep):
    rows = [
        "1,Fire,It burned.",
        "2,Flood,",
        "3,,It broke.",
        "4,A &amp;lt; B,<p>A &lt;b&gt;tag&lt;/b&gt; stays.</p>",
    ]
    path = file("\n".join(["id,title,text", *rows]))
    sent = as_a_worker_reads(path, Fields(keep=keep))
    assert [incident[:2] for incident in sent] == [incident[:2] for incident in read_incidents(path)]
    assert sent[3].text == "A &lt; B\nA <b>tag</b> stays."


def test_the_title_travels_apart_from_the_body(file):
    [record] = incident_records(file("Ref,Headline,Description\n1,Fire,It burned.\n"), Fields())
    assert json.loads(record.value).items() >= {"id": "1", "title": "Fire", "text": "It burned."}.items()


def test_columns_that_a_worker_would_misread_are_not_passed_on(file):
    path = file("id,ref,title,text,story,__deleted\n7,R1,Draft,Unused,It burned.,true\n")
    assert as_a_worker_reads(path, Fields("ref", ["story"])) == [("R1", "It burned.", {})]


@pytest.mark.parametrize("name", ["Loss USD", "loss_usd"])
@pytest.mark.parametrize("keep", [False, True])
def test_before_any_worker_is_known_amounts_are_sent_and_other_columns_are_not(file, name, keep):
    path = file(
        "id,text,Loss USD,Customer,Account,Loss account,Cost centre,Loss owner\n1,Fire,500,Acme,771,772,773,Acme\n"
    )
    [record] = incident_records(path, Fields(keep=[name] if keep else []))
    assert read_incident(record.key, record.value, Fields(keep=[name])).fields == {name: "500"}
    assert b"Acme" not in record.value and b"77" not in record.value


def test_send_passes_on_what_the_workers_keep_and_blanks_nothing(rig, file):
    def kept_after(content, *flags):
        done = rig.run("send", file(content), *flags)
        assert done.returncode == 0, done.stderr
        return rig.settle(worker)["1"]["fields"]

    worker = rig.worker("--keep", "loss_usd", "--keep", "region").ready()
    worker.wait_until(lambda: "Reading" in worker.log)
    whole = "id,text,Loss USD,Region,Customer\n1,Fire,{},{},Acme\n"
    assert kept_after(whole.format(500, "North")) == {"loss_usd": "500", "region": "North"}
    assert kept_after(whole.format(600, "South"), "--keep", "Region") == {"loss_usd": "500", "region": "South"}
    rig.send("1", b'{"text": "Fire", "region": "East", "loss_usd": %d}' % (10**29 + 1))
    rig.settle(worker)
    assert kept_after("id,text\n1,Flood\n") == {"loss_usd": 10**29 + 1, "region": "East"}
    assert kept_after(whole.format("", "West"))["loss_usd"] in ("", None)
    assert not any(b"Acme" in record.value() for record in rig.read(rig.topics.incidents))


def test_long_numbers_keep_their_digits(tmp_path):
    table = pyarrow.table({"id": [1], "text": ["Fire"], "loss": [Decimal(10**29 + 1)]})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    [record] = incident_records(tmp_path / "in.parquet", Fields())
    assert int(json.loads(record.value)["loss"]) == 10**29 + 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Colour,text\nT1,Fire\n", "--id-field"),
        ("id,text\n1,Fire\n,Flood\n", "row 3: the incident has no id"),
        ("id,text\n1,Fire\n2,Flood\n3,Wind, rain\n", "row 4"),
    ],
)
def test_a_file_with_a_mistake_or_without_ids_sends_nothing(rig, file, content, cause):
    done = rig.run("send", file(content))
    assert done.returncode == 1 and cause in done.stderr
    assert rig.read(rig.topics.incidents) == []


def test_ids_that_a_sent_file_repeats_are_named(rig, file):
    done = rig.run("send", file("id,text\n7,Fire\n8,Flood\n7,Arson\n"))
    assert "Sent 3 incidents" in done.stdout and 'several rows: 1, such as "7"' in done.stdout
