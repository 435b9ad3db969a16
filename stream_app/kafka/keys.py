"""Reads the id in a record's key: plain text, or JSON or a Struct as Kafka Connect writes them."""

import re
from typing import Any, NamedTuple

import orjson

from risktag.fields import lookup
from stream_app.kafka.connect import SCHEMA_ERRORS, decode_decimals, has_schema

FRAME_SIZE = 5  # Schema Registry puts a zero byte and a four-byte schema id before the payload.
MAX_KEY_BYTES = 100_000

_STRUCT = re.compile(r"Struct\{(.*)\}", re.DOTALL)
_NEXT_FIELD = re.compile(r",(?=\w+=)")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\udc80-\udcff]")  # Control characters, and bytes that are not UTF-8.


class Key(NamedTuple):
    value: Any  # None if the key holds no id.
    named: bool = False  # The key names the value as the id.
    other_field: str | None = None  # The name of the key's only field, when that is not the id's name.


def read_key(key: bytes, id_field: str) -> Key:
    parsed = _parse(key) if len(key) <= MAX_KEY_BYTES else None
    if not isinstance(parsed, dict):
        return Key(parsed)
    if (value := lookup(parsed, id_field)) is not None:
        return Key(value, named=True)
    column = id_field.rpartition(".")[2].casefold()  # "after.ref" in a value is "ref" in its key.
    for name, value in parsed.items():
        if name.casefold() == column:
            return Key(value, named=True)
    if len(parsed) != 1:
        return Key(None)
    [(name, value)] = parsed.items()
    return Key(value, other_field=name)


def _parse(key: bytes) -> Any:
    framed = key.startswith(b"\0") and any(key[1:FRAME_SIZE])  # No schema has id 0, but a Java long starts that way.
    if framed or key.startswith((b"{", b'"')):
        try:
            parsed = orjson.loads(key[FRAME_SIZE:] if framed else key)
            return decode_decimals(parsed["payload"], parsed["schema"]) if has_schema(parsed) else parsed
        except orjson.JSONDecodeError:
            pass  # Such as a GUID in braces.
        except SCHEMA_ERRORS:
            return None
    text = key.decode(errors="surrogateescape")
    if _BINARY.search(text):
        return None
    if struct := _STRUCT.fullmatch(text):
        if "Struct{" in struct[1]:
            return None  # Its fields cannot be told from those of the one inside it.
        fields = (field.partition("=") for field in _NEXT_FIELD.split(struct[1]))
        return {name: value for name, _, value in fields}
    return text
