"""Sends the tools' records, and waits until the broker has them."""

import logging
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import NamedTuple

from kafka import KafkaAdminClient, KafkaProducer, errors
from kafka.producer.future import FutureRecordMetadata

from risktag.errors import RisktagError
from stream_app.kafka.admin import MAX_RECORD_BYTES, connect, missing_right, offsets_of, partitions_of, require_topics
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.partitioners import Partitioner, likeliest_partitioner
from stream_app.tools.reading import UnreadableTopicError, read_records

MAX_UNCONFIRMED = 1_000
SAMPLED_RECORDS = 200  # From the end of each partition, to tell the topic's partitioner.
PRODUCER_OPTIONS = {"linger_ms": 20, "batch_size": 256_000, "max_request_size": MAX_RECORD_BYTES}

log = logging.getLogger(__name__)


class Outgoing(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()
    partition: int | None = None  # By default, the partitioner's choice.
    timestamp: int | None = None  # By default, now.


def send_all(cluster: Cluster, topic: str, records: Iterable[Outgoing], partitioner: Partitioner | None = None) -> int:
    """Returns the number of records once the broker has confirmed every one.

    With no `partitioner`, keys are placed as those already on the topic are.
    """
    sent = 0
    unconfirmed: deque[FutureRecordMetadata] = deque()
    with connect(cluster) as admin:
        require_topics(admin, topic)
        partitions = len(partitions_of(admin, topic))
        try:
            with closing(KafkaProducer(**cluster.kafka_python_options(), **PRODUCER_OPTIONS)) as producer:
                for key, value, headers, partition, timestamp in records:
                    if key and partition is None:
                        partitioner = partitioner or _partitioner_of(cluster, admin, topic)
                        partition = partitioner.partition_of(key, partitions)
                    unconfirmed.append(producer.send(topic, value, key, list(headers), partition, timestamp))
                    sent += 1
                    if len(unconfirmed) > MAX_UNCONFIRMED:
                        unconfirmed.popleft().get()
                for delivery in unconfirmed:
                    delivery.get()
        except errors.MessageSizeTooLargeError:
            problem = f'A record is too large for the topic "{topic}", and others may have been sent.'
            raise RisktagError(f"{problem} Raise its max.message.bytes, and run this again.") from None
        except errors.KafkaError as error:
            # A user who may write to no topic is refused a producer id, and that error names its cause only in words.
            if "AuthorizationFailed" in str(error):
                raise missing_right("Write", topic) from None
            raise
    return sent


def _partitioner_of(cluster: Cluster, admin: KafkaAdminClient, topic: str) -> Partitioner:
    offsets = offsets_of(admin, topic)
    latest = {partition: span[-SAMPLED_RECORDS:] for partition, span in offsets.items()}
    try:
        placed = {(record.key, record.partition) for record in read_records(cluster, topic, latest) if record.key}
    except UnreadableTopicError:
        advice = "If its other producers use another, name it with --partitioner."
        log.warning('This user may not read "%s", so the partitioner is taken to be murmur2. %s', topic, advice)
        return Partitioner.MURMUR2
    return likeliest_partitioner(placed, len(offsets))
