"""Erases incidents from everything that risktag writes: results, corrections, dead letters and Redis."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from kafka import KafkaAdminClient, TopicPartition, errors

from risktag.errors import InputError, RisktagError
from risktag.fields import Fields
from stream_app.kafka.admin import connect, missing_right, offsets_of, require_topics
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.envelopes import read_id
from stream_app.kafka.positions import FORGET_HEADER, POSITION_HEADER
from stream_app.kafka.records import Record
from stream_app.state import access
from stream_app.tools.id_field import workers_id_field
from stream_app.tools.letters import Letter
from stream_app.tools.reading import header_text, read_records
from stream_app.tools.sending import Outgoing, send_all


class Forgotten(NamedTuple):
    """How many of the ids each place held."""

    results: int
    corrections: int
    dead_letters: int  # Counts letters, of which an id may have several.
    redis: int | None  # None if no Redis was given.
    letters_without_id: int  # These stay, since nothing says whose they are.


def forget(cluster: Cluster, ids: Collection[str], redis: str | None, id_field: str | None = None) -> Forgotten:
    """It is safe to run again after a failure. The topic of incidents belongs to the feed, and is left alone."""
    topics = cluster.topics
    with connect(cluster) as admin:
        require_topics(admin, topics.labelled, topics.corrections, topics.dead)
        fields = Fields(id_field or workers_id_field(cluster, admin))
        results = _records_of(ids, cluster, admin, topics.labelled)
        corrections = _records_of(ids, cluster, admin, topics.corrections)
        if not redis and (corrections or any(header_text(message, POSITION_HEADER) for _, message in results)):
            raise InputError("The workers keep these incidents in Redis too. Give its URL with --redis.")

        # Erased before the tombstones, so that no opinion follows them, and after, in case of a rebuild meanwhile.
        in_redis = access.forget(redis, topics.labelled, list(ids)) if redis else None
        # Corrections go first: with one left, a rebuild of Redis would bring its id back.
        send_all(cluster, topics.corrections, _tombstones(corrections))
        send_all(cluster, topics.labelled, _tombstones(results))
        if redis:
            access.forget(redis, topics.labelled, list(ids))
        erased, without_id = _erase_letters(cluster, admin, ids, fields)
    return Forgotten(_count_held(results), _count_held(corrections), erased, in_redis, without_id)


def _records_of(
    ids: Collection[str], cluster: Cluster, admin: KafkaAdminClient, topic: str
) -> list[tuple[str, Record]]:
    found = []
    for record in read_records(cluster, topic, offsets_of(admin, topic)):
        if topic == cluster.topics.labelled:
            incident_id: str | None = (record.key or b"").decode(errors="replace")
        else:
            incident_id = read_id(record.key, None, Fields())
        if incident_id and incident_id in ids:
            found.append((incident_id, record))
    return found


def _tombstones(records: Iterable[tuple[str, Record]]) -> list[Outgoing]:
    """Compaction removes a record only for a tombstone with the very same key, in the same partition."""
    places = {(record.key, record.partition) for _, record in records}
    return [Outgoing(key, None, [(FORGET_HEADER, b"")], partition) for key, partition in places]


def _count_held(records: Iterable[tuple[str, Record]]) -> int:
    return len({incident_id for incident_id, record in records if record.value is not None})


def _erase_letters(cluster: Cluster, admin: KafkaAdminClient, ids: Collection[str], fields: Fields) -> tuple[int, int]:
    """Returns the number of letters erased, and of those with no id.

    Kafka can only cut off the start of a partition. So the letters before the last one to erase are copied to its end.
    """
    topic = cluster.topics.dead
    offsets = offsets_of(admin, topic)
    to_erase: set[tuple[int, int]] = set()
    to_cut: dict[int, range] = {}
    without_id = 0
    for record in read_records(cluster, topic, offsets):
        letter = Letter.parse(record)
        incident_id = letter and letter.incident_id(Fields() if letter.topic == cluster.topics.corrections else fields)
        if not incident_id:
            without_id += 1
        elif incident_id in ids:
            to_erase.add((record.partition, record.offset))
            to_cut[record.partition] = range(offsets[record.partition].start, record.offset + 1)
    if to_cut:
        _cut(admin, topic, {partition: span.start for partition, span in to_cut.items()})  # Only tests the right.
        others = (
            each for each in read_records(cluster, topic, to_cut) if (each.partition, each.offset) not in to_erase
        )
        send_all(cluster, topic, map(_copy, others))
        _cut(admin, topic, {partition: span.stop for partition, span in to_cut.items()})
    return len(to_erase), without_id


def _copy(letter: Record) -> Outgoing:
    """With its own timestamp, by which a replay tells what came after it."""
    headers = [(name, value or b"") for name, value in letter.headers]
    return Outgoing(letter.key, letter.value, headers, letter.partition, letter.timestamp)


def _cut(admin: KafkaAdminClient, topic: str, before: dict[int, int]) -> None:
    try:
        admin.delete_records({TopicPartition(topic, partition): offset for partition, offset in before.items()})
    except errors.TopicAuthorizationFailedError:
        raise missing_right("Delete", topic) from None
    except (errors.PolicyViolationError, errors.IncompatibleBrokerVersion):
        advice = "The broker must support DeleteRecords, and the topic's cleanup.policy must include delete."
        raise RisktagError(f'All is erased but the dead letters in "{topic}". {advice}') from None
