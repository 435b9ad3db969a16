"""What is known about one incident, and how an update or a correction changes it."""

from dataclasses import dataclass, field
from time import time
from typing import Self

import orjson

from risktag.corrections import Json, correction_of, pinned, with_correction
from risktag.taxonomy import Taxonomy
from stream_app.kafka import exact_json
from stream_app.kafka.envelopes import BadRecordError
from stream_app.kafka.positions import (
    CORRECTION_HEADER,
    FORGET_HEADER,
    POSITION_HEADER,
    Position,
    is_stale,
    origin_of,
    position_of,
)
from stream_app.kafka.records import Record
from stream_app.worker.outcomes import CorrectionUpdate, IncidentUpdate, Update
from stream_app.worker.output import RESULT_HEADER, Message, Output

UNKNOWN_CATEGORY = "The model's taxonomy has no such category, or several of that name. Give its code or its path."


@dataclass(slots=True)
class IncidentState:
    """Redis holds the result apart from the other fields, which make up its summary. An empty state is removed."""

    version: int = 0  # Counts the writes, so that a worker can tell that another got there first.
    codes: list[str] = field(default_factory=list)  # The categories under which the result is counted.
    position: Position | None = None  # Of the incident's latest record.
    correction: Json | None = None
    correction_position: Position | None = None  # Of its latest correction or withdrawal.
    result: bytes | None = None  # As published. None if the incident was deleted, or has yet to come.

    @classmethod
    def load(cls, summary: bytes | None, result: bytes | None = None) -> Self:
        if summary is None:
            return cls()
        version, codes, position, correction, correction_position = orjson.loads(summary)
        if correction and "names" not in correction and result:  # Format 1.
            correction = correction_of(orjson.loads(result)) or correction
        position = position and Position(*position)
        correction_position = correction_position and Position(*correction_position)
        return cls(version, codes, position, correction, correction_position, result)

    def next_summary(self) -> bytes:
        position = self.position and self.position.fields()
        correction_position = self.correction_position and self.correction_position.fields()
        return orjson.dumps((self.version + 1, self.codes, position, self.correction, correction_position))

    def apply(self, update: Update, taxonomy: Taxonomy, output: Output) -> Message | None:
        """The message that now tells the truth about this incident. None for a correction that awaits its incident.

        A stale update also gets one: its first attempt may have been published late, over a newer message.
        A correction that the taxonomy cannot take raises BadRecordError, and changes nothing.
        """
        if isinstance(update, IncidentUpdate):
            if self._take_result(update) and self.correction is None:
                return self._with_positions(update.message)
        elif _says_forget(update.record):
            self._forget_correction(position_of(update.record))
            if not self._came_after(update.record):
                had_result = self.result is not None
                self.position = None
                self._keep(None, None)
                return Message(update.id.encode(), None, [(FORGET_HEADER, b"")]) if had_result else None
        else:
            self._take_correction(update, taxonomy)
        if self.position is None and self.result is None:
            return None
        result = with_correction(exact_json.loads(self.result), self.correction, taxonomy) if self.result else None
        if result and self.correction:
            self.correction = self.correction | {"text_hash": result["correction"]["text_hash"]}
        message = output.message(update.id, result, update.record)
        self._keep(result, message.nested)
        return self._with_positions(message)

    def restore_result(self, published: Record) -> None:
        """Takes back a message from the labelled topic, with the correction that it is under."""
        if _says_forget(published):
            self._clear()
            return
        nested = published.header(RESULT_HEADER) or published.value
        result = orjson.loads(nested) if nested else None
        position = Position.load(published.header(POSITION_HEADER))
        correction_position = Position.load(published.header(CORRECTION_HEADER))
        if position is None or not is_stale(position, self.position):
            self._keep(result, nested)
            self.position = position
        if self.correction_position is None or (
            correction_position and not is_stale(correction_position, self.correction_position)
        ):
            self.correction = correction_of(result) if result else None
            self.correction_position = correction_position

    def restore_correction(self, update: CorrectionUpdate, taxonomy: Taxonomy, held: "IncidentState") -> None:
        """Takes back a record from the corrections topic, after the results. It matters where no result shows it.

        `held` is what Redis had before the rebuild, for a correction that had no result.
        """
        known = self.correction_position
        if self.correction is None and held.correction_position and not is_stale(held.correction_position, known):
            self.correction, self.correction_position = held.correction, held.correction_position
        position = origin_of(update.record) or position_of(update.record)
        if _says_forget(update.record):
            self._forget_correction(position)
        elif self.correction and self.correction_position is None:  # Format 1 did not publish the position.
            same = ("category", "who", "when")
            if update.correction and all(update.correction[name] == self.correction[name] for name in same):
                self.correction_position = position
        elif position.is_at(self.correction_position):
            if self.correction is None and update.correction:  # Its incident was deleted.
                self.correction = pinned(update.correction, taxonomy) or update.correction
        elif not is_stale(position, self.correction_position, replayed=True):
            correction = update.correction and pinned(update.correction, taxonomy)
            if correction or update.correction is None:  # Otherwise it is a dead letter.
                self.correction, self.correction_position = correction, position.after(self.correction_position)

    def _take_result(self, update: IncidentUpdate) -> bool:
        position = _advance(self.position, update.record)
        if position:
            self.position = position
            self._keep(update.result, update.message.nested)
        return position is not None

    def _take_correction(self, update: CorrectionUpdate, taxonomy: Taxonomy) -> None:
        position = _advance(self.correction_position, update.record)
        if position and position.is_at(self.correction_position):
            return  # It keeps the meaning and the text that it had when it first came.
        correction = update.correction and pinned(update.correction, taxonomy)
        if update.correction and not correction:
            raise BadRecordError("unknown_category", UNKNOWN_CATEGORY)
        if position:
            self.correction, self.correction_position = correction, position

    def _forget_correction(self, position: Position) -> None:
        if not is_stale(position, self.correction_position, replayed=True):
            self.correction = self.correction_position = None

    def _came_after(self, record: Record) -> bool:
        """Whether the incident's latest record is later than this one. A time in the future is no proof."""
        return self.position is not None and record.timestamp < self.position.timestamp <= time() * 1000

    def _clear(self) -> None:
        self.position = self.correction = self.correction_position = None
        self._keep(None, None)

    def _keep(self, result: Json | None, nested: bytes | None) -> None:
        self.codes = [step["code"] for step in result["path"]] if result else []
        self.result = nested

    def _with_positions(self, message: Message) -> Message:
        headers = [*message.headers, (POSITION_HEADER, self.position.dump() if self.position else b"null")]
        if self.correction_position:
            headers.append((CORRECTION_HEADER, self.correction_position.dump()))
        return Message(message.key, message.value, headers)


def _advance(known: Position | None, record: Record) -> Position | None:
    """The position to keep after this record, or None if the record is stale."""
    origin = origin_of(record) if record.headers else None
    position = origin or position_of(record)
    if known is None:
        return position
    return None if is_stale(position, known, replayed=origin is not None) else position.after(known)


def _says_forget(record: Record) -> bool:
    return record.value is None and any(name == FORGET_HEADER for name, _ in record.headers)
