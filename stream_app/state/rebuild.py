"""Fills an empty Redis from the labelled and corrections topics.

Results come first, because each one says which correction it is under, and what that meant when it came. The
corrections topic may since have lost a withdrawal to compaction, or have had a correction replaced by a dead letter.
"""

import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import TypeVar

from risktag.errors import RisktagError
from risktag.taxonomy import Taxonomy
from stream_app.kafka import metadata
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.consumer import new_consumer, stop
from stream_app.kafka.fetching import poll
from stream_app.kafka.records import Record
from stream_app.state.incident_state import IncidentState
from stream_app.state.store import Store
from stream_app.worker.outcomes import CorrectionUpdate, Outcomes

Item = TypeVar("Item")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rebuild:
    store: Store
    generation: bytes
    taxonomy: Taxonomy

    async def run(self, cluster: Cluster, on_progress: Callable[[], None]) -> None:
        """Gives up quietly if Redis is emptied again meanwhile. A batch that is in flight elsewhere will be redone."""
        log.info("Rebuilding Redis from Kafka.")
        steps = {cluster.topics.labelled: self.restore_results, cluster.topics.corrections: self.restore_corrections}
        for topic, restore in steps.items():
            async with aclosing(_read_to_end(cluster, topic)) as batches:
                async for records in batches:
                    if not await restore(records):
                        return
                    on_progress()
        if await self.store.finish_generation(self.generation):
            log.info("Redis is rebuilt.")

    async def restore_results(self, records: list[Record]) -> bool:
        def restore(state: IncidentState, record: Record) -> None:
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # Someone else wrote to the topic.
                state.restore_result(record)

        keyed = [(record.key.decode(errors="replace"), record) for record in records if record.key]
        return await self._change_states(keyed, restore)

    async def restore_corrections(self, records: list[Record]) -> bool:
        outcomes = Outcomes()
        outcomes.add_corrections(records)
        held = await self.store.read_held([update.id for update in outcomes.corrections])

        def restore(state: IncidentState, update: CorrectionUpdate) -> None:
            state.restore_correction(update, self.taxonomy, held[update.id])

        return await self._change_states([(update.id, update) for update in outcomes.corrections], restore)

    async def _change_states(
        self, items: Sequence[tuple[str, Item]], change: Callable[[IncidentState, Item], None]
    ) -> bool:
        """False if the generation is over. It writes even with no items, which renews the rebuild's lease."""
        while True:
            states = (await self.store.read({incident_id for incident_id, _ in items})).states
            for incident_id, item in items:
                if incident_id in states:
                    change(states[incident_id], item)
            if await self.store.write(self.generation, states) is None:
                return False
            if not (items := [(incident_id, item) for incident_id, item in items if incident_id not in states]):
                return True


async def _read_to_end(cluster: Cluster, topic: str) -> AsyncGenerator[list[Record], None]:
    consumer = new_consumer(cluster, topic)  # With no group, it takes every partition.
    try:
        await consumer.start()
        topic_id = (await metadata.topic_ids(consumer._client, [topic])).get(topic, "")
        if not (ends := await consumer.end_offsets(consumer.assignment())):
            raise RisktagError(f'Redis cannot be rebuilt, because the topic "{topic}" is gone.')
        while unread := [partition for partition, end in ends.items() if await consumer.position(partition) < end]:
            records = [record for fetched in (await poll(consumer, *unread)).values() for record in fetched]
            for record in records:
                record.topic_id = topic_id
            yield records
    finally:
        await stop(consumer)
