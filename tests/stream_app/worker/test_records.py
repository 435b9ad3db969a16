import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag.fields import Fields, Incident
from risktag.messages import Correction
from risktag.text.markup import plain_text
from stream_app.kafka import exact_json
from stream_app.kafka.envelopes import BadRecordError, Tombstone, read_correction, read_incident
from stream_app.kafka.notes import Notes
from stream_app.kafka.records import Record
from stream_app.worker.outcomes import Outcomes
from stream_app.worker.output import Output

FRAME = b"\0\0\0\0\x07"
ROW = {"id": 7, "text": "Fire"}
INCIDENT, DELETE = Incident("7", "Fire", {}), Tombstone("7")


def encode(value):
    return value if isinstance(value, bytes | None) else json.dumps(value).encode()


def read(key, value, **fields):
    found = read_incident(encode(key), encode(value), Fields(**fields))
    return Tombstone(found.id) if isinstance(found, Tombstone) else found


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        (None, ROW, INCIDENT),
        (b"other", ROW, INCIDENT),
        (None, {"id": 7.0, "text": "<b>Fire</b>"}, INCIDENT),
        (None, {"id": 0, "title": "Fire"}, Incident("0", "Fire", {})),
        (None, b"\xef\xbb\xbf" + encode(ROW), INCIDENT),
        (None, FRAME + encode(ROW), INCIDENT),
        (None, {"schema": {}, "payload": ROW}, INCIDENT),
        (None, {"op": "c", "before": None, "after": ROW}, INCIDENT),
        (None, {"schema": {}, "payload": {"op": "u", "before": {"id": 7, "text": "Old"}, "after": ROW}}, INCIDENT),
        (None, ROW | {"op": "d"}, INCIDENT),  # A feed's own field, with no envelope.
        (None, ROW | {"__deleted": "false"}, INCIDENT),
        (None, ROW | {"__deleted": "true"}, DELETE),
        (None, {"op": "d", "before": ROW, "after": None}, DELETE),
        ({"incident_id": 7}, {"op": "d", "before": None, "after": None}, DELETE),
        (b"7", {"schema": None, "payload": None}, DELETE),
        (b"7", {"text": "Fire"}, INCIDENT),
        (b"7", None, DELETE),
        (b'"7"', None, DELETE),
        (FRAME + b"7", None, DELETE),
        ({"schema": {}, "payload": {"id": 7, "region": "EU"}}, None, DELETE),
        (b"007", None, Tombstone("007")),
        (b"{6F9619FF-8B86}", None, Tombstone("{6F9619FF-8B86}")),
    ],
)
def test_records_as_feeds_send_them(key, value, expected):
    assert read(key, value) == expected


def test_debezium_fields_may_be_named_with_their_envelope():
    mapping = {"id_field": "after.id", "text_fields": ["after.text"]}
    assert read(None, {"op": "c", "after": ROW}, **mapping) == INCIDENT
    assert read({"id": 7}, {"op": "d", "before": ROW, "after": None}, **mapping) == DELETE


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        (b"7", b"", "not_json"),
        (b"7", b"null", "not_json"),
        (b"7", [ROW], "not_json"),
        (b"7", encode(ROW).decode().encode("utf-16"), "not_utf8"),
        (b"7", b"Obj\x01\x04", "binary_format"),
        (None, None, "no_id"),
        (None, {"id": " ", "text": "Fire"}, "no_id"),
        (None, {"id": 10**25 + 1, "text": "Fire"}, "no_id"),
        ((0x313233).to_bytes(8), None, "no_id"),  # A Java long, whose last bytes read "123".
        ({"region": "EU", "number": 7}, None, "no_id"),
        (b"x" * 1001, None, "too_large"),
        (b"7", {"text": {"body": "Fire"}}, "no_text"),
        (b"7", {"title": "Fire", "text": "__debezium_unavailable_value"}, "unavailable_text"),
    ],
)
def test_bad_records_say_why(key, value, reason):
    with pytest.raises(BadRecordError) as raised:
        read(key, value)
    assert raised.value.reason == reason


def test_a_correction_must_be_keyed_by_its_id():
    value = encode({"id": 7, "category": "ET1", "who": "analyst", "when": "2026-01-05T09:00:00Z"})
    assert read_correction(b"7", value).category == "ET1"
    with pytest.raises(BadRecordError, match="key must be"):
        read_correction(b"8", value)


NAMES = ["id", "text", "title", "op", "before", "after", "schema", "payload", "__deleted", "category", "who", "when"]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["d", "u", "true"])
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES), inner), max_leaves=12
)
OBJECTS = st.dictionaries(st.sampled_from(NAMES), JSON).map(encode)
BYTES = st.none() | st.binary() | JSON.map(encode) | OBJECTS | OBJECTS.map(FRAME.__add__)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@seeded
@given(key=BYTES, value=BYTES)
def test_any_bytes_are_read_or_refused_and_never_crash_the_worker(key, value):
    for reader in lambda: read(key, value, keep=["after.0"]), lambda: read_correction(key, value):
        try:
            outcome = reader()
        except BadRecordError as error:
            assert str(error).encode()  # It goes into a header.
        else:
            assert isinstance(outcome, Incident | Tombstone | Correction) and outcome.id.encode()


ENVELOPES = [
    lambda row: row,
    lambda row: {"schema": {}, "payload": row},
    lambda row: {"op": "u", "before": {"id": "old", "text": "old"}, "after": row},
]


@seeded
@given(
    id=st.integers(-(2**63), 2**63) | st.text(min_size=1).filter(lambda id: id == id.strip()),
    text=st.text(),
    envelope=st.sampled_from(ENVELOPES),
    frame=st.sampled_from([b"", FRAME]),
    escaped=st.booleans(),
)
def test_an_incident_reads_the_same_in_any_envelope(id, text, envelope, frame, escaped):
    value = frame + json.dumps(envelope({"id": id, "text": text}), ensure_ascii=escaped).encode()
    assert read(None, value) == Incident(str(id), plain_text(text), {})


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        (b"Struct{id=7}", None, DELETE),
        (b"Struct{region=EU,id=7}", None, DELETE),
        ({"ID": 7}, None, DELETE),
        ("A\u00a07".encode(), None, Tombstone("A\u00a07")),
        (None, ROW | {"op": "d", "after": "lunch"}, INCIDENT),
        (None, ROW | {"op": "d", "before": None, "after": None}, INCIDENT),
        (None, ROW | {"op": "d", "before": {"state": "open"}, "after": {"state": "shut"}}, INCIDENT),
    ],
)
def test_only_a_delete_deletes_and_only_its_incident(key, value, expected):
    assert read(key, value) == expected


@pytest.mark.parametrize(
    ("id_field", "keys", "deletes"),
    [
        ("ref", [{"pk": 5}, {"pk": 17}], False),
        ("ref", [{"pk": 17}, {"pk": 17}], False),  # They agree by chance.
        ("ref", [b"Struct{pk=5}", b"Struct{pk=17}"], False),
        ("ref", [b"5", b"17"], False),
        ("ref", [b"5", {"ref": 17}], True),
        ("ref", [b"EU", b"17"], True),
        (None, [{"pk": 5}, {"pk": 17}], False),
        (None, [{"incident_id": 17}, {"incident_id": 17}], True),
    ],
)
def test_a_tombstones_key_counts_only_if_the_feed_is_keyed_by_id(model, id_field, keys, deletes):
    notes = Notes(topic_id="a")
    for key, value in zip(keys, [{id_field or "id": 17, "text": "Fire"}, None], strict=True):
        outcomes, record = Outcomes(), Record("t", 0, 0, 0, False, encode(key), encode(value), ())
        outcomes.add_incidents([record], model, Fields(id_field), Output(), notes)
    assert [update.id for update in outcomes.updates] == ["17"] * deletes
    assert [rejection.error.reason for rejection in outcomes.rejected] == ["no_id"] * (not deletes)


def debezium(loss, schema=None):
    event = {"op": "u", "before": None, "after": ROW | {"loss": loss}}
    row_schema = {"field": "after", "fields": [{"field": "loss", **(schema or {})}]}
    return {"schema": {"type": "struct", "fields": [row_schema]}, "payload": event} if schema else event


CENTS = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (ROW | {"loss": 10**29 + 1}, b"100000000000000000000000000001"),
        (ROW | {"loss": [-(2**63) - 1]}, b"[-9223372036854775809]"),
        (b'{"id": 7, "text": "Fire", "loss": 12345678901234567.89}', b"12345678901234567.89"),
        (debezium("MDk=", CENTS), b"123.45"),  # 0x3039 is 12345.
        (debezium("z8c=", CENTS), b"-123.45"),
        (debezium(None, CENTS), b"null"),
        (debezium({"scale": 1, "value": "MDk="}, {"name": "io.debezium.data.VariableScaleDecimal"}), b"1234.5"),
        (debezium("123.45"), b'"123.45"'),
    ],
)
def test_kept_numbers_are_published_exactly(value, expected):
    assert exact_json.dumps(read(None, value, keep=["loss"]).fields["loss"]) == expected


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (debezium("MDk="), "binary_format"),
        (debezium("AYag"), "binary_format"),  # 1000.00 takes three bytes, so it has no padding.
        (debezium("AYag")["after"] | {"__deleted": "false"}, "binary_format"),
        (debezium("not base64", CENTS), "binary_format"),
        (debezium("__debezium_unavailable_value"), "unavailable_text"),
        (debezium(["__debezium_unavailable_value"]), "unavailable_text"),
    ],
)
def test_a_kept_field_that_debezium_did_not_spell_out_is_a_dead_letter(value, reason):
    assert read(None, value) == INCIDENT
    with pytest.raises(BadRecordError) as raised:
        read(None, value, keep=["loss"])
    assert raised.value.reason == reason


@pytest.mark.parametrize(
    ("name", "value"), [("loss", "1000"), ("loss", "None"), ("region", "EMEA"), ("loss_type", "Cash")]
)
def test_a_word_or_a_number_is_not_taken_for_base64(name, value):
    assert read(None, {"op": "c", "after": ROW | {name: value}}, keep=[name]).fields == {name: value}
