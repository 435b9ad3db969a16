"""Publishes messages and waits until the broker has answered for every one."""

import asyncio
import signal
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError
from confluent_kafka import murmur2  # The Java client's partitioner, compiled.

from risktag.errors import RisktagError
from stream_app.worker.output import Message

ORDINARY_BYTES = 16_000  # If a topic refuses a message this small, the topic is at fault, and not the record.


async def deliver(producer: AIOKafkaProducer, topic: str, messages: Sequence[Message]) -> list[Message]:
    """Each key keeps its order. Returns the messages that are too large for the topic."""
    if not messages:
        return []
    partitions = len(await producer.partitions_for(topic))
    by_partition = defaultdict(list)
    for message in messages:
        by_partition[murmur2(message.key or b"", partitions)].append(message)
    sends = [_send(producer, TopicPartition(topic, number), share) for number, share in by_partition.items()]
    return [message for too_large in await asyncio.gather(*sends) for message in too_large]


@contextmanager
def alarm_at(deadline: float) -> Iterator[None]:
    """SIGALRM, which ends the worker, comes if the block lasts past a `monotonic` deadline.

    A timer of the event loop would not do: when a frozen process wakes, the producer may write before that runs.
    """
    signal.setitimer(signal.ITIMER_REAL, max(deadline - monotonic(), 1e-6))  # Zero would turn it off.
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)  # Not after an error, when messages may still be queued.


async def _send(producer: AIOKafkaProducer, target: TopicPartition, messages: list[Message]) -> list[Message]:
    """Fills Kafka batches directly: `producer.send` makes a future for each message, at ten times the cost.

    A worker may have no right to read the topic's size limit, so a batch that is refused is halved.
    """
    too_large, start, most = [], 0, len(messages)
    while start < len(messages):
        batch = producer.create_batch()
        for key, value, headers, _ in messages[start : start + most]:
            if not batch.append(timestamp=None, key=key, value=value, headers=headers):
                break  # It is full. An empty batch takes a message of any size.
        count, size = batch.record_count(), batch.size()
        try:
            confirmation = await producer.send_batch(batch, target.topic, partition=target.partition)
            await confirmation
        except (MessageSizeTooLargeError, RecordListTooLargeError) as error:
            # The broker still expects this batch's sequence numbers, and aiokafka does not take them back.
            producer._txn_manager.increment_sequence_number(target, -count)
            if count > 1:
                most = count // 2
                continue
            if size <= ORDINARY_BYTES:
                problem = f'The topic "{target.topic}" refuses a message of {size:,} bytes ({type(error).__name__}).'
                raise RisktagError(f"{problem} Raise its max.message.bytes.") from None
            too_large.append(messages[start])
        start += count
    return too_large
