"""A result as plain columns: those of `classify`'s CSV, and those of a correction and an opinion."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from risktag.files.result_columns import NO_VERDICT, header, kept_columns, row_of
from risktag.limits import MAX_LEVELS
from risktag.llm.opinion import OPINION_COLUMNS

CORRECTION_FIELDS = ("category", "who", "when", "why", "text_changed", "category_missing")
ADDED_COLUMNS = (*(f"correction_{name}" for name in CORRECTION_FIELDS), *OPINION_COLUMNS)
# Kafka Connect's types. Any other column is a string, kept fields too: a feed may send 5 today and "n/a" tomorrow.
CONNECT_TYPES = {f"level_{level}_score": "double" for level in range(1, MAX_LEVELS + 1)} | {
    "correction_text_changed": "boolean",
    "correction_category_missing": "boolean",
}


def flatten(result: dict[str, Any], depth: int, also: Sequence[str] = ()) -> dict[str, Any]:
    # A stored result may come from an earlier, deeper model, or from before a further model was added.
    depth = max(depth, len(result["path"]))
    if also:
        result = result | {"also": dict.fromkeys(also, NO_VERDICT) | result.get("also", {})}
    correction = result.get("correction", {})
    row = row_of(result, depth)
    row += map(correction.get, CORRECTION_FIELDS)
    row += (cell(result) for cell in OPINION_COLUMNS.values())
    cells = zip(_columns(depth, tuple(result["fields"]), tuple(result.get("also", ()))), row, strict=True)
    return {column: None if cell == "" else cell for column, cell in cells}  # A sink's number column takes no "".


@lru_cache(maxsize=16)
def _columns(depth: int, keep: tuple[str, ...], also: tuple[str, ...]) -> list[str]:
    return [*header(depth, kept_columns(keep, ADDED_COLUMNS), also), *ADDED_COLUMNS]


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
