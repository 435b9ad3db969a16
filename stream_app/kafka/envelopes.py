"""Reads the bytes of a Kafka record, as feeds send them."""

from codecs import BOM_UTF8
from typing import Any, NamedTuple, TypeAlias

import orjson
from aiokafka import ConsumerRecord
from pydantic import ValidationError

from risktag.errors import InputError
from risktag.fields import Fields, Incident, lookup
from risktag.limits import MAX_TEXT_BYTES
from risktag.messages import Correction, DeadReason

Record: TypeAlias = ConsumerRecord[bytes, bytes]

MAX_ID_LENGTH = 1_000
FRAME_SIZE = 5  # Schema Registry puts a zero byte and a four-byte schema id before the payload.
UNAVAILABLE = "__debezium_unavailable_value"  # Stands for a large column that an update left unchanged.


class BadRecordError(Exception):
    """This record can never be used. Every other error stops the worker. The message never quotes the record."""

    def __init__(self, reason: DeadReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Tombstone(NamedTuple):
    id: str


def read_incident(key: bytes | None, value: bytes | None, fields: Fields) -> Incident | Tombstone:
    record, deleted = ({}, True) if value is None else _unwrap(_parse(value))
    incident_id = _read_id(record, key, fields)
    if deleted:
        return Tombstone(incident_id)
    try:
        incident = fields.extract(record, incident_id)
    except InputError as error:
        raise BadRecordError("too_large" if len(value or b"") > MAX_TEXT_BYTES else "no_text", str(error)) from None
    if UNAVAILABLE in incident.text:
        raise BadRecordError("unavailable_text", "Debezium left the text out. Set REPLICA IDENTITY FULL on the table.")
    return incident


def read_correction(key: bytes | None, value: bytes | None) -> Correction | Tombstone:
    incident_id = _read_id({}, key, Fields())
    if value is None:
        return Tombstone(incident_id)
    try:
        correction = Correction.model_validate(_parse(value))
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadRecordError("bad_correction", f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    if correction.id != incident_id:
        raise BadRecordError("bad_correction", "The key must be the incident's id, since Kafka keeps one a key.")
    return correction


def _parse(value: bytes) -> Any:
    framed = value.startswith(b"\0")
    payload = value[FRAME_SIZE:] if framed else value.removeprefix(BOM_UTF8)
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError as error:
        if framed or value.startswith(b"Obj\1"):
            raise BadRecordError("binary_format", "The record looks like Avro or Protobuf. Send JSON.") from None
        if "UTF-8" in error.msg:
            raise BadRecordError("not_utf8", "The record is not UTF-8.") from None
        if "depth" in error.msg:
            raise BadRecordError("too_deep", "The record's JSON is nested too deeply.") from None
        raise BadRecordError("not_json", f"The record is not JSON, from character {error.pos}.") from None


def _unwrap(record: Any) -> tuple[dict[str, Any], bool]:
    """The row inside Kafka Connect's and Debezium's envelopes, and whether it was deleted."""
    if _has_schema(record) and (record := record["payload"]) is None:
        return {}, True
    if not isinstance(record, dict):
        raise BadRecordError("not_json", "The record is not a JSON object.")
    if "op" in record and ("after" in record or "before" in record):
        deleted = record["op"] == "d"
        row = record.get("before" if deleted else "after")
        return record | row if isinstance(row, dict) else record, deleted  # So "after.text" works as "text" does.
    return record, record.get("__deleted") in ("true", True)


def _has_schema(parsed: Any) -> bool:
    return isinstance(parsed, dict) and "payload" in parsed and "schema" in parsed and len(parsed) == 2


def _read_id(record: dict[str, Any], key: bytes | None, fields: Fields) -> str:
    name = fields.id_field or "id"
    try:
        if not (incident_id := fields.id(record)):
            record = {name: _read_key(key or b"", name)}
            incident_id = fields.id(record)
    except InputError as error:
        raise BadRecordError("no_id", str(error)) from None
    if not incident_id:
        raise BadRecordError("no_id", f'Neither "{name}" nor the key holds an id. Name its field with --id-field.')
    if len(incident_id) > MAX_ID_LENGTH:
        raise BadRecordError("too_large", f"The id is longer than {MAX_ID_LENGTH:,} characters, which is the limit.")
    return incident_id


def _read_key(key: bytes, name: str) -> Any:
    """The id in a key: plain text, or JSON as Kafka Connect writes it. None if the key is binary."""
    framed = key.startswith(b"\0") and any(key[1:FRAME_SIZE])  # No schema has id 0, but a Java long starts that way.
    if framed or key.startswith((b"{", b'"')):
        try:
            parsed = orjson.loads(key[FRAME_SIZE:] if framed else key)
        except orjson.JSONDecodeError:
            pass  # Such as a GUID in braces.
        else:
            parsed = parsed["payload"] if _has_schema(parsed) else parsed
            if isinstance(parsed, dict):
                return next(iter(parsed.values())) if len(parsed) == 1 else lookup(parsed, name)
            return parsed
    text = key.decode(errors="surrogateescape")
    return text if text.isprintable() else None
