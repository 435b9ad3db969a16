"""Reads an incident's text back from the record that its result came from, since risktag keeps no copy."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress
from time import monotonic

from aiokafka import TopicPartition

from risktag.fields import Fields, Incident
from risktag.llm.labelling import as_sent
from risktag.messages import text_hash
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.consumer import BATCH_RECORDS, METADATA_SECONDS, new_consumer
from stream_app.kafka.envelopes import BadRecordError, read_incident
from stream_app.kafka.fetching import poll
from stream_app.kafka.records import Record
from stream_app.opinions.backlog import Case

KAFKA_ANSWER_SECONDS = 30
FETCH_WAIT_MS = 50  # A fetch from the next partition queues behind one that waits for records.
MAX_RECORDS_TO_PASS = 4 * BATCH_RECORDS  # Over a longer gap it is quicker to seek, which discards what was fetched.


class Texts:
    def __init__(self, cluster: Cluster, fields: Fields) -> None:
        self._topic, self._fields = cluster.topics.incidents, fields
        self._consumer = new_consumer(
            cluster, fetch_max_wait_ms=FETCH_WAIT_MS, metadata_max_age_ms=METADATA_SECONDS * 1000
        )

    async def start(self) -> None:
        await self._consumer.start()

    async def of(self, cases: Sequence[Case]) -> dict[Case, str]:
        """Each text as it is to be sent. A case whose text is no longer on Kafka is left out."""
        wanted: dict[int, dict[int, list[Case]]] = defaultdict(lambda: defaultdict(list))
        for case in cases:
            source = case.result["source"]
            if source["topic"] == self._topic:
                wanted[source["partition"]][source["offset"]].append(case)
        texts = {}
        for partition, by_offset in wanted.items():
            async for record in self._records_at(TopicPartition(self._topic, partition), by_offset):
                text = self._text_in(record)
                for case in by_offset[record.offset]:
                    # The topic may have been created again, with another record at this offset.
                    if text is not None and text_hash(text) == case.result["text_hash"]:
                        texts[case] = as_sent(text)
        return texts

    async def _records_at(self, partition: TopicPartition, offsets: Collection[int]) -> AsyncIterator[Record]:
        consumer = self._consumer
        consumer.assign([partition])
        if partition.partition not in (consumer.partitions_for_topic(self._topic) or ()):
            cluster = await consumer._client.fetch_all_metadata()
            if partition.partition not in (cluster.partitions_for_topic(self._topic) or ()):
                return
        end = (await consumer.end_offsets([partition]))[partition]
        position = None
        for offset in sorted(offset for offset in offsets if offset < end):
            if position is None or offset - position > MAX_RECORDS_TO_PASS:
                consumer.seek(partition, offset)  # If it has expired, the consumer goes to the first that has not.
                position = offset
            deadline = monotonic() + KAFKA_ANSWER_SECONDS
            while position <= offset:
                if monotonic() > deadline:
                    raise TimeoutError
                for record in (await poll(consumer)).get(partition, ()):
                    if record.offset in offsets:
                        yield record
                position = await consumer.position(partition)
        consumer.pause(partition)

    def _text_in(self, record: Record) -> str | None:
        with suppress(BadRecordError):
            incident = read_incident(record.key, record.value, self._fields)
            if isinstance(incident, Incident):
                return incident.text
        return None
