"""Publishes messages and waits until the broker has every one."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any

from aiokafka import AIOKafkaProducer
from confluent_kafka import murmur2  # The Java client's partitioner, compiled.

from risktag.errors import RisktagError
from stream_app.worker.output import Message


class DeliveryError(RisktagError):
    def __init__(self) -> None:
        super().__init__("Kafka did not confirm a batch in time. It was not acked, and will be processed again.")


async def deliver(producer: AIOKafkaProducer, messages: Mapping[str, Sequence[Message]], deadline: float) -> None:
    """Messages by topic; each key keeps its order. Nothing is sent once the `monotonic` deadline has passed."""
    if monotonic() >= deadline:
        raise DeliveryError
    try:
        async with asyncio.timeout(deadline - monotonic()):
            confirmations = []
            for topic, topic_messages in messages.items():
                if topic_messages:
                    confirmations += await _send(producer, topic, topic_messages)
            await asyncio.gather(*confirmations)
    except TimeoutError:
        raise DeliveryError from None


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
