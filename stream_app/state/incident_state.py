"""What is known about one incident, and how an update, a correction or an opinion changes it."""

from dataclasses import dataclass, field
from time import time
from typing import Self

import orjson

from risktag.corrections import Json, correction_of, pinned, with_correction
from risktag.llm.opinion import answer_in, apply_opinion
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
from stream_app.worker.outcomes import CorrectionUpdate, IncidentUpdate, OpinionUpdate, Update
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
            earlier = self.result
            if self._take_result(update):
                kept_opinion = earlier is not None and self._keep_opinion(earlier, update, taxonomy)
                if self.correction is None and not kept_opinion:
                    return self._with_positions(update.message)
        elif isinstance(update, OpinionUpdate):
            if self.position is None and self.result is None:
                return _forgetting(update.id)
            if update.answer and self.result and self.awaits_opinion(update.text_hash):
                self.result = exact_json.dumps(apply_opinion(exact_json.loads(self.result), update.answer, taxonomy))
        elif _says_forget(update.record):
            self._forget_correction(position_of(update.record))
            if not self._came_after(update.record):
                had_result = self.result is not None
                self.position = None
                self._keep(None, None)
                return _forgetting(update.id) if had_result else None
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

    def awaits_opinion(self, text_hash: str) -> bool:
        """Whether the incident still has this text, and only the frozen model has decided."""
        if self.result is None or self.correction is not None:
            return False
        result = orjson.loads(self.result)
        return bool(result["text_hash"] == text_hash and "opinion" not in result)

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

    def _keep_opinion(self, earlier: bytes, update: IncidentUpdate, taxonomy: Taxonomy) -> bool:
        """Moves the earlier result's opinion to the new one, if the text is the same. Returns whether it did."""
        if update.result is None or b'"opinion"' not in earlier:  # Most have none, and need not be parsed.
            return False
        result = orjson.loads(earlier)
        answer = answer_in(result, taxonomy) if result["text_hash"] == update.result["text_hash"] else None
        if answer:
            self.result = exact_json.dumps(apply_opinion(update.result, answer, taxonomy))
        return answer is not None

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


def _forgetting(incident_id: str) -> Message:
    return Message(incident_id.encode(), None, [(FORGET_HEADER, b"")])


def _says_forget(record: Record) -> bool:
    return record.value is None and any(name == FORGET_HEADER for name, _ in record.headers)
