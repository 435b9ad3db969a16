"""Sends dead letters back to where they came from, unless that would overrule something later."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from enum import StrEnum

from kafka import KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, TopicPartition, errors

from risktag.fields import Fields
from stream_app.kafka.admin import connect, missing_right, offsets_of, require_topics
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.envelopes import read_id
from stream_app.kafka.positions import origin_header
from stream_app.kafka.records import Record
from stream_app.tools.history import UNKNOWN, LabelledHistory, SourceHistory, Standing, Subject, standing
from stream_app.tools.id_field import workers_id_field
from stream_app.tools.letters import Letter
from stream_app.tools.reading import UnreadableTopicError, follows, header_text, read_records
from stream_app.tools.sending import Outgoing, send_all

REPLAYED_HEADER = "risktag.replayed"


class Fate(StrEnum):
    SENT = "sent again"
    REPLACED = "left out because a later record has the same id"
    UNSURE = "left out because Kafka can no longer rule out a later update or delete (--include-unsure sends them)"
    INCOMPLETE = "left out because they are empty, or were cut and the original is gone"
    FOREIGN = "left out because they came from no input topic"


def replay(cluster: Cluster, id_field: str | None = None, include_unsure: bool = False) -> Counter[Fate]:
    """Takes the letters since the last replay, or all with `include_unsure`. Returns how many met each fate."""
    topics = cluster.topics
    group = f"{cluster.group}.replay"
    fates = Counter({Fate.SENT: 0})
    with (
        connect(cluster) as admin,
        closing(KafkaConsumer(**cluster.kafka_python_options(), group_id=group, enable_auto_commit=False)) as bookmark,
    ):
        require_topics(admin, topics.incidents, topics.corrections, topics.dead)
        offsets = offsets_of(admin, topics.dead)
        try:
            replayed = {number: bookmark.committed(TopicPartition(topics.dead, number)) for number in offsets}
        except errors.GroupAuthorizationFailedError:
            raise missing_right("Read", group, "group") from None
        for number, offset in replayed.items():
            if offset is not None and offsets[number].start <= offset <= offsets[number].stop and not include_unsure:
                offsets[number] = range(offset, offsets[number].stop)

        letters: dict[str, list[Letter]] = {topics.incidents: [], topics.corrections: []}
        for record in read_records(cluster, topics.dead, offsets):
            if (letter := Letter.parse(record)) and letter.topic in letters:
                letters[letter.topic].append(letter)
            else:
                fates[Fate.FOREIGN] += 1
        if letters[topics.incidents]:
            fields = Fields(id_field or workers_id_field(cluster, admin))
            fates.update(_replay_to(cluster, admin, letters[topics.incidents], fields, include_unsure))
        if letters[topics.corrections]:
            fates.update(_replay_to(cluster, admin, letters[topics.corrections], Fields(), include_unsure))

        ends = {TopicPartition(topics.dead, number): OffsetAndMetadata(span.stop) for number, span in offsets.items()}
        bookmark.assign(list(ends))
        bookmark.commit(ends)
    return fates


def _replay_to(
    cluster: Cluster, admin: KafkaAdminClient, letters: list[Letter], fields: Fields, include_unsure: bool
) -> list[Fate]:
    """For letters that all came from one topic."""
    topic = letters[0].topic
    offsets = offsets_of(admin, topic)
    _find_originals(cluster, letters, offsets)
    letters.sort(key=lambda letter: (letter.record.timestamp, letter.offset), reverse=True)
    subjects = [letter.incident_id(fields) or letter.content.key or UNKNOWN for letter in letters]
    # Letters with no id are all replayed in their order, so they do not hold each other back.
    no_id = {
        (letter.partition, letter.offset)
        for letter, subject in zip(letters, subjects, strict=True)
        if letter.original and subject == UNKNOWN
    }
    source = SourceHistory(read_records(cluster, topic, offsets), offsets, set(subjects), fields, ignored=no_id)
    labelled = _labelled_history(cluster, admin, set(subjects)) if topic == cluster.topics.incidents else None

    fates: list[Fate] = []
    outgoing: list[Outgoing] = []
    handled: set[Subject | tuple[int, int]] = set()
    for letter, subject in zip(letters, subjects, strict=True):
        found = standing(letter, subject, source, labelled)
        identity = subject or (letter.partition, letter.offset)  # A crash may have left two letters of one record.
        if found is Standing.REPLACED or identity in handled:
            fates.append(Fate.REPLACED)
            continue
        handled.add(identity)
        if letter.is_cut or (letter.content.key is None and letter.content.value is None):
            fates.append(Fate.INCOMPLETE)
        elif found is Standing.UNSURE and not include_unsure:
            fates.append(Fate.UNSURE)
        else:
            fates.append(Fate.SENT)
            origin = origin_header(dict(letter.record.headers), letter.record.timestamp)
            outgoing.append(_again(letter.content, letter.partition if letter.partition in offsets else None, origin))
    outgoing.reverse()
    _send_behind_no_update(cluster, admin, topic, outgoing, offsets, fields)
    return fates


def _find_originals(cluster: Cluster, letters: Sequence[Letter], offsets: Mapping[int, range]) -> None:
    by_place: dict[tuple[int, int], list[Letter]] = {}
    spans: dict[int, range] = {}
    for letter in sorted(letters, key=lambda letter: letter.offset):
        if letter.offset in offsets.get(letter.partition, ()):
            by_place.setdefault((letter.partition, letter.offset), []).append(letter)
            first = spans[letter.partition].start if letter.partition in spans else letter.offset
            spans[letter.partition] = range(first, letter.offset + 1)
    for record in read_records(cluster, letters[0].topic, spans):
        for letter in by_place.get((record.partition, record.offset), ()):
            if letter.was_made_from(record):
                letter.original = record


def _labelled_history(cluster: Cluster, admin: KafkaAdminClient, subjects: set[Subject]) -> LabelledHistory | None:
    """None for a user who may not read that topic."""
    topic = cluster.topics.labelled
    with suppress(UnreadableTopicError):
        if topic in admin.list_topics():
            offsets = offsets_of(admin, topic)
            return LabelledHistory(read_records(cluster, topic, offsets), offsets, subjects)
    return None


def _again(record: Record, partition: int | None, *added: tuple[str, bytes]) -> Outgoing:
    headers = [(name, value or b"") for name, value in record.headers if not name.startswith("risktag.")]
    return Outgoing(record.key, record.value, [*headers, *added, (REPLAYED_HEADER, b"")], partition)


def _send_behind_no_update(
    cluster: Cluster,
    admin: KafkaAdminClient,
    topic: str,
    outgoing: list[Outgoing],
    checked: Mapping[int, range],
    fields: Fields,
) -> None:
    """The feed may have sent an update since the `checked` offsets. If a replay lands behind it, it is sent again."""
    while outgoing:
        send_all(cluster, topic, outgoing)
        now = offsets_of(admin, topic)
        since = {number: range(checked.get(number, range(0)).stop, span.stop) for number, span in now.items()}
        ids = {incident_id for each in outgoing if (incident_id := read_id(each.key, each.value, fields))}
        overtaken = _overtaken(read_records(cluster, topic, since), ids, fields)
        outgoing = [_again(record, record.partition) for record in overtaken]
        checked = now


def _overtaken(records: Iterable[Record], ids: set[str], fields: Fields) -> list[Record]:
    """The feed's last record for each of these ids, unless it clearly follows the replayed one."""
    from_feed: dict[str, Record] = {}
    replayed: dict[str, Record] = {}
    for record in records:
        if (incident_id := read_id(record.key, record.value, fields)) and incident_id in ids:
            latest = from_feed if header_text(record, REPLAYED_HEADER) is None else replayed
            if incident_id not in latest or follows(record, latest[incident_id]):
                latest[incident_id] = record
    return [
        record
        for incident_id, record in from_feed.items()
        if (ours := replayed.get(incident_id)) and (ours.partition != record.partition or ours.offset > record.offset)
    ]
