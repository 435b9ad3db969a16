"""Reads Kafka one batch at a time, and commits only what has been acked."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.client import AIOKafkaClient
from aiokafka.errors import CommitFailedError, KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError

from stream_app.kafka import groups, metadata
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.fetching import poll
from stream_app.kafka.notes import Notes, merge_notes, read_notes
from stream_app.kafka.records import Record

BATCH_RECORDS = 500
FETCH_BYTES = 8_000_000  # From each broker, however many partitions it has.
COMMIT_SECONDS = 1
COMMIT_TIMEOUT_SECONDS = 10  # aiokafka would try for ever to commit to a partition that was deleted.
METADATA_SECONDS = 5  # How soon a new partition is noticed.

log = logging.getLogger(__name__)


def new_consumer(cluster: Cluster, *topics: str, **options: object) -> AIOKafkaConsumer:
    defaults = {
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "isolation_level": "read_committed",
        "max_poll_records": BATCH_RECORDS,
        "fetch_max_bytes": FETCH_BYTES,
    }
    return AIOKafkaConsumer(*topics, **cluster.aiokafka_options() | defaults | options)


async def stop(consumer: AIOKafkaConsumer) -> None:
    with suppress(asyncio.CancelledError):  # aiokafka raises one of its own if a fetch has just failed.
        await consumer.stop()


@dataclass
class Batch:
    records: dict[TopicPartition, list[Record]]
    owned_until: float  # By `monotonic`. After this, another worker may have published newer results.
    acked: asyncio.Event = field(default_factory=asyncio.Event)

    def of(self, topic: str) -> list[Record]:
        return [record for partition, records in self.records.items() if partition.topic == topic for record in records]

    def ack(self) -> None:
        self.acked.set()


class Feed(ConsumerRebalanceListener):  # type: ignore[misc]
    """With one batch in flight, the offset to commit is the last acked one plus one, whatever gaps the topic has."""

    def __init__(
        self,
        cluster: Cluster,
        session_timeout: int,
        with_redis: bool,
        keep: Sequence[str],
        on_lost: Callable[[str, int], None],
    ) -> None:
        """`on_lost` is told the topic and the number of records that were deleted before they were read."""
        self._consumer = new_consumer(
            cluster,
            group_id=cluster.group,
            client_id=groups.client_id(cluster, with_redis),
            auto_offset_reset="none",  # So that a jump over lost records is ours to make, and to report.
            metadata_max_age_ms=METADATA_SECONDS * 1000,
            session_timeout_ms=session_timeout * 1000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=session_timeout * 2000,  # A worker that is stuck gives up its partitions.
        )
        self._client = AIOKafkaClient(**cluster.aiokafka_options())  # Its requests do not queue behind a fetch.
        self._cluster, self._session_timeout, self._with_redis = cluster, session_timeout, with_redis
        self._keep, self._on_lost = keep, on_lost
        self._turn = asyncio.Lock()  # Held while a batch is in flight, so that rebalances and shutdown wait for it.
        self._offsets: dict[TopicPartition, int] = {}  # Past the last acked record of each partition.
        self._confirmed_at = float("-inf")  # When the broker last showed that these partitions are ours.
        self._topics: list[str] = []
        self._running: asyncio.Task[object] | None = None
        self._assigned = asyncio.Event()
        self.admitted = asyncio.Event()  # Set once the other workers are known not to clash with this one.
        self.notes: dict[str, Notes] = {}  # By topic.
        self.in_flight: Batch | None = None
        self.reading = False  # The worker has its partitions, and knows where to start in each.

    async def run(self, topics: Iterable[str], hand_over: Callable[[Batch], Awaitable[None]]) -> None:
        self._running = asyncio.current_task()
        self._topics = list(topics)
        await self._client.bootstrap()
        self._consumer.subscribe(self._topics, listener=self)
        await self._consumer.start()
        await asyncio.gather(self._read(hand_over), self._commit_regularly())

    async def drain(self) -> None:
        """Finish the batch in flight, commit, and leave the group."""
        async with self._turn:
            if self._running:
                self._running.cancel()
            await self._commit()
        await stop(self._consumer)

    async def leave(self) -> None:
        """Commit what was acked and leave the group, giving up the batch in flight."""
        await self._commit()
        await stop(self._consumer)

    async def refresh_metadata(self) -> None:
        await self._consumer._client.force_metadata_update()

    def partition_count(self, topic: str) -> int:
        return len(self._consumer.partitions_for_topic(topic) or ())

    async def lag(self) -> dict[TopicPartition, int]:
        """Records not yet acked in each of our partitions. It asks the broker, since a stuck worker fetches none."""
        ends = await self._consumer.end_offsets(self._consumer.assignment())
        lag = {}
        for partition in ends.keys() & self._consumer.assignment() if self.reading else ():
            unacked = self.in_flight.records.get(partition) if self.in_flight else None
            position = unacked[0].offset if unacked else await self._consumer.position(partition)
            lag[partition] = max(0, ends[partition] - position)
        return lag

    async def check_topic_ids(self) -> None:
        """Starts again on a topic that was deleted and created anew."""
        for topic, topic_id in (await metadata.topic_ids(self._client, list(self.notes))).items():
            if topic_id != self.notes[topic].topic_id:
                self.reading = False

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        async with self._turn:
            self._assigned.clear()
            self.reading = False
            try:
                await self._commit()
            finally:
                self._offsets.clear()
                self._confirmed_at = float("-inf")

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._assigned.set()

    async def _read(self, hand_over: Callable[[Batch], Awaitable[None]]) -> None:
        while True:
            if self._assigned.is_set() and not self.reading:
                await self._start_reading()
            records = await self._poll()
            async with self._turn:
                starts = {partition: batch[0].offset for partition, batch in records.items()}
                if records and self.reading and await self._still_owns(starts):
                    self.in_flight = Batch(records, self._confirmed_at + self._session_timeout)
                    await hand_over(self.in_flight)
                    await self.in_flight.acked.wait()
                    self.in_flight = None
                    self._offsets |= {partition: batch[-1].offset + 1 for partition, batch in records.items()}

    async def _poll(self) -> dict[TopicPartition, list[Record]]:
        """Only a poll reports errors of the group, such as a refusal, so one is made even with nothing to read."""
        try:
            records = await poll(self._consumer)
        except NoOffsetForPartitionError:
            return {}  # `_start_reading` gives it one.
        except OffsetOutOfRangeError as error:
            async with self._turn:
                if self.reading:
                    await self._skip_lost(error.args[0])
            return {}
        if self.reading:
            for partition, batch in records.items():
                topic_id = self.notes[partition.topic].topic_id
                for record in batch:
                    record.topic_id = topic_id
        return records

    async def _start_reading(self) -> None:
        """Checks the other workers, and goes to the committed offset of each partition if it is of this topic."""
        async with self._turn:
            if not self._assigned.is_set():
                return
            try:
                if not self.admitted.is_set():  # Only after joining, which drops members that have died.
                    groups.check_members(await metadata.group_members(self._client), self._cluster, self._with_redis)
                    self.admitted.set()
                await self._commit()
                await self._seek_committed()
            except KafkaError as error:
                if not error.retriable:
                    raise
                await self._client.force_metadata_update()
                return
            self.reading = True
            await self._commit()  # So that a loss is noticed even in a partition that has had no record yet.
        log.info("Reading %d partitions.", len(self._offsets))

    async def _seek_committed(self) -> None:
        assigned = self._consumer.assignment()
        ids = await metadata.topic_ids(self._client, self._topics)
        committed = await self._consumer._coordinator.fetch_committed_offsets(assigned)  # `committed` omits notes.
        offsets: dict[TopicPartition, int] = {}
        notes = {}
        for topic in self._topics:
            found = {each: read_notes(commit.metadata) for each, commit in committed.items() if each.topic == topic}
            topic_id = ids.get(topic, "")
            outdated = {each for each, old in found.items() if old and topic_id and old.topic_id not in ("", topic_id)}
            if outdated:
                log.warning('The topic "%s" was deleted and created again. Reading it from the start.', topic)
            offsets |= {each: committed[each].offset for each in found.keys() - outdated if committed[each].offset >= 0}
            notes[topic] = merge_notes(topic_id, [self.notes.get(topic), *found.values()])
            notes[topic].partition_counts.add(self.partition_count(topic))
        notes[self._cluster.topic].set_keep(self._keep)
        if unread := assigned - offsets.keys():
            offsets |= await self._consumer.beginning_offsets(unread)
        for partition, offset in offsets.items():
            self._consumer.seek(partition, offset)
        self._offsets, self.notes = offsets, notes

    async def _skip_lost(self, wanted: dict[TopicPartition, int]) -> None:
        """Goes to the first record that the broker has, where it no longer has the offset that we want."""
        for partition, first in (await self._consumer.beginning_offsets(list(wanted))).items():
            place = f'partition {partition.partition} of "{partition.topic}"'
            if (lost := first - wanted[partition]) > 0:
                log.error("%d records in %s expired before they were read. Send them again.", lost, place)
                self._on_lost(partition.topic, lost)
            else:
                log.warning("The end of %s is now before our offset. Reading it from the start.", place)
            self._consumer.seek(partition, first)
            self._offsets[partition] = first

    async def _still_owns(self, starts: dict[TopicPartition, int]) -> bool:
        """A worker that was frozen or cut off may have been replaced. The broker refuses its commit if so."""
        if monotonic() - self._confirmed_at < 2 * COMMIT_SECONDS:
            return True
        self._offsets |= starts
        if await self._commit():
            return True
        for partition, offset in starts.items():
            self._consumer.seek(partition, offset)
        return False

    async def _commit_regularly(self) -> None:
        """Even with nothing new, so that the next record of a quiet feed need not wait for `_still_owns`."""
        while True:
            await asyncio.sleep(COMMIT_SECONDS)
            await self._commit()

    async def _commit(self) -> bool:
        started = monotonic()
        notes = {topic: each.model_dump_json() for topic, each in self.notes.items()}
        offsets = {
            partition: (offset, notes[partition.topic])
            for partition, offset in self._offsets.items()
            if partition.partition < self.partition_count(partition.topic)
        }
        if offsets:
            with suppress(CommitFailedError, TimeoutError):  # As in a rebalance: at worst, records are done again.
                async with asyncio.timeout(COMMIT_TIMEOUT_SECONDS):
                    await self._consumer.commit(offsets)
                self._confirmed_at = started
                return True
        return False
