"""Makes the last message for each incident right, when its updates and corrections reach different workers.

A worker reads an entry, publishes what follows from it, and only then writes it back, if nobody else has. A worker
that loses that race may have published over the winner, so it reads and publishes again. Whoever writes last has
therefore published last. A worker that dies on the way has not acked, and its successor publishes again.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from aiokafka.errors import KafkaError
from redis import exceptions

from risktag.errors import RisktagError
from risktag.taxonomy import Taxonomy
from stream_app.kafka.cluster import Cluster
from stream_app.monitoring.health import Health
from stream_app.state.incident_state import Entry
from stream_app.state.rebuild import rebuild
from stream_app.state.store import Store
from stream_app.worker.changes import Amendment, Update
from stream_app.worker.output import Message, Output

RETRY_SECONDS = 0.5
CHECK_SECONDS = 2
OUTAGES = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError, exceptions.OutOfMemoryError)

log = logging.getLogger(__name__)


class State:
    def __init__(self, store: Store, cluster: Cluster, health: Health, distrust: bool) -> None:
        """`distrust` has the store rebuilt whatever it holds."""
        self._store, self._cluster, self._health = store, cluster, health
        self._distrust = distrust
        self._prepared = asyncio.Event()
        health.report("redis", "Redis has not been checked yet.", quietly=True)

    async def watch(self) -> None:
        """Notices an emptied Redis even when no records come."""
        while True:
            with self._through_outages():
                await self._store.check_eviction()
                if self._distrust:
                    await self._store.end_epoch()
                self._prepared.set()
                break
            await asyncio.sleep(RETRY_SECONDS)
        while True:
            await self._read(())
            await asyncio.sleep(CHECK_SECONDS)

    async def settle(
        self,
        changes: Sequence[Update | Amendment],
        taxonomy: Taxonomy,
        output: Output,
        publish: Callable[[list[Message]], Awaitable[None]],
    ) -> None:
        await self._prepared.wait()
        while changes:
            epoch, entries = await self._read({change.id for change in changes})
            messages = [entries[change.id].apply(change, taxonomy, output) for change in changes]
            await publish([message for message in messages if message])
            conflicts = None
            with self._through_outages():
                conflicts = await self._store.write(epoch, entries)
            if conflicts is not None:
                changes = [change for change in changes if change.id in conflicts]

    async def _read(self, ids: Collection[str]) -> tuple[bytes, dict[str, Entry]]:
        """Waits for as long as Redis is down or incomplete: without it, a result might overwrite a correction."""
        while True:
            with self._through_outages():
                epoch, rebuilding, entries = await self._store.read(ids)
                if epoch and not rebuilding:
                    self._health.report("redis", None)
                    return epoch, entries
                self._health.report("redis", "Redis is being rebuilt from Kafka.", quietly=True)
                if rebuilding:
                    self._health.progress()
                elif epoch := await self._store.begin_epoch():
                    await rebuild(self._store, epoch, self._cluster, self._health.progress)
                    continue
            await asyncio.sleep(RETRY_SECONDS)

    @contextmanager
    def _through_outages(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.AuthenticationError, exceptions.AuthorizationError):
            raise RisktagError("Redis refused the user or password in --redis.") from None
        except OUTAGES as error:
            self._health.report("redis", f"Waiting for Redis ({type(error).__name__}).")
        except exceptions.RedisError as error:
            raise RisktagError(f"Redis refused a command: {error}") from None
        except KafkaError as error:
            if not error.retriable:
                raise
            self._health.report("redis", "Waiting for Kafka, to rebuild Redis.")
