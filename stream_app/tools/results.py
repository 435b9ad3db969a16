"""Reads a result back from a message of the labelled topic."""

from collections.abc import Callable

from risktag.corrections import Json
from risktag.llm.opinion import OPINION_COLUMNS
from stream_app.kafka import exact_json
from stream_app.kafka.records import Record
from stream_app.worker.output import RESULT_HEADER

RESULT_FIELDS = frozenset({"id", "status", "path", "candidates", "reason", "evidence", "model"})


def read_result(message: Record) -> Json | None:
    """The nested result in a message of any output format. None for a tombstone, or for what no worker wrote."""
    try:
        result = exact_json.loads(message.header(RESULT_HEADER) or message.value or b"null")
    except ValueError:
        return None
    if not (isinstance(result, dict) and result.keys() >= RESULT_FIELDS):
        return None
    result.setdefault("decided_by", "person" if result["status"] == "corrected" else "model")  # Format 1 lacks it.
    return result


def _of_correction(name: str) -> Callable[[Json], object]:
    return lambda result: (result.get("correction") or {}).get(name)


# What a table of results says about corrections and opinions, as `write_results` takes it.
DECISION_COLUMNS = {
    "corrected_by": _of_correction("who"),
    "corrected_at": _of_correction("when"),
    "corrected_why": _of_correction("why"),
    "corrected_category": _of_correction("category"),
    **OPINION_COLUMNS,
}
