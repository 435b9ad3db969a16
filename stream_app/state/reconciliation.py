"""Makes the last message for each incident right, when its updates and corrections reach different workers.

A worker reads an incident's state, publishes what follows from it, and only then writes it back, if nobody else has. A
worker that loses that race may have published over the winner, so it reads and publishes again. Whoever writes last has
therefore published last. A worker that dies on the way has not acked, and its successor publishes again.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager

from aiokafka.errors import KafkaError
from redis.exceptions import RedisError

from risktag.taxonomy import Taxonomy
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.envelopes import BadRecordError
from stream_app.monitoring.health import Health
from stream_app.state.incident_state import IncidentState
from stream_app.state.rebuild import Rebuild
from stream_app.state.store import Store, explain, outage_of
from stream_app.worker.outcomes import Outcomes, Update
from stream_app.worker.output import TOO_LARGE_FOR_TOPIC, Message, Output

RETRY_SECONDS = 0.5

Publish = Callable[[list[Message]], Awaitable[list[Message]]]  # It returns the messages that are too large.


class Reconciler:
    taxonomy: Taxonomy  # That of the model in use, for a rebuild.

    def __init__(self, store: Store, cluster: Cluster, health: Health, distrust: bool) -> None:
        """`distrust` has the store rebuilt whatever it holds."""
        self._store, self._cluster, self._health = store, cluster, health
        self._distrust = distrust
        self._prepared = False
        self._preparing = asyncio.Lock()
        health.report("redis", "Redis has not been checked yet.", quietly=True)

    async def check_access(self) -> None:
        """Fails on a Redis that cannot be used, and changes nothing. One that is down is checked when it is back."""
        with self._through_outages():
            await self._store.check_eviction()
            await self._store.read(())

    async def check(self) -> None:
        """Returns once Redis is complete, having rebuilt it if need be."""
        await self._read(())

    async def read_all(self, ids: set[str]) -> AsyncIterator[dict[str, IncidentState]]:
        """The states of these ids, in as many parts as their size needs."""
        while ids:
            _, states = await self._read(ids)
            ids = ids - states.keys()
            yield states

    async def settle(self, outcomes: Outcomes, taxonomy: Taxonomy, output: Output, publish: Publish) -> None:
        """Publishes and stores the updates. Any that cannot be used are rejected in `outcomes`."""
        pending: list[Update] = [*outcomes.updates, *outcomes.corrections, *outcomes.opinions]
        while pending:
            generation, states = await self._read({update.id for update in pending})
            applied, messages, causes = [], [], []
            unread = [update for update in pending if update.id not in states]
            for update in pending:
                if update.id not in states:
                    continue
                try:
                    message = states[update.id].apply(update, taxonomy, output)
                except BadRecordError as error:
                    outcomes.reject(update, error)
                    continue
                applied.append(update)
                if message:
                    messages.append(message)
                    causes.append(update)
            if too_large := await publish(messages):
                # The states have these updates in them, so the others are done again without them.
                refused = [update for update, message in zip(causes, messages, strict=True) if message in too_large]
                for update in refused:
                    outcomes.reject(update, TOO_LARGE_FOR_TOPIC)
                applied = [update for update in applied if update not in refused]
            else:
                conflicts = await self._write(generation, states)
                applied = [update for update in applied if update.id in conflicts]
            pending = applied + unread

    async def _write(self, generation: bytes, states: dict[str, IncidentState]) -> Collection[str]:
        """The ids whose states were not stored."""
        conflicts = None
        with self._through_outages():
            conflicts = await self._store.write(generation, states)
        return states.keys() if conflicts is None else conflicts

    async def _read(self, ids: Collection[str]) -> tuple[bytes, dict[str, IncidentState]]:
        """Waits for as long as Redis is down or incomplete: without it, a result might overwrite a correction."""
        while True:
            with self._through_outages():
                await self._prepare()
                generation, rebuilding, states = await self._store.read(ids)
                if generation and not rebuilding:
                    self._health.report("redis", None)
                    return generation, states
                self._health.report("redis", "Redis is being rebuilt from Kafka.", quietly=True)
                if rebuilding:
                    self._health.progress()
                elif generation := await self._store.begin_generation():
                    await Rebuild(self._store, generation, self.taxonomy).run(self._cluster, self._health.progress)
                    continue
            await asyncio.sleep(RETRY_SECONDS)

    async def _prepare(self) -> None:
        async with self._preparing:
            if not self._prepared:
                await self._store.check_eviction()
                if self._distrust:
                    await self._store.end_generation()
                self._prepared = True

    @contextmanager
    def _through_outages(self) -> Iterator[None]:
        try:
            yield
        except RedisError as error:
            if not (outage := outage_of(error)):
                raise explain(error) from None
            self._health.report("redis", f"Waiting for Redis ({outage}).")
        except KafkaError as error:
            if not error.retriable:
                raise
            self._health.report("redis", "Waiting for Kafka, to rebuild Redis.")
