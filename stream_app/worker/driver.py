"""A Faust app whose events are whole batches. Every use of Faust's private parts is in this file.

Faust's own consumer costs hundreds of microseconds a record, acks records that it skips or whose agent fails, stalls
its commits on gaps in offsets, and reads uncommitted transactions. Here a Feed reads and commits in its place.
"""

from collections.abc import Iterable, Mapping
from socket import socket
from typing import Any

import faust
from aiohttp.web import SockSite
from aiokafka import AIOKafkaProducer
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka as stock
from faust.types import TP, ConsumerMessage, TopicT
from faust.web.drivers import aiohttp as stock_web
from mode import Service, ServiceT

from stream_app.kafka.cluster import Cluster
from stream_app.kafka.consumer import Batch, Feed

PRODUCER_OPTIONS = {
    "acks": "all",
    "enable_idempotence": True,
    "request_timeout_ms": 30_000,  # Faust waits 20 minutes before it tries again.
    "max_batch_size": 512_000,
}


class Boot(BootStrategy):
    def server(self) -> Iterable[ServiceT]:
        """No leader topic, reply topic or tables."""
        return [self.app.web, self.app.producer, self.app.consumer, self.app.agents, self.app.topics]


class Unparsed(faust.Schema[None, Batch]):
    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        """Faust would drop a record that it cannot decode."""
        return message.value


class Web(stock_web.Web):
    """Serves on a socket that is already bound, since Faust takes no port 0 and hides why a port is refused."""

    app: "App"

    def _enabled_blueprints(self) -> list[Any]:
        return []  # None of Faust's own pages.

    def _create_site(self) -> SockSite:
        return SockSite(self._runner, self.app.listener)


class App(faust.App):
    BootStrategy = Boot

    def __init__(self, cluster: Cluster, feed: Feed, listener: socket) -> None:
        # With the real environment, variables such as BROKER_URL would override these settings.
        # The web server has its own thread, so that the probes answer while the agent is busy or hangs.
        super().__init__("risktag", env={}, web_in_thread=True)
        self.cluster, self.feed, self.listener = cluster, feed, listener

    def batches(self, *topics: str) -> TopicT:
        return self.topic(*topics, schema=Unparsed(), acks=False)

    @property
    def kafka_producer(self) -> AIOKafkaProducer:
        assert isinstance(self.producer, Producer)
        return self.producer._ensure_producer()

    async def on_first_start(self) -> None:
        self.tables._tables_registered.set()  # type: ignore[attr-defined]  # In place of making a data folder.

    def _new_web(self) -> Web:
        return Web(self)

    def _new_transport(self) -> stock.Transport:
        return Transport(self.conf.broker, self)


class Consumer(stock.Consumer):
    app: App

    def _new_consumer_thread(self) -> Any:
        return Service()  # The feed runs on the main loop, so a worker that hangs also stops its heartbeats.

    async def subscribe(self, topics: Iterable[str]) -> None:
        route = TP(self.app.cluster.topic, 0)  # Faust finds the agent by partition, and ours takes them all.
        await self.app.topics.on_partitions_assigned({route})
        self.app.flow_control.resume()

        async def hand_over(batch: Any) -> None:
            generation = self.app.consumer_generation_id
            message = ConsumerMessage(*route, 0, 0.0, 0, None, None, batch, None, 0, 0, route, generation_id=generation)
            await self.callback(message)

        self.app.add_future(self.app.feed.run(topics, hand_over))

    def assignment(self) -> set[TP]:
        return set()  # So that Faust tracks, pauses and commits nothing.


class Producer(stock.Producer):
    app: App

    def _settings_extra(self) -> Mapping[str, Any]:
        # Not through Faust's credentials, which send the password in plain text unless they hold the TLS context.
        return self.app.cluster.aiokafka_options() | PRODUCER_OPTIONS


class Transport(stock.Transport):
    Consumer = Consumer
    Producer = Producer
