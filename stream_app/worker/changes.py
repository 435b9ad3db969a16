"""Turns a batch of records into what each one says about an incident, with the model's results."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from risktag.fields import Fields, Incident
from risktag.messages import Correction
from risktag.model import Model
from stream_app.kafka.envelopes import BadRecordError, Record, Tombstone, read_correction, read_incident
from stream_app.worker.output import Message, Output


class Update(NamedTuple):
    """An incident's new result, or with None its deletion."""

    id: str
    record: Record
    result: dict[str, Any] | None
    message: Message


class Amendment(NamedTuple):
    """An incident's new correction, or with None its withdrawal."""

    id: str
    record: Record
    correction: dict[str, Any] | None


@dataclass
class Changes:
    """Every record of a batch is in exactly one list, and each list is in the order of the records."""

    updates: list[Update] = field(default_factory=list)
    amendments: list[Amendment] = field(default_factory=list)
    rejected: list[tuple[Record, BadRecordError]] = field(default_factory=list)
    words: int = 0
    unknown_words: int = 0

    def add_incidents(self, records: Sequence[Record], model: Model, fields: Fields, output: Output) -> None:
        parsed: list[tuple[Record, Incident | Tombstone]] = []
        for record in records:
            try:
                parsed.append((record, read_incident(record.key, record.value, fields)))
            except BadRecordError as error:
                self.rejected.append((record, error))
        incidents = [incident for _, incident in parsed if isinstance(incident, Incident)]
        labelled = model.label([incident.text for incident in incidents], [incident.id for incident in incidents])
        self.words += labelled.words
        self.unknown_words += labelled.unknown_words
        results = iter(labelled.results)
        for record, incident in parsed:
            result = None
            if isinstance(incident, Incident):
                result = next(results)
                result["source"] = {"topic": record.topic, "partition": record.partition, "offset": record.offset}
                result["fields"] = incident.fields
            try:
                self.updates.append(Update(incident.id, record, result, output.checked(incident.id, result, record)))
            except BadRecordError as error:
                self.rejected.append((record, error))

    def add_corrections(self, records: Sequence[Record]) -> None:
        for record in records:
            try:
                read = read_correction(record.key, record.value)
            except BadRecordError as error:
                self.rejected.append((record, error))
            else:
                correction = read.model_dump(mode="json") if isinstance(read, Correction) else None
                self.amendments.append(Amendment(read.id, record, correction))
