"""Finds out the workers' --id-field, so that a tool reads the same ids as they do without being told."""

from collections.abc import Iterator
from contextlib import suppress

from kafka import KafkaAdminClient

from risktag.fields import Fields
from stream_app.kafka.admin import offsets_of
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.envelopes import BadRecordError, parse, read_id
from stream_app.kafka.records import Record
from stream_app.tools.reading import UnreadableTopicError, header_text, read_records, recent_records
from stream_app.tools.results import read_result

MAX_FIELD_DEPTH = 4


def workers_id_field(cluster: Cluster, admin: KafkaAdminClient) -> str | None:
    """A dead letter names it. But the workers may have been set right since, so the newest result is checked too."""
    letters = recent_records(cluster, admin, cluster.topics.dead)
    named = header_text(letters[0], "risktag.id_field") if letters else None
    for message in recent_records(cluster, admin, cluster.topics.labelled):
        if (result := read_result(message)) and result.get("source") and not result.get("correction"):
            if letters and letters[0].timestamp > message.timestamp and named:
                break
            if record := _record_at(cluster, admin, result["source"]["partition"], result["source"]["offset"]):
                for name in named, None, *_field_names(record):
                    if read_id(record.key, record.value, Fields(name)) == result["id"]:
                        return name
            break
    return named


def _record_at(cluster: Cluster, admin: KafkaAdminClient, partition: int, offset: int) -> Record | None:
    with suppress(UnreadableTopicError):
        if cluster.topic in admin.list_topics() and offset in offsets_of(admin, cluster.topic).get(partition, ()):
            found = list(read_records(cluster, cluster.topic, {partition: range(offset, offset + 1)}))
            return found[0] if found else None
    return None


def _field_names(record: Record) -> list[str]:
    """Every dotted path into the record, also as it reads from inside an envelope. The shortest come first."""
    try:
        paths = list(_paths(parse(record.value or b"{}"), MAX_FIELD_DEPTH))
    except BadRecordError:
        return []
    endings = [path[start:] for path in paths for start in range(len(path))]
    return [".".join(path) for path in sorted(endings, key=len)]


def _paths(value: object, depth: int) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict) and depth:
        for name, inner in value.items():
            yield (name,)
            yield from ((name, *path) for path in _paths(inner, depth - 1))
