"""A result as plain columns: those of `classify`'s CSV, and those of a correction."""

from functools import lru_cache
from typing import Any

from risktag.files.result_columns import header, row_of
from risktag.limits import MAX_LEVELS

CORRECTION_COLUMNS = ("category", "who", "when", "why", "text_changed", "category_missing")
# Kafka Connect's types. Any other column is a string, kept fields too: a feed may send 5 today and "n/a" tomorrow.
CONNECT_TYPES = {f"level_{level}_score": "double" for level in range(1, MAX_LEVELS + 1)} | {
    "correction_text_changed": "boolean",
    "correction_category_missing": "boolean",
}


def flatten(result: dict[str, Any], depth: int) -> dict[str, Any]:
    depth = max(depth, len(result["path"]))  # A stored result may come from an earlier, deeper model.
    cells = zip(header(depth, list(result["fields"]), list(result.get("also", ()))), row_of(result, depth), strict=True)
    correction = result.get("correction", {})
    flat = {column: None if cell == "" else cell for column, cell in cells}  # A sink's number column takes no "".
    return flat | {f"correction_{name}": correction.get(name) for name in CORRECTION_COLUMNS}


def with_schema(flat: dict[str, Any]) -> dict[str, Any]:
    """A flat result as Kafka Connect's JsonConverter reads it, since a JDBC sink needs each column's type."""
    payload = {column: cell if column in CONNECT_TYPES else _as_string(cell) for column, cell in flat.items()}
    return {"schema": _schema(tuple(flat)), "payload": payload}


@lru_cache(maxsize=16)
def _schema(columns: tuple[str, ...]) -> dict[str, Any]:
    fields = [
        {"field": column, "type": CONNECT_TYPES.get(column, "string"), "optional": column != "id"} for column in columns
    ]
    return {"type": "struct", "name": "risktag.Result", "optional": False, "fields": fields}


def _as_string(cell: object) -> str | None:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    # PostgreSQL refuses a NUL character, and the sink would then stop at this message for good.
    return None if cell is None else str(cell).replace("\0", "")
