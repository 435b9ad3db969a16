"""Reads Kafka one batch at a time, and commits only what has been acked."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError

from stream_app.kafka.cluster import Cluster
from stream_app.kafka.envelopes import Record

BATCH_RECORDS = 500
FETCH_BYTES = 8_000_000  # Bounds memory, however many partitions there are.
COMMIT_SECONDS = 1

log = logging.getLogger(__name__)


def new_consumer(cluster: Cluster, *topics: str, **options: object) -> AIOKafkaConsumer:
    return AIOKafkaConsumer(
        *topics,
        **cluster.aiokafka_options(),
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        max_poll_records=BATCH_RECORDS,
        fetch_max_bytes=FETCH_BYTES,
        **options,
    )


async def stop(consumer: AIOKafkaConsumer) -> None:
    with suppress(asyncio.CancelledError):  # aiokafka lets out its own, if a fetch has just failed.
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

    def __init__(self, cluster: Cluster, session_timeout: int) -> None:
        self._consumer = new_consumer(
            cluster,
            group_id=cluster.group,
            session_timeout_ms=session_timeout * 1000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=session_timeout * 2000,  # A worker that is stuck gives up its partitions.
        )
        self._session_timeout = session_timeout
        self._turn = asyncio.Lock()  # Held while a batch is in flight, so that rebalances and shutdown wait for it.
        self._offsets: dict[TopicPartition, int] = {}  # Past the last acked record of each partition.
        self._confirmed_at = float("-inf")  # When the broker last showed that these partitions are ours.
        self._running: asyncio.Task[object] | None = None
        self.in_flight: Batch | None = None
        self.joined = False

    async def run(self, topics: Iterable[str], hand_over: Callable[[Batch], Awaitable[None]]) -> None:
        self._running = asyncio.current_task()
        self._consumer.subscribe(list(topics), listener=self)
        await self._consumer.start()
        await asyncio.gather(self._read(hand_over), self._commit_regularly())

    async def drain(self) -> None:
        """Finish the batch in flight, commit, and leave the group."""
        async with self._turn:
            if self._running:
                self._running.cancel()
            await self._commit()
        await stop(self._consumer)

    async def lag(self) -> dict[TopicPartition, int]:
        """Records not yet acked in each of our partitions. It asks the broker, since a stuck worker fetches none."""
        ends = await self._consumer.end_offsets(self._consumer.assignment())
        lag = {}
        for partition in ends.keys() & self._consumer.assignment():
            unacked = self.in_flight.records.get(partition) if self.in_flight else None
            position = unacked[0].offset if unacked else await self._consumer.position(partition)
            lag[partition] = max(0, ends[partition] - position)
        return lag

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        async with self._turn:
            self.joined = False
            try:
                await self._commit()
            finally:
                self._offsets.clear()
                self._confirmed_at = float("-inf")

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self.joined = True
        log.info("Reading %d partitions.", len(assigned))

    async def _read(self, hand_over: Callable[[Batch], Awaitable[None]]) -> None:
        while True:
            # Only `getmany` reports errors of the group, such as a refusal, so it must not wait for ever.
            if not (records := await self._consumer.getmany(timeout_ms=1000)):
                continue
            async with self._turn:
                if await self._still_owns({partition: batch[0].offset for partition, batch in records.items()}):
                    self.in_flight = Batch(records, self._confirmed_at + self._session_timeout)
                    await hand_over(self.in_flight)
                    await self.in_flight.acked.wait()
                    self.in_flight = None
                    self._offsets |= {partition: batch[-1].offset + 1 for partition, batch in records.items()}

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
        offsets, started = dict(self._offsets), monotonic()
        if offsets:
            with suppress(CommitFailedError):  # The group is rebalancing: at worst, records are processed again.
                await self._consumer.commit(offsets)
                self._confirmed_at = started
                return True
        return False
