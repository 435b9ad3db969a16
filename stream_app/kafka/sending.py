"""Puts records on the worker's input topics: incidents from a file, and corrections from a review sheet."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import orjson
from kafka import KafkaProducer
from kafka.producer.future import FutureRecordMetadata
from pydantic import ValidationError

from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files import read_incidents, read_labels
from risktag.messages import Correction, text_hash
from risktag.taxonomy import NO_INCIDENT, PATH_SEPARATOR, Category, Taxonomy
from stream_app.kafka.admin import MAX_RECORD_BYTES, connect, require_topics
from stream_app.kafka.cluster import Cluster

IN_FLIGHT = 1_000


class Outgoing(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()
    partition: int | None = None


def send_all(cluster: Cluster, topics: Sequence[str], records: Iterable[Outgoing]) -> int:
    """Returns the number of records once the broker has confirmed every one."""
    with connect(cluster) as admin:
        require_topics(admin, *topics)
        options = {"linger_ms": 20, "batch_size": 256_000, "max_request_size": MAX_RECORD_BYTES}
        with closing(KafkaProducer(**cluster.kafka_python_options(), **options)) as producer:
            sent, unconfirmed = 0, deque[FutureRecordMetadata]()
            for topic, key, value, headers, partition in records:
                unconfirmed.append(producer.send(topic, value, key, list(headers), partition))
                sent += 1
                if len(unconfirmed) > IN_FLIGHT:
                    unconfirmed.popleft().get()
            for delivery in unconfirmed:
                delivery.get()
            return sent


def incident_records(topic: str, path: Path, fields: Fields) -> Iterator[Outgoing]:
    """Each row as `id`, `text` and its kept fields, so that a worker needs no mapping."""
    for incident in read_incidents(path, fields, need_ids=True):
        record = incident.fields | {"id": incident.id, "text": incident.text}
        if title := Fields(text_fields=["title"]).text(record):  # It was kept, and a worker puts it before the text.
            record["text"] = f"{incident.text}\n".removeprefix(f"{title}\n")[:-1]
        yield Outgoing(topic, incident.id.encode(), orjson.dumps(record, default=str))


class AsWritten(Taxonomy):
    """Takes any label as a category, and leaves it to the workers to look it up."""

    def __init__(self) -> None:
        self.categories, self.lineages = [], []

    def means_no_incident(self, label: str) -> bool:
        return False

    def find(self, label: str | Sequence[str]) -> int:
        path = (label,) if isinstance(label, str) else tuple(label)
        self.categories.append(Category(path, code=PATH_SEPARATOR.join(path)))
        return len(self.categories) - 1


def correction_records(
    topic: str,
    sheet: Path,
    taxonomy: Taxonomy | None,
    fields: Fields,
    label_fields: Sequence[str] | None,
    who: str,
    why: str | None,
) -> list[Outgoing]:
    """The whole sheet is read first, so that a mistake in it sends nothing."""
    taxonomy = AsWritten() if taxonomy is None else taxonomy
    now, records = datetime.now(UTC), []
    for label in read_labels(sheet, taxonomy, fields, label_fields):
        if label.id.startswith(f"{sheet.name}:"):  # The reader's stand-in for a missing id.
            raise InputError(f"{label.where}: a correction needs the incident's id. Fill it in.")
        seen = text_hash(label.text) if label.text else None
        category = NO_INCIDENT if label.category is None else taxonomy[label.category].code
        try:
            correction = Correction(id=label.id, category=category, who=who, when=now, why=why, text_hash=seen)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f'{label.where}: "{problem["loc"][0]}" cannot be sent. {problem["msg"]}.') from None
        records.append(Outgoing(topic, label.id.encode(), correction.model_dump_json().encode()))
    return records
