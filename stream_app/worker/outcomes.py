"""Turns a batch of records into what each one says about an incident, with the model's results."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias, TypeVar

from risktag.dimensions import add_dimensions
from risktag.fields import Fields, Incident
from risktag.llm.opinion import Answer
from risktag.messages import Correction
from risktag.model import Model
from stream_app.kafka.envelopes import BadRecordError, Tombstone, read_correction, read_id, read_incident
from stream_app.kafka.notes import Notes
from stream_app.kafka.records import MAX_HEADERS, MAX_READ_BYTES, Record
from stream_app.worker.key_trust import check_delete, learn_from_key
from stream_app.worker.output import Message, Output, Rejection

TOO_LARGE_TO_READ = f"The record has over {MAX_READ_BYTES:,} bytes or {MAX_HEADERS:,} headers, which are the limits."


class IncidentUpdate(NamedTuple):
    """An incident's new result, or with None its deletion."""

    id: str
    record: Record
    result: dict[str, Any] | None
    message: Message


class CorrectionUpdate(NamedTuple):
    """An incident's new correction, or with None its withdrawal."""

    id: str
    record: Record
    correction: dict[str, Any] | None


class OpinionUpdate(NamedTuple):
    """A language model's answer about one text. With None, the incident's result is only published again."""

    id: str
    record: Record  # The result that was asked about.
    text_hash: str
    answer: Answer | None


Update: TypeAlias = IncidentUpdate | CorrectionUpdate | OpinionUpdate
AnyUpdate = TypeVar("AnyUpdate", IncidentUpdate, CorrectionUpdate)


@dataclass
class Outcomes:
    """Every record of a batch is in exactly one list."""

    updates: list[IncidentUpdate] = field(default_factory=list)
    corrections: list[CorrectionUpdate] = field(default_factory=list)
    opinions: list[OpinionUpdate] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    words: int = 0
    unknown_words: int = 0
    top_level_scores: list[float] = field(default_factory=list)

    def add_incidents(
        self,
        records: Sequence[Record],
        model: Model,
        fields: Fields,
        output: Output,
        notes: Notes,
        dimensions: Mapping[str, Model] | None = None,
    ) -> None:
        parsed = self._read_incidents(records, fields, notes)
        incidents = [incident for _, incident in parsed if isinstance(incident, Incident)]
        texts = [incident.text for incident in incidents]
        labelled = model.label(texts, [incident.id for incident in incidents], encoded=True)
        add_dimensions(labelled.results, texts, dimensions or {})
        self.words += labelled.words
        self.unknown_words += labelled.unknown_words
        self.top_level_scores += labelled.top_level_scores
        results = iter(labelled.results)
        for record, incident in parsed:
            result = None
            if isinstance(incident, Incident):
                result = next(results)
                result["source"] = {"topic": record.topic, "partition": record.partition, "offset": record.offset}
                result["fields"] = incident.fields
            try:
                message = output.checked(incident.id, result, record)
            except BadRecordError as error:
                self._add_rejection(record, error, incident.id)
            else:
                self.updates.append(IncidentUpdate(incident.id, record, result, message))
        self.updates = _in_order_of_time(self.updates)

    def add_corrections(self, records: Sequence[Record]) -> None:
        for record in records:
            try:
                if record.cut_from:
                    raise BadRecordError("too_large", TOO_LARGE_TO_READ)
                read = read_correction(record.key, record.value)
            except BadRecordError as error:
                self._add_rejection(record, error, read_id(record.key, None, Fields()))
            else:
                correction = read.model_dump(mode="json") if isinstance(read, Correction) else None
                self.corrections.append(CorrectionUpdate(read.id, record, correction))
        self.corrections = _in_order_of_time(self.corrections)

    def reject(self, update: Update, error: BadRecordError) -> None:
        """Makes a dead letter of an update that turned out to be unusable."""
        self.updates = [other for other in self.updates if other is not update]
        self.corrections = [other for other in self.corrections if other is not update]
        self.opinions = [other for other in self.opinions if other is not update]
        self._add_rejection(update.record, error, update.id)

    def _read_incidents(
        self, records: Sequence[Record], fields: Fields, notes: Notes
    ) -> list[tuple[Record, Incident | Tombstone]]:
        parsed: list[tuple[Record, Incident | Tombstone]] = []
        last_key, last_id = None, ""  # Of the last incident. Keys are parsed only when a delete depends on them.
        for record in records:
            try:
                if record.cut_from:
                    raise BadRecordError("too_large", TOO_LARGE_TO_READ)
                incident = read_incident(record.key, record.value, fields)
            except BadRecordError as error:
                self._add_rejection(record, error, read_id(record.key, record.value, fields))
                continue
            if isinstance(incident, Incident):
                last_key, last_id = record.key, incident.id
            elif incident.by_key:
                learn_from_key(notes, last_key, last_id, fields)
                try:
                    check_delete(notes, record.key or b"", fields)
                except BadRecordError as error:
                    self._add_rejection(record, error, None)
                    continue
            parsed.append((record, incident))
        learn_from_key(notes, last_key, last_id, fields)
        return parsed

    def _add_rejection(self, record: Record, error: BadRecordError, incident_id: str | None) -> None:
        # A new error, since the traceback of the raised one holds on to all that was parsed.
        self.rejected.append(Rejection(record, BadRecordError(error.reason, str(error)), incident_id))


def _in_order_of_time(updates: list[AnyUpdate]) -> list[AnyUpdate]:
    """Interleaves the partitions by their timestamps, in case an incident is in several. Each keeps its own order."""
    if len({update.id for update in updates}) == len(updates):
        return updates
    partitions = [list(run) for _, run in groupby(updates, lambda update: update.record.partition)]
    return list(heapq.merge(*partitions, key=lambda update: update.record.timestamp))
