"""The Faust agent: label a batch, publish it, and only then ack it."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from aiokafka.errors import KafkaError
from faust import StreamT

from risktag.errors import RisktagError
from risktag.fields import Fields
from risktag.model import Model
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.consumer import Batch
from stream_app.kafka.delivery import alarm_at, deliver
from stream_app.monitoring.health import Health
from stream_app.monitoring.metrics import Metrics
from stream_app.state.reconciliation import State
from stream_app.worker.changes import Changes
from stream_app.worker.driver import App
from stream_app.worker.output import Message, Output, dead_letter

TICK_SECONDS = 0.2
GIVE_UP_TIMEOUTS = 4
LAG_SECONDS = 3
KAFKA_ANSWER_SECONDS = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    model: Path
    cluster: Cluster
    fields: Fields
    flat: bool
    redis: str | None
    session_timeout: int
    host: str
    port: int


def load_model(path: Path) -> Model:
    model = Model.load(path)
    model.label(["Warm up."])  # Compiling takes seconds, which a batch in flight does not have.
    return model


def needs_redis(topic: str) -> RisktagError:
    return RisktagError(f'"{topic}" holds corrections, which a worker without state would overwrite. Add --redis.')


class Worker:
    def __init__(self, settings: Settings, model: Model, state: State | None, health: Health, metrics: Metrics) -> None:
        self._settings, self._state, self._health, self._metrics = settings, state, health, metrics
        self._topics = settings.cluster.topics
        self._lag = 0
        self._use(model)
        self.app = App(settings.cluster, settings.session_timeout)
        self.app.agent(self.app.batches(self._topics.incidents, self._topics.corrections), name="label")(self._label)

    async def _label(self, batches: StreamT[Batch]) -> None:
        async for batch in batches:
            try:
                await self._process(batch)
            except BaseException as error:
                await self.app.crash(error)  # If it escaped, Faust's supervisor would restart the agent and go on.
                return
            batch.ack()  # Only now that the broker has every outcome.

    async def _process(self, batch: Batch) -> None:
        started, model, topics = monotonic(), self._model, self._topics
        output = Output(model.taxonomy.depth if self._settings.flat else None)
        changes = Changes()
        changes.add_incidents(batch.of(topics.incidents), model, self._settings.fields, output)
        changes.add_corrections(batch.of(topics.corrections))
        dead = [dead_letter(record, error) for record, error in changes.rejected]

        if self._state:
            # No deadline: even a worker that has been replaced must live to put its late messages right.
            await self._state.settle([*changes.updates, *changes.amendments], model.taxonomy, output, self._publish)
            await self._publish([], dead)
        elif changes.amendments:
            raise needs_redis(topics.corrections)
        else:
            with alarm_at(batch.owned_until):  # With no state, a late message could never be put right.
                await self._publish([update.message for update in changes.updates], dead)

        timestamps = (record.timestamp for records in batch.records.values() for record in records)
        self._metrics.record(changes, model, timestamps, monotonic() - started)
        self._health.progress()

    async def _publish(self, labelled: Sequence[Message], dead: Sequence[Message] = ()) -> None:
        await deliver(self.app.kafka_producer, {self._topics.labelled: labelled, self._topics.dead: dead})

    async def reload(self) -> None:
        """The batch in flight finishes with the model that it started with."""
        try:
            self._use(await asyncio.to_thread(load_model, self._settings.model))
        except (RisktagError, OSError) as error:
            self._metrics.load_failures.inc()
            log.error("Keeping model %s. %s", self._model.id, error)

    async def watch_progress(self) -> None:
        """The watchdog, since heartbeats go on while an agent hangs. Only Redis may be waited for without end."""
        feed, health = self.app.feed, self._health
        limit, stuck = GIVE_UP_TIMEOUTS * self._settings.session_timeout, 0.0
        while stuck < limit:
            health.report("group", None if feed.joined else "Joining the consumer group.", quietly=True)
            if not (feed.in_flight or self._lag):
                health.progress()
            # Counted in ticks, so that time spent frozen is left out.
            stuck = stuck + TICK_SECONDS if health.unready() and not health.has_problem("redis") else 0
            await asyncio.sleep(TICK_SECONDS)
        raise RisktagError(" ".join([f"Giving up after {limit} seconds.", *health.unready()]))

    async def watch_lag(self) -> None:
        while True:
            await asyncio.sleep(LAG_SECONDS)
            try:
                async with asyncio.timeout(KAFKA_ANSWER_SECONDS):
                    lag = await self.app.feed.lag()
            except (TimeoutError, KafkaError):
                self._health.report("kafka", "Kafka does not answer.")
            else:
                self._health.report("kafka", None)
                self._metrics.set_lag(lag)
                self._lag = sum(lag.values())

    def _use(self, model: Model) -> None:
        self._model = model
        self._metrics.use(model)
        log.info("Using model %s.", model.id)
