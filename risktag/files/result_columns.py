"""A result as plain columns, for spreadsheets and for the worker's flat format."""

from collections.abc import Sequence
from typing import Any

from risktag.files.writers import as_cell


def header(depth: int, keep: Sequence[str]) -> list[str]:
    levels = (f"level_{level}{suffix}" for level in range(1, depth + 1) for suffix in ("", "_score"))
    own = ["id", "status", *levels, "code", "reason", "evidence", "model"]
    return own + [f"fields.{name}" if name.casefold() in own else name for name in dict.fromkeys(keep)]


def row_of(result: dict[str, Any], depth: int) -> list[object]:
    path = result["path"]
    row = [result["id"], result["status"]]
    for step in path:
        row += step["name"], step["score"]
    row += ["", ""] * (depth - len(path))
    row += path[-1]["code"] if path else "", result["reason"], ", ".join(result["evidence"]), result["model"]
    row += map(as_cell, result["fields"].values())
    return row
