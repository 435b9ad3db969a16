"""What Kafka Connect and Debezium wrap around a row, and how they encode its values."""

import re
from base64 import b64decode, b64encode
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from risktag.amounts import is_amount_name
from stream_app.kafka.exact_json import number

DECIMAL = "org.apache.kafka.connect.data.Decimal"
VARIABLE_SCALE_DECIMAL = "io.debezium.data.VariableScaleDecimal"
MAX_DECIMAL_DIGITS = 1_000  # PostgreSQL's most for a declared precision.
OPERATIONS = ("c", "r", "u", "d")  # Create, read in a snapshot, update, delete.
# What decoding raises for a value that does not fit its schema, or a schema that is none.
SCHEMA_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)

UNAVAILABLE = "__debezium_unavailable_value"  # Stands for a large column that an update left unchanged.
ANY_UNAVAILABLE = re.compile(b"%b|%b" % (UNAVAILABLE.encode(), b64encode(UNAVAILABLE.encode())))  # Or in a binary one.
_PADDED_BASE64 = re.compile(r"[A-Za-z0-9+/]{2,22}={1,2}")  # Up to 16 bytes, which hold 38 digits.
_UNPADDED_BASE64 = re.compile(r"([A-Za-z0-9+/]{4}){1,5}")  # Of 3, 6, 9, 12 or 15 bytes. A word can look the same.


def has_schema(parsed: Any) -> bool:
    return isinstance(parsed, dict) and len(parsed) == 2 and "payload" in parsed and "schema" in parsed


def is_change_event(record: dict[str, Any]) -> bool:
    """Whether it has the shape of Debezium's envelope. A feed's own fields may also be called `op` and `after`."""
    if record.get("op") not in OPERATIONS:
        return False
    before, after = record.get("before"), record.get("after")
    if record["op"] == "d":
        return after is None and (isinstance(before, dict) or (before is None and "before" in record))
    return isinstance(after, dict)


def decode_fields(row: Any, schema: Any, names: Collection[str]) -> None:
    """Decodes in place the decimals in the fields with these names, also inside Debezium's envelope."""
    if not (isinstance(row, dict) and isinstance(schema, dict)):
        return
    for field in schema.get("fields", ()):
        name = field["field"]
        if name in ("before", "after") and "op" in row:
            decode_fields(row.get(name), field, names)
        elif name in names and name in row:
            row[name] = decode_decimals(row[name], field)


def decode_decimals(value: Any, schema: Any) -> Any:
    """The value with its decimals as numbers. Connect writes them as base64, with the scale in the schema."""
    if not isinstance(schema, dict):
        return value
    if schema.get("name") == DECIMAL and isinstance(value, str):
        return _decimal(value, int(schema["parameters"]["scale"]))
    if schema.get("name") == VARIABLE_SCALE_DECIMAL and isinstance(value, dict):
        return _decimal(value["value"], int(value["scale"]))
    if isinstance(value, dict):
        fields = {field["field"]: field for field in schema.get("fields", ())}
        return {name: decode_decimals(item, fields.get(name, schema.get("values"))) for name, item in value.items()}
    if isinstance(value, list):
        return [decode_decimals(item, schema.get("items")) for item in value]
    return value


def is_from_debezium(record: dict[str, Any]) -> bool:
    """In its envelope, or unwrapped by its ExtractNewRecordState."""
    return is_change_event(record) or "__deleted" in record or "__op" in record


def looks_encoded(name: str, value: Any) -> bool:
    """Whether a field with no schema looks like one of Connect's decimals, whose scale is then unknown."""
    if isinstance(value, dict):
        return value.keys() == {"scale", "value"} and isinstance(value["value"], str)
    if not isinstance(value, str) or len(value) % 4:
        return False
    if _PADDED_BASE64.fullmatch(value):
        return True
    is_blank = value.casefold() in ("none", "null")
    return bool(_UNPADDED_BASE64.fullmatch(value)) and is_amount_name(name) and not (is_blank or value.isdigit())


def _decimal(encoded: str, scale: int) -> int | float | Decimal:
    if max(len(encoded), abs(scale)) > MAX_DECIMAL_DIGITS:
        raise ValueError("The decimal is too long.")
    unscaled = int.from_bytes(b64decode(encoded, validate=True), signed=True)
    return number(format(Decimal(f"{unscaled}E{-scale}"), "f"))
