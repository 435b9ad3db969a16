"""Reads a stretch of a topic for the tools, with the worker's own consumer but with no group."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress
from time import monotonic

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError
from kafka import KafkaAdminClient

from risktag.errors import RisktagError
from stream_app.kafka.admin import explain, missing_right, offsets_of
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.consumer import new_consumer, stop
from stream_app.kafka.fetching import poll
from stream_app.kafka.records import Record

RECENT_MESSAGES = 20  # Of each partition.
SILENCE_SECONDS = 60  # How long a broker may bring nothing before a tool gives up.


class UnreadableTopicError(RisktagError):
    """This user has no right to read the topic."""


def read_records(cluster: Cluster, topic: str, offsets: Mapping[int, range]) -> Iterator[Record]:
    """The committed records at these offsets of each partition. Each partition comes in order."""
    unread = {TopicPartition(topic, partition): span for partition, span in offsets.items() if span}
    if not unread:
        return
    with asyncio.Runner() as runner:
        consumer = runner.run(_new_consumer(cluster))
        try:
            runner.run(_start(consumer, unread))
            while unread:
                yield from runner.run(_fetch(consumer, unread))
        except TopicAuthorizationFailedError:
            raise UnreadableTopicError(str(missing_right("Read", topic))) from None
        except KafkaError as error:
            raise RisktagError(explain(error, cluster)) from error
        finally:
            runner.run(stop(consumer))


def recent_records(cluster: Cluster, admin: KafkaAdminClient, topic: str) -> list[Record]:
    """Newest first. Empty for a topic that this user may not read."""
    with suppress(UnreadableTopicError):
        if topic in admin.list_topics():
            last = {partition: span[-RECENT_MESSAGES:] for partition, span in offsets_of(admin, topic).items()}
            return sorted(read_records(cluster, topic, last), key=lambda each: (-each.timestamp, -each.offset))
    return []


def header_text(record: Record, name: str) -> str | None:
    value = record.header(name)
    return None if value is None else value.decode(errors="replace")


def follows(record: Record, other: Record) -> bool:
    """Offsets order the records of one partition, and timestamps all others."""
    if record.partition == other.partition:
        return record.offset > other.offset
    return record.timestamp >= other.timestamp


async def _new_consumer(cluster: Cluster) -> AIOKafkaConsumer:
    return new_consumer(cluster, fetch_max_wait_ms=50)  # aiokafka makes one only inside a running event loop.


async def _start(consumer: AIOKafkaConsumer, unread: dict[TopicPartition, range]) -> None:
    await consumer.start()
    consumer.assign(list(unread))
    for partition, span in unread.items():
        consumer.seek(partition, span.start)


async def _fetch(consumer: AIOKafkaConsumer, unread: dict[TopicPartition, range]) -> list[Record]:
    """The next records. A partition that has been read to its end is removed from `unread`."""
    deadline = monotonic() + SILENCE_SECONDS
    while monotonic() < deadline:
        fetched = await poll(consumer, *unread)
        records = [record for each, batch in fetched.items() for record in batch if record.offset in unread[each]]
        finished = [each for each, span in unread.items() if await consumer.position(each) >= span.stop]
        for partition in finished:
            consumer.pause(partition)
            del unread[partition]
        if fetched or finished:
            return records
    raise RisktagError(f'Kafka has sent nothing of "{next(iter(unread)).topic}" for {SILENCE_SECONDS} seconds.')
