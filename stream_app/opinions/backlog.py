"""The results that await an opinion. They are not stored: they are the labelled topic, from a committed offset on."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from time import time

from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from xxhash import xxh3_64_intdigest

from risktag.corrections import Json
from risktag.llm.opinion import is_doubtful
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.consumer import COMMIT_TIMEOUT_SECONDS, METADATA_SECONDS, new_consumer, stop
from stream_app.kafka.fetching import poll
from stream_app.kafka.records import Record
from stream_app.state.incident_state import IncidentState
from stream_app.tools.results import read_result
from stream_app.worker.output import RESULT_HEADER, trace_headers

MAX_OPEN_CASES = 1_000  # Reading pauses here, so that memory does not grow with the backlog.
CASE_FIELDS = ("id", "text_hash", "source", "decided_by", "path", "opinion")


@dataclass(eq=False)
class Case:
    """A published result that is doubtful, or that has an opinion which Redis is yet to confirm."""

    message: Record  # Without its value.
    result: Json  # Only CASE_FIELDS, since kept fields can be large.
    digest: int  # Of the whole result.
    text: str | None = None  # Set when the case is handed to the agent.

    @property
    def id(self) -> str:
        return str(self.result["id"])

    @property
    def age_seconds(self) -> float:
        return time() - self.message.timestamp / 1000

    def is_stored_in(self, state: IncidentState) -> bool:
        return state.correction is None and xxh3_64_intdigest(state.result or b"") == self.digest


class Backlog(ConsumerRebalanceListener):  # type: ignore[misc]
    """Cases close in any order, so that a slow one holds up no other. The commit never passes an open one."""

    def __init__(self, cluster: Cluster, session_timeout: int, below: float) -> None:
        self._topic, self._below = cluster.topics.labelled, below
        self._consumer = new_consumer(
            cluster,
            group_id=cluster.opinions_group,
            metadata_max_age_ms=METADATA_SECONDS * 1000,
            session_timeout_ms=session_timeout * 1000,
            heartbeat_interval_ms=1000,
        )
        self._read_to: dict[TopicPartition, int] = {}
        self.open_cases: set[Case] = set()

    async def start(self) -> None:
        self._consumer.subscribe([self._topic], listener=self)
        await self._consumer.start()

    async def leave(self) -> None:
        await self.commit()
        await stop(self._consumer)

    async def read(self) -> None:
        """Opens a case for each new message that needs one. It waits a second at most."""
        if len(self.open_cases) >= MAX_OPEN_CASES:
            self._consumer.pause(*self._consumer.assignment())
        else:
            self._consumer.resume(*self._consumer.assignment())
        latest: dict[bytes | None, Record] = {}
        for partition, messages in (await poll(self._consumer)).items():
            latest |= {message.key: message for message in messages}
            self._read_to[partition] = messages[-1].offset + 1
        self.open_cases -= {case for case in self.open_cases if case.text is None and case.message.key in latest}
        self.open_cases.update(filter(None, map(self._case_of, latest.values())))

    def close(self, case: Case) -> None:
        self.open_cases.discard(case)

    async def commit(self) -> None:
        offsets = dict(self._read_to)
        for case in self.open_cases:
            partition = TopicPartition(self._topic, case.message.partition)
            offsets[partition] = min(offsets[partition], case.message.offset)
        if offsets:
            with suppress(CommitFailedError, IllegalStateError, TimeoutError):  # At worst, messages are read again.
                await asyncio.wait_for(self._consumer.commit(offsets), COMMIT_TIMEOUT_SECONDS)

    async def count_unread(self) -> int | None:
        """The messages that have yet to be looked at. None during a rebalance."""
        if not (partitions := self._consumer.assignment()):
            return 0
        ends = await self._consumer.end_offsets(partitions)
        with suppress(IllegalStateError):
            return sum([max(0, end - await self._consumer.position(partition)) for partition, end in ends.items()])
        return None

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        try:
            await self.commit()
        finally:
            self._read_to.clear()
            self.open_cases.clear()

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        """Reading goes on from the committed offsets."""

    def _case_of(self, message: Record) -> Case | None:
        result = read_result(message)
        if result is None or not result.keys() >= {"source", "text_hash"}:
            return None
        if result["decided_by"] != "llm" and not is_doubtful(result, self._below):
            return None
        return Case(
            replace(message, value=None, headers=trace_headers(message.headers)),
            {name: result[name] for name in CASE_FIELDS if name in result},
            xxh3_64_intdigest(message.header(RESULT_HEADER) or message.value or b""),
        )
