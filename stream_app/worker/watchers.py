"""Faust timers that watch the worker's progress, Kafka and Redis. An error in one ends the worker."""

import asyncio

import faust
from aiokafka.errors import KafkaError

from risktag.errors import RisktagError
from stream_app.kafka.consumer import Feed
from stream_app.monitoring.health import Health
from stream_app.monitoring.metrics import Metrics
from stream_app.state.reconciliation import Reconciler

TICK_SECONDS = 0.2
GIVE_UP_TIMEOUTS = 4
KAFKA_CHECK_SECONDS = 3
KAFKA_ANSWER_SECONDS = 5
REDIS_CHECK_SECONDS = 1


class Watchers:
    def __init__(
        self, feed: Feed, reconciler: Reconciler | None, health: Health, metrics: Metrics, session_timeout: int
    ) -> None:
        self._feed, self._reconciler, self._health, self._metrics = feed, reconciler, health, metrics
        self._give_up_seconds = GIVE_UP_TIMEOUTS * session_timeout
        self._stuck_seconds = 0.0
        self._lag = 0

    def add_to(self, app: faust.App) -> None:
        app.timer(TICK_SECONDS, traced=False)(self._check_progress)
        app.timer(KAFKA_CHECK_SECONDS, traced=False)(self._check_kafka)
        app.timer(REDIS_CHECK_SECONDS, traced=False)(self._check_redis)

    async def _check_progress(self) -> None:
        """The watchdog, since heartbeats go on while an agent hangs. Only Redis may be waited for without end."""
        feed, health = self._feed, self._health
        health.report("group", None if feed.reading else "Joining the consumer group.", quietly=True)
        if not (feed.in_flight or self._lag):
            health.progress()
        waits_for_redis = feed.admitted.is_set() and health.has_problem("redis")
        if health.unready() and not waits_for_redis:
            self._stuck_seconds += TICK_SECONDS  # Counted in ticks, so that time spent frozen is left out.
        else:
            self._stuck_seconds = 0
        if self._stuck_seconds >= self._give_up_seconds:
            raise RisktagError(" ".join([f"Giving up after {self._give_up_seconds} seconds.", *health.unready()]))

    async def _check_kafka(self) -> None:
        try:
            async with asyncio.timeout(KAFKA_ANSWER_SECONDS):
                await self._feed.check_topic_ids()
                lag = await self._feed.lag()
        except (TimeoutError, KafkaError):
            self._health.report("kafka", "Kafka does not answer.")
        else:
            self._health.report("kafka", None)
            self._metrics.set_lag(lag)
            self._lag = sum(lag.values())

    async def _check_redis(self) -> None:
        """Notices an emptied Redis even when no records come. A worker that may yet be refused leaves Redis alone."""
        if self._reconciler and self._feed.admitted.is_set():
            await self._reconciler.check()
