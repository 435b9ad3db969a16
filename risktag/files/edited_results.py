"""Finds a person's edits in a file of results: a row that contradicts itself, the other rows or its model."""

from collections.abc import Callable
from typing import get_args

from risktag.fields import Record
from risktag.files.own_files import undefused
from risktag.limits import MAX_LEVELS
from risktag.messages import Status
from risktag.model import Model

STATUSES = get_args(Status)
LEVELS = [(f"level_{level}", f"level_{level}_score") for level in range(1, MAX_LEVELS + 1)]


def is_unedited_message(result: Record) -> bool:
    """The frozen model's path is the start of its first candidate."""
    if result.get("decided_by", "model") != "model" or result.get("status") == "corrected":
        return "correction" in result or "opinion" in result
    try:
        path = result["path"]
        best = result["candidates"][0]["path"] if path else []
        return bool(path == best[: len(path)]) and _fits_status(result, len(path))
    except (LookupError, TypeError):
        return False


def unedited_rows(model: Model | None) -> Callable[[Record], bool]:
    """Gives a test for the rows of one table. Each code has one path, which is known for the codes of `model`."""
    paths = {(model.id, category.code): category.path for category in model.taxonomy} if model else {}

    def is_unedited(row: Record) -> bool:
        if row.get("status") == "corrected" or row.get("decided_by", "model") != "model":
            return bool(row.get("corrected_by") or row.get("decided_by"))
        steps = [(row[name], row.get(score, "")) for name, score in LEVELS[: len(row)] if row.get(name)]
        if not _fits_status(row, len(steps)) or bool(steps) != bool(row.get("code")):
            return False
        if not steps:
            return True
        path = tuple(undefused(str(name)) for name, _ in steps)
        key = str(row.get("model")), undefused(str(row["code"]))
        is_known = key in paths or not model or key[0] != model.id
        return is_known and paths.setdefault(key, path) == path and all(score != "" for _, score in steps)

    return is_unedited


def _fits_status(result: Record, depth: int) -> bool:
    status = result.get("status")
    has_no_reason = not result.get("reason")
    return status in STATUSES and (status == "abstained") == (depth == 0) and (status == "labelled") == has_no_reason
