"""Reads the bytes of a Kafka record, as feeds send them."""

from codecs import BOM_UTF8
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import orjson
from pydantic import ValidationError

from risktag.errors import InputError
from risktag.fields import Fields, Incident, lookup
from risktag.limits import MAX_TEXT_BYTES
from risktag.messages import Correction, DeadReason
from stream_app.kafka import connect, exact_json
from stream_app.kafka.keys import FRAME_SIZE, read_key

MAX_ID_LENGTH = 1_000
MAX_BRACKETS = 300_000  # Each list or object takes hundreds of bytes once it is parsed.
MAX_KEPT_BYTES = 300_000
UNAVAILABLE_ADVICE = "Set REPLICA IDENTITY FULL on the table."
DECIMAL_ADVICE = "Set Debezium's decimal.handling.mode to string."


class BadRecordError(Exception):
    """This record can never be used. Every other error stops the worker. The message never quotes the record."""

    def __init__(self, reason: DeadReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Tombstone(NamedTuple):
    id: str
    by_key: bool = False  # Only the key says which incident is meant.


def read_incident(key: bytes | None, value: bytes | None, fields: Fields) -> Incident | Tombstone:
    if value is None:
        return Tombstone(id_in_key(key, fields), by_key=True)
    incident = incident_in(parse(value, exact=False), key, fields, len(value))
    if fields.keep and isinstance(incident, Incident) and exact_json.may_be_rounded(incident.fields):
        return incident_in(parse(value), key, fields, len(value))  # Slower, and seldom needed.
    return incident


def incident_in(parsed: Any, key: bytes | None, fields: Fields, size: int = 0) -> Incident | Tombstone:
    """The incident, or the deletion, in a record of `size` bytes that has been parsed."""
    row, deleted = _unwrap(parsed, fields)
    own_id = _id_in(row, fields)
    if deleted:
        return Tombstone(own_id) if own_id else Tombstone(id_in_key(key, fields), by_key=True)
    found_id = own_id or id_in_key(key, fields)
    try:
        text = fields.text(row)
        incident = fields.extract(row, found_id) if text is None else Incident(found_id, text, fields.kept(row))
    except InputError as error:
        raise BadRecordError("too_large" if size > MAX_TEXT_BYTES else "no_text", str(error)) from None
    if connect.UNAVAILABLE in incident.text:
        raise BadRecordError("unavailable_text", f"Debezium left the text out. {UNAVAILABLE_ADVICE}")
    if incident.fields:
        _check_kept(incident.fields, parsed)
    return incident


def read_correction(key: bytes | None, value: bytes | None) -> Correction | Tombstone:
    key_id = id_in_key(key, Fields())
    if value is None:
        return Tombstone(key_id, by_key=True)
    try:
        correction = Correction.model_validate(parse(value, exact=False))
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadRecordError("bad_correction", f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    if correction.id != key_id:
        raise BadRecordError("bad_correction", "The key must be the incident's id, since Kafka keeps one a key.")
    return correction


def read_id(key: bytes | None, value: bytes | None, fields: Fields) -> str | None:
    """The id of any record, even a bad one, if its value or its key has one."""
    with suppress(BadRecordError):
        if value and (own_id := _id_in(_unwrap(parse(value, exact=False), fields)[0], fields)):
            return own_id
    with suppress(BadRecordError):
        return id_in_key(key, fields)
    return None


def id_in_key(key: bytes | None, fields: Fields) -> str:
    name = fields.id_field or "id"
    value, _, other_field = read_key(key or b"", name)
    if other_field is not None and fields.id_field:
        raise BadRecordError("no_id", f'The key holds another field than "{name}", so it may mean another incident.')
    if not (found := _id_in({name: value}, fields)):
        raise BadRecordError("no_id", f'Neither "{name}" nor the key holds an id. Name its field with --id-field.')
    return found


def parse(value: bytes, exact: bool = True) -> Any:
    """JSON, perhaps in Schema Registry's framing. With `exact`, a number too long for a float is a Decimal."""
    framed = value.startswith(b"\0")
    payload = value[FRAME_SIZE:] if framed else value.removeprefix(BOM_UTF8)
    if len(payload) > MAX_BRACKETS and payload.count(b"[") + payload.count(b"{") > MAX_BRACKETS:
        raise BadRecordError("too_large", f"The record has over {MAX_BRACKETS:,} lists and objects, the limit.")
    try:
        if exact and exact_json.has_long_number(payload):
            orjson.loads(payload)  # It is the stricter parser, and names the fault.
            return exact_json.loads(payload)
        return orjson.loads(payload)
    except RecursionError:
        raise BadRecordError("too_deep", "The record's JSON is nested too deeply.") from None
    except orjson.JSONDecodeError as error:
        if framed or value.startswith(b"Obj\1"):
            raise BadRecordError("binary_format", "The record looks like Avro or Protobuf. Send JSON.") from None
        if "UTF-8" in error.msg:
            raise BadRecordError("not_utf8", "The record is not UTF-8.") from None
        if "depth" in error.msg:
            raise BadRecordError("too_deep", "The record's JSON is nested too deeply.") from None
        raise BadRecordError("not_json", f"The record is not JSON, from character {error.pos}.") from None


def _unwrap(record: Any, fields: Fields) -> tuple[dict[str, Any], bool]:
    """The row inside Kafka Connect's and Debezium's envelopes, and whether it was deleted."""
    if connect.has_schema(record):
        schema, record = record["schema"], record["payload"]
        try:
            connect.decode_fields(record, schema, _published_names(fields.id_field or "id", *fields.keep))
        except connect.SCHEMA_ERRORS:
            raise BadRecordError("binary_format", f"A value does not fit its schema. {DECIMAL_ADVICE}") from None
        if record is None:
            return {}, True
    if not isinstance(record, dict):
        raise BadRecordError("not_json", "The record is not a JSON object.")
    if "op" in record and connect.is_change_event(record):
        if record["op"] != "d":
            return record | record["after"], False  # So "after.text" works as "text" does.
        if not _has_own_text(record, fields):
            return record | (record["before"] or {}), True
    return record, record.get("__deleted") in ("true", True)


@cache
def _published_names(*paths: str) -> frozenset[str]:
    return frozenset(name for path in paths for name in (path, *path.split(".")))


def _has_own_text(record: dict[str, Any], fields: Fields) -> bool:
    """Debezium's envelope has none, outside its rows. A record that has is an incident with fields of those names."""
    outside = {name: value for name, value in record.items() if name not in ("before", "source")}
    return any(lookup(outside, name) is not None for name in fields.text_fields or ("title", "text"))


def _id_in(row: dict[str, Any], fields: Fields) -> str | None:
    try:
        found = fields.id(row)
    except InputError as error:
        raise BadRecordError("no_id", str(error)) from None
    if found and len(found) > MAX_ID_LENGTH:
        raise BadRecordError("too_large", f"The id is longer than {MAX_ID_LENGTH:,} characters, which is the limit.")
    return found


def _check_kept(kept: dict[str, Any], parsed: dict[str, Any]) -> None:
    try:
        encoded = exact_json.dumps(kept)
    except orjson.JSONEncodeError:
        raise BadRecordError("too_deep", "A field named by --keep is nested too deeply.") from None
    if len(encoded) > MAX_KEPT_BYTES:
        raise BadRecordError("too_large", f"The fields named by --keep are over {MAX_KEPT_BYTES:,} bytes.")
    if connect.ANY_UNAVAILABLE.search(encoded):
        raise BadRecordError("unavailable_text", f"Debezium left out a field named by --keep. {UNAVAILABLE_ADVICE}")
    if connect.is_from_debezium(parsed) and any(map(connect.looks_encoded, kept, kept.values())):  # With no schema.
        raise BadRecordError("binary_format", f"A field named by --keep is base64, with no schema. {DECIMAL_ADVICE}")
