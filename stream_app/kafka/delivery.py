"""Publishes messages and waits until the broker has every one."""

import asyncio
import signal
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any

from aiokafka import AIOKafkaProducer
from confluent_kafka import murmur2  # The Java client's partitioner, compiled.

from stream_app.worker.output import Message


async def deliver(producer: AIOKafkaProducer, messages: Mapping[str, Sequence[Message]]) -> None:
    """Messages by topic. Each key keeps its order."""
    confirmations = []
    for topic, topic_messages in messages.items():
        if topic_messages:
            confirmations += await _send(producer, topic, topic_messages)
    await asyncio.gather(*confirmations)


@contextmanager
def alarm_at(deadline: float) -> Iterator[None]:
    """SIGALRM, which ends the worker, comes if the block lasts past a `monotonic` deadline.

    A timer of the event loop would not do: when a frozen process wakes, the producer may write before that runs.
    """
    signal.setitimer(signal.ITIMER_REAL, max(deadline - monotonic(), 1e-6))  # Zero would turn it off.
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)  # Not after an error, when messages may still be queued.


async def _send(producer: AIOKafkaProducer, topic: str, messages: Sequence[Message]) -> list[asyncio.Future[object]]:
    """Fills Kafka batches directly: `producer.send` makes a future for each message, at ten times the cost."""
    partitions = len(await producer.partitions_for(topic))
    batches: defaultdict[int, Any] = defaultdict(producer.create_batch)
    confirmations = []
    for key, value, headers, _ in messages:
        partition = murmur2(key or b"", partitions)
        while not batches[partition].append(timestamp=None, key=key, value=value, headers=headers):
            full = batches.pop(partition)  # An empty batch takes a message of any size, so this ends.
            confirmations.append(await producer.send_batch(full, topic, partition=partition))
    for partition, batch in batches.items():
        confirmations.append(await producer.send_batch(batch, topic, partition=partition))
    return confirmations
