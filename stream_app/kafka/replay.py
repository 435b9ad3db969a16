"""Sends dead letters back to where they came from, each one once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from stream_app.kafka.admin import connect, partitions_of, require_topics
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.sending import Outgoing, send_all

SENT = "sent again"
REPLACED = "left out because a later record has the same key"
INCOMPLETE = "left out because they are empty, or were cut and the original is gone"
FOREIGN = "left out because they came from no input topic"


def replay(cluster: Cluster) -> Counter[str]:
    """Takes the letters that came since the last replay, and returns how many met each fate."""
    inputs = cluster.topics.incidents, cluster.topics.corrections
    options = {"group_id": f"{cluster.group}.replay", "enable_auto_commit": False, "auto_offset_reset": "earliest"}
    fates: Counter[str] = Counter()
    with connect(cluster) as admin:
        require_topics(admin, cluster.topics.dead)
        with closing(
            KafkaConsumer(**cluster.kafka_python_options(), **options, isolation_level="read_committed")
        ) as consumer:
            ends = consumer.end_offsets(partitions_of(admin, cluster.topics.dead))
            letters: defaultdict[TopicPartition, dict[int, ConsumerRecord]] = defaultdict(dict)
            for partition, end in ends.items():
                for letter in _read(consumer, partition, None, end):
                    headers = dict(letter.headers)
                    if (topic := headers.get("risktag.topic", b"").decode()) not in inputs:
                        fates[FOREIGN] += 1
                        continue
                    source = TopicPartition(topic, int(headers["risktag.partition"]))
                    letters[source][int(headers["risktag.offset"])] = letter
            records = [record for source in letters for record in _current(consumer, source, letters[source], fates)]
            fates[SENT] = send_all(cluster, inputs, records)
            consumer.assign(list(ends))
            consumer.commit({partition: OffsetAndMetadata(end, "", -1) for partition, end in ends.items()})
    return fates


def _current(
    consumer: KafkaConsumer, source: TopicPartition, letters: dict[int, ConsumerRecord], fates: Counter[str]
) -> Iterator[Outgoing]:
    """Reads the source again: a letter may have been cut, and must not undo an update that came after it."""
    latest = {letter.key: offset for offset, letter in sorted(letters.items())}
    for record in _read(consumer, source, min(letters), consumer.end_offsets([source])[source]):
        if record.key in latest:
            latest[record.key] = max(latest[record.key], record.offset)
        if record.offset in letters:
            letters[record.offset] = record
    for offset, letter in sorted(letters.items()):
        if letter.key and latest.get(letter.key, offset) > offset:
            fates[REPLACED] += 1
        elif "risktag.cut_from" in dict(letter.headers) or (letter.key, letter.value) == (None, None):
            fates[INCOMPLETE] += 1
        else:
            headers = [(name, value or b"") for name, value in letter.headers if not name.startswith("risktag.")]
            yield Outgoing(source.topic, letter.key, letter.value, headers, source.partition)


def _read(consumer: KafkaConsumer, partition: TopicPartition, start: int | None, end: int) -> Iterator[ConsumerRecord]:
    """With no start, from where the last replay stopped."""
    consumer.assign([partition])
    if start is not None:
        consumer.seek(partition, start)
    while consumer.position(partition) < end:
        yield from (record for record in consumer.poll(500).get(partition, []) if record.offset < end)
