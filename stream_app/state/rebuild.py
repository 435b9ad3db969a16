"""Fills an empty Redis from the corrections and labelled topics."""

import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress

from risktag.errors import RisktagError
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.consumer import new_consumer, stop
from stream_app.kafka.envelopes import Record
from stream_app.state.incident_state import Entry
from stream_app.state.store import Store
from stream_app.worker.changes import Changes

log = logging.getLogger(__name__)


async def rebuild(store: Store, epoch: bytes, cluster: Cluster, on_progress: Callable[[], None]) -> None:
    """Gives up quietly if Redis is emptied again meanwhile. A batch that is in flight elsewhere will be redone."""
    log.info("Rebuilding Redis from Kafka.")
    for topic, restore in (
        (cluster.topics.corrections, _restore_corrections),
        (cluster.topics.labelled, _restore_results),
    ):
        async with aclosing(_read_to_end(cluster, topic)) as batches:
            async for records in batches:
                if await store.write(epoch, await restore(store, records)) is None:
                    return
                on_progress()
    if await store.finish_epoch(epoch):
        log.info("Redis is rebuilt.")


async def _restore_corrections(store: Store, records: list[Record]) -> dict[str, Entry]:
    changes = Changes()
    changes.add_corrections(records)
    entries = (await store.read({amendment.id for amendment in changes.amendments})).entries
    for amendment in changes.amendments:
        entries[amendment.id].amend(amendment)
    return entries


async def _restore_results(store: Store, records: list[Record]) -> dict[str, Entry]:
    keyed = [(record.key.decode(errors="replace"), record) for record in records if record.key]
    entries = (await store.read({incident_id for incident_id, _ in keyed})).entries
    for incident_id, record in keyed:
        with suppress(ValueError, LookupError, TypeError):  # Not a result: someone else wrote to the topic.
            entries[incident_id].restore(record)
    return entries


async def _read_to_end(cluster: Cluster, topic: str) -> AsyncGenerator[list[Record], None]:
    consumer = new_consumer(cluster, topic)  # With no group, it takes every partition.
    try:
        await consumer.start()
        if not (ends := await consumer.end_offsets(consumer.assignment())):
            raise RisktagError(f'Redis cannot be rebuilt, because the topic "{topic}" is gone.')
        while unread := [partition for partition, end in ends.items() if await consumer.position(partition) < end]:
            fetched = await consumer.getmany(*unread, timeout_ms=500)
            yield [record for records in fetched.values() for record in records]
    finally:
        await stop(consumer)
