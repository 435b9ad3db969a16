"""A result as plain columns, for spreadsheets and for the worker's flat format."""

from collections.abc import Iterable, Sequence
from typing import Any

from risktag.files.writers import as_cell
from risktag.taxonomy import PATH_SEPARATOR

NO_VERDICT = {"status": None, "path": (), "reason": None}  # For a result from before a further model was added.


def header(depth: int, keep: Sequence[str], also: Sequence[str] = ()) -> list[str]:
    """`also` names the further models whose verdicts the results hold."""
    levels = (f"level_{level}{suffix}" for level in range(1, depth + 1) for suffix in ("", "_score"))
    own = ["id", "status", *levels, "code", "reason", "evidence", "model"]
    own += [f"{name}_{part}" for name in also for part in ("status", "path", "code", "reason")]
    return own + kept_columns(keep, own)


def kept_columns(keep: Iterable[str], own: Iterable[str]) -> list[str]:
    """The columns of kept fields. One that has the name of a column of our own gets a prefix."""
    taken = set(map(str.casefold, own))
    return [f"fields.{name}" if name.casefold() in taken else name for name in dict.fromkeys(keep)]


def row_of(result: dict[str, Any], depth: int) -> list[object]:
    path = result["path"]
    row = [result["id"], result["status"]]
    for step in path:
        row += step["name"], step["score"]
    row += ["", ""] * (depth - len(path))
    row += path[-1]["code"] if path else "", result["reason"], ", ".join(result["evidence"]), result["model"]
    for verdict in result["also"].values() if "also" in result else ():
        steps = verdict["path"]
        names = PATH_SEPARATOR.join(step["name"] for step in steps)
        row += verdict["status"], names, steps[-1]["code"] if steps else "", verdict["reason"]
    row += map(as_cell, result["fields"].values())
    return row
