"""The Faust agent: label a batch, publish it, and only then ack it."""

import asyncio
import logging
from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING

from faust import StreamT

from risktag.errors import RisktagError
from stream_app.kafka.consumer import Batch, Feed
from stream_app.kafka.delivery import alarm_at, deliver
from stream_app.kafka.groups import RefusalError
from stream_app.monitoring.health import Health
from stream_app.monitoring.metrics import Metrics
from stream_app.monitoring.pages import add_pages, listen
from stream_app.state.reconciliation import Reconciler
from stream_app.worker.driver import App
from stream_app.worker.outcomes import Outcomes
from stream_app.worker.output import MAX_DEAD_BYTES, TOO_LARGE_FOR_TOPIC, Message, Output, Rejection, dead_letter
from stream_app.worker.placement import Placement
from stream_app.worker.settings import Models, Settings, load_models
from stream_app.worker.watchers import Watchers

if TYPE_CHECKING:
    from stream_app.opinions.agent import Opinions

log = logging.getLogger(__name__)


def needs_redis(topic: str) -> RefusalError:
    return RefusalError(f'"{topic}" holds corrections, which a worker without state would overwrite. Add --redis.')


class Worker:
    def __init__(self, settings: Settings, models: Models, reconciler: Reconciler | None, health: Health) -> None:
        self._settings, self._reconciler, self._health = settings, reconciler, health
        self._topics = settings.cluster.topics
        inputs = self._topics.incidents, self._topics.corrections
        self._metrics = Metrics(health, inputs)
        self._placement: Placement | None = None
        self._publishing = asyncio.Lock()  # `deliver` must not run twice at once for one topic.

        feed = Feed(
            settings.cluster,
            settings.session_timeout,
            reconciler is not None,
            settings.fields.keep,
            self._metrics.count_lost,
        )
        self.app = App(settings.cluster, feed, listen(settings.host, settings.port))
        self.app.agent(self.app.batches(*inputs), name="label")(self._label)
        add_pages(self.app, health, self._metrics.registry)
        Watchers(feed, reconciler, health, self._metrics, settings.session_timeout).add_to(self.app)
        self._opinions = self._add_opinions()
        self._use(models)

    async def drain(self) -> None:
        """Finishes the batch in flight, commits, and leaves the consumer groups."""
        await self.app.feed.drain()
        if self._opinions:
            await self._opinions.leave()

    async def reload(self) -> None:
        """All the models change together, or none does. The batch in flight finishes with those it started with."""
        try:
            self._use(await asyncio.to_thread(load_models, self._settings))
        except (RisktagError, OSError) as error:
            self._metrics.load_failures.inc()
            log.error("Keeping model %s. %s", self._models.main.id, error)

    def _add_opinions(self) -> "Opinions | None":
        if not (self._settings.second_opinion and self._reconciler):
            return None
        from stream_app.opinions.agent import Opinions

        endpoint, below = self._settings.second_opinion
        reconciler, registry = self._reconciler, self._metrics.registry

        async def settle(outcomes: Outcomes) -> None:
            await reconciler.settle(outcomes, self._models.main.taxonomy, self._output, self._publish)

        return Opinions(self._settings, endpoint, below, self.app, reconciler, settle, registry)

    async def _label(self, batches: StreamT[Batch]) -> None:
        async for batch in batches:
            try:
                await self._process(batch)
            except BaseException as error:
                await self.app.crash(error)  # If it escaped, Faust's supervisor would restart the agent and go on.
                return
            batch.ack()  # Only now that the broker has every outcome.

    async def _process(self, batch: Batch) -> None:
        started, topics, output = monotonic(), self._topics, self._output
        model, dimensions = self._models
        notes = self.app.feed.notes[topics.incidents]
        outcomes = Outcomes()
        outcomes.add_incidents(batch.of(topics.incidents), model, self._settings.fields, output, notes, dimensions)
        outcomes.add_corrections(batch.of(topics.corrections))

        if self._reconciler:
            notes.needs_redis = False
            # No deadline: even a worker that has been replaced must live to put its late messages right.
            await self._reconciler.settle(outcomes, model.taxonomy, output, self._publish)
            await self._publish_dead(outcomes.rejected)
        else:
            await self._check_stateless(outcomes)
            with alarm_at(batch.owned_until):  # With no state, a late message could never be put right.
                for message in await self._publish([update.message for update in outcomes.updates]):
                    update = next(update for update in outcomes.updates if update.message is message)
                    outcomes.reject(update, TOO_LARGE_FOR_TOPIC)
                await self._publish_dead(outcomes.rejected)

        timestamps = (record.timestamp for records in batch.records.values() for record in records)
        self._metrics.record(outcomes, model, timestamps, monotonic() - started)
        self._health.progress()

    async def _check_stateless(self, outcomes: Outcomes) -> None:
        """Refuses a batch whose results could be wrong without Redis."""
        if outcomes.corrections:
            raise needs_redis(self._topics.corrections)
        feed, topic = self.app.feed, self._topics.incidents
        notes, partitions = feed.notes[topic], feed.partition_count(topic)
        if self._placement is None or self._placement.notes is not notes:
            self._placement = Placement(notes)
        if self._placement.finds_conflict(outcomes.updates, partitions):
            await feed.refresh_metadata()  # A producer may hear of added partitions before we do.
            notes.needs_redis |= feed.partition_count(topic) == partitions
        if notes.needs_redis:
            raise RefusalError(
                f'Producers put an incident\'s records in different partitions of "{topic}", so a worker without '
                "state could apply them in the wrong order. Add --redis."
            )

    async def _publish(self, messages: Sequence[Message]) -> list[Message]:
        """Returns those that are too large for the topic."""
        async with self._publishing:
            return await deliver(self.app.kafka_producer, self._topics.labelled, messages)

    async def _publish_dead(self, rejected: Sequence[Rejection]) -> None:
        """A letter is cut shorter until the topic takes it."""
        max_bytes = MAX_DEAD_BYTES
        while rejected:
            letters = [dead_letter(rejection, self._settings.fields.id_field, max_bytes) for rejection in rejected]
            too_large = await deliver(self.app.kafka_producer, self._topics.dead, letters)
            rejected = [rejection for rejection, letter in zip(rejected, letters, strict=True) if letter in too_large]
            max_bytes //= 2

    def _use(self, models: Models) -> None:
        self._models, model = models, models.main
        self._output = Output(self._settings.format, model.taxonomy.depth, tuple(models.dimensions))
        self._metrics.use(model)
        if self._reconciler:
            self._reconciler.taxonomy = model.taxonomy
        if self._opinions:
            self._opinions.use(model.taxonomy)
        log.info("Using model %s.", model.id)
        for name, further in models.dimensions.items():
            log.info('Using model %s for "%s".', further.id, name)
