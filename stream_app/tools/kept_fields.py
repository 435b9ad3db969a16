"""Finds out which fields the workers keep, and their current values, so that `send` neither blanks nor leaks one."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from kafka import KafkaAdminClient, errors

from stream_app.kafka.admin import offsets_of
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.notes import read_notes
from stream_app.tools.reading import UnreadableTopicError, read_records, recent_records
from stream_app.tools.results import read_result


def workers_keep(cluster: Cluster, admin: KafkaAdminClient) -> list[str] | None:
    """The workers' --keep, from their committed offsets and their latest results. None if neither can be read."""
    found: list[Collection[str]] = []
    with suppress(errors.GroupAuthorizationFailedError, errors.GroupIdNotFoundError, errors.RetriableError):
        for partition, commit in admin.list_group_offsets(cluster.group)[cluster.group].items():
            notes = read_notes(commit.metadata or "")
            if partition.topic == cluster.topic and notes and notes.keep is not None:
                found.append(notes.keep)
    results = filter(None, map(read_result, recent_records(cluster, admin, cluster.topics.labelled)))
    found += (result.get("fields", {}) for result in results)
    return list(dict.fromkeys(name for names in found for name in names)) if found else None


def current_values(
    cluster: Cluster, admin: KafkaAdminClient, ids: Collection[bytes | None], names: Collection[str]
) -> dict[str, dict[str, Any]] | None:
    """These kept fields in the result of each id that has one. None if this user may not read the results."""
    topic = cluster.topics.labelled
    with suppress(UnreadableTopicError):
        if topic in admin.list_topics():
            values = {}
            for message in read_records(cluster, topic, offsets_of(admin, topic)):
                if message.key and message.key in ids:
                    fields = (read_result(message) or {}).get("fields", {})
                    values[message.key.decode()] = {name: fields[name] for name in names if name in fields}
            return values
    return None
