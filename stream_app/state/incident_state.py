"""What is known about one incident, and how an update or a correction changes it."""

from dataclasses import dataclass, field
from typing import Any, Self

import orjson

from risktag.errors import InputError
from risktag.taxonomy import Taxonomy
from stream_app.kafka.envelopes import Record
from stream_app.worker.changes import Amendment, Update
from stream_app.worker.output import RESULT_HEADER, Message, Output

POSITION_HEADER = "risktag.position"  # Lets a rebuild tell a late, stale message from the one that replaced it.

Position = list[int]  # Of an input record: partition, offset, timestamp.
Json = dict[str, Any]


@dataclass(slots=True)
class Entry:
    version: int = 0  # Counts the writes, so that a worker can tell that another got there first.
    codes: list[str] = field(default_factory=list)  # The categories under which the result is counted.
    position: Position | None = None
    correction: Json | None = None
    correction_position: Position | None = None
    result: bytes | None = None

    @classmethod
    def load(cls, summary: bytes | None, result: bytes | None) -> Self:
        if summary is None:
            return cls()
        version, codes, position, correction, correction_position = orjson.loads(summary)
        return cls(version, codes, position, correction, correction_position, result)

    def next_summary(self) -> bytes:
        return orjson.dumps((self.version + 1, self.codes, self.position, self.correction, self.correction_position))

    def apply(self, change: Update | Amendment, taxonomy: Taxonomy, output: Output) -> Message | None:
        """The message that now tells the truth about this incident. None for a correction that awaits its incident.

        A stale change also gets one: its first attempt may have been published late, over a newer message.
        """
        if isinstance(change, Amendment):
            self.amend(change)
            if self.position is None and self.result is None:
                return None
        elif not is_stale(position := position_of(change.record), self.position):
            self.position = position
            self._keep(change.result, change.message.nested)
            if self.correction is None:
                return self._stamped(change.message)
        result = self._with_correction(orjson.loads(self.result), taxonomy) if self.result else None
        message = output.message(change.id, result, change.record)
        self._keep(result, message.nested)
        return self._stamped(message)

    def amend(self, amendment: Amendment) -> None:
        position = position_of(amendment.record)
        if position != self.correction_position and not is_stale(position, self.correction_position):
            self.correction, self.correction_position = amendment.correction, position

    def restore(self, published: Record) -> None:
        """Take back a message from the labelled topic. Corrections are restored first, from their own topic."""
        headers = dict(published.headers)
        position = orjson.loads(headers.get(POSITION_HEADER, b"null"))
        if position and is_stale(position, self.position):
            return
        nested = headers.get(RESULT_HEADER, published.value)
        result = orjson.loads(nested) if nested else None
        self._keep(result, nested)
        self.position = position
        applied = result.get("correction") if result else None
        if applied and self.correction and all(applied[key] == self.correction[key] for key in ("category", "when")):
            self.correction["text_hash"] = self.correction["text_hash"] or applied["text_hash"]

    def _keep(self, result: Json | None, nested: bytes | None) -> None:
        self.codes = [step["code"] for step in result["path"]] if result else []
        self.result = nested

    def _stamped(self, message: Message) -> Message:
        return Message(message.key, message.value, [*message.headers, (POSITION_HEADER, orjson.dumps(self.position))])

    def _with_correction(self, result: Json, taxonomy: Taxonomy) -> Json:
        if earlier := result.pop("correction", None):
            result |= earlier["overruled"] | {"decided_by": "model"}
        if self.correction is None:
            return result
        corrected_hash = self.correction["text_hash"] or result["text_hash"]
        self.correction = self.correction | {"text_hash": corrected_hash}
        path = corrected_path(self.correction, taxonomy)
        applied = self.correction | {
            "text_changed": corrected_hash != result["text_hash"],
            "category_missing": not path,
            "overruled": {key: result[key] for key in ("status", "path", "reason")},
        }
        return result | {
            "status": "corrected",
            "path": path,
            "reason": None,
            "decided_by": "person",
            "correction": applied,
        }


def corrected_path(correction: Json, taxonomy: Taxonomy) -> list[Json]:
    """Empty if the taxonomy has no such category."""
    try:
        lineage = taxonomy.lineages[taxonomy.find(correction["category"])]
    except InputError:
        return []
    return [{"code": taxonomy[i].code, "name": taxonomy[i].name, "score": 1.0} for i in lineage]


def position_of(record: Record) -> Position:
    return [record.partition, record.offset, record.timestamp]


def is_stale(position: Position, known: Position | None) -> bool:
    """Offsets order a partition, and time orders the rest. A lower offset at a later time is a topic made anew."""
    if known is None:
        return False
    if position[0] == known[0]:
        return position[1] < known[1] and position[2] <= known[2]
    return position[2] < known[2]
