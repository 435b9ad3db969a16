"""The worker as a process: checks before it starts, signals, and how it ends."""

import asyncio
import gc
import logging
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from aiokafka.errors import KafkaError

from risktag.errors import RisktagError
from stream_app.kafka.admin import (
    connect,
    explain,
    group_is_empty,
    holds_records,
    require_kept_for_ever,
    require_topics,
)
from stream_app.kafka.groups import RefusalError
from stream_app.monitoring import logs
from stream_app.monitoring.health import Health
from stream_app.state.reconciliation import Reconciler
from stream_app.state.store import Store
from stream_app.worker.agent import Worker, needs_redis
from stream_app.worker.settings import Settings, load_models

DRAIN_SECONDS = 15  # Well inside the 30 that Kubernetes allows by default.
LEAVE_SECONDS = 5
OBJECTS_BETWEEN_COLLECTIONS = 20_000  # More than a batch makes. Those are freed without the garbage collector.

log = logging.getLogger(__name__)


def run(settings: Settings) -> NoReturn:
    logs.configure()
    try:
        # Not uvloop: its error for a write to a closed socket is one that aiokafka does not expect.
        asyncio.new_event_loop().run_until_complete(_serve(settings))
    except RisktagError as error:
        _exit(1, str(error))
    except KafkaError as error:
        _exit(1, explain(error, settings.cluster))
    except BaseException:
        _exit(1, "Stopping on an unexpected error. The batch in flight was not acked.", exc_info=True)
    _exit(0, "Stopped.")


async def _serve(settings: Settings) -> None:
    loop = asyncio.get_running_loop()
    stop, reload = asyncio.Event(), asyncio.Event()
    signal.signal(signal.SIGHUP, lambda *_: loop.call_soon_threadsafe(reload.set))
    signal.signal(signal.SIGALRM, lambda *_: _exit(1, "Kafka did not confirm a batch in time. It will be redone."))
    _on_termination(lambda: _exit(0, "Stopped."))

    health = Health(settings.session_timeout)
    health.report("group", "Starting.", quietly=True)
    reconciler = _check_cluster(settings, health)
    if reconciler:
        await reconciler.check_access()
    worker = Worker(settings, load_models(settings), reconciler, health)
    gc.freeze()  # Or full collections would walk all the libraries' objects, in the middle of a batch.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)

    async def reload_on_request() -> None:
        while await reload.wait():
            reload.clear()
            await worker.reload()

    async def drain_on_request() -> None:
        await stop.wait()
        health.report("stop", "Stopping.", quietly=True)
        await worker.drain()

    def request_stop() -> None:
        # On a thread, so that it holds even when the event loop hangs.
        threading.Timer(DRAIN_SECONDS, _exit, (1, "Could not drain in time. What is not acked will be redone.")).start()
        loop.call_soon_threadsafe(stop.set)

    app = worker.app
    app.task(reload_on_request)
    await app.start()
    if not app.crash_reason:
        log.info("Serving /metrics, /healthz and /readyz on %s:%d.", settings.host, app.listener.getsockname()[1])
        _on_termination(request_stop)
        await app.wait(drain_on_request())  # It also returns when the agent, a timer or a task fails.
    if isinstance(app.crash_reason, RefusalError):
        with suppress(TimeoutError, KafkaError):  # Or the group would wait a session timeout for this worker.
            await asyncio.wait_for(app.feed.leave(), LEAVE_SECONDS)
    if app.crash_reason:
        raise app.crash_reason


def _check_cluster(settings: Settings, health: Health) -> Reconciler | None:
    cluster = settings.cluster
    store = Store(settings.redis, cluster.topics.labelled) if settings.redis else None
    with connect(cluster, api_version=(2, 3)) as admin:  # The newest that the demo's broker speaks.
        require_topics(admin, *cluster.topics)
        if store is None:
            if holds_records(admin, cluster.topics.corrections):
                raise needs_redis(cluster.topics.corrections)
            return None
        require_kept_for_ever(admin, cluster.topics.labelled, cluster.topics.corrections)
        # Since the group's last worker stopped, others may have run with no Redis or with another one.
        return Reconciler(store, cluster, health, distrust=group_is_empty(admin, cluster.group))


def _on_termination(action: Callable[[], None]) -> None:
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: action())


def _exit(code: int, message: str, exc_info: bool = False) -> NoReturn:
    """At once: a clean stop would send messages that have missed their deadline, and hangs if the broker is down."""
    log.log(logging.ERROR if code else logging.INFO, message, exc_info=exc_info)
    os._exit(code)
