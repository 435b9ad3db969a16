"""The ways in which Kafka clients choose a key's partition. An id's records stay in order only if all use the same."""

from collections.abc import Collection
from enum import StrEnum


class Partitioner(StrEnum):
    MURMUR2 = "murmur2"  # Java, Kafka Connect, kafka-python and aiokafka.
    CRC32 = "crc32"  # librdkafka and the clients built on it.
    FNV1A = "fnv1a"  # Sarama.

    def partition_of(self, key: bytes, partitions: int) -> int:
        import confluent_kafka  # Here, so that `risktag --help` stays quick.

        match self:
            case Partitioner.MURMUR2:
                return confluent_kafka.murmur2(key, partitions)
            case Partitioner.CRC32:
                return confluent_kafka.consistent(key, partitions)
            case Partitioner.FNV1A:
                return confluent_kafka.fnv1a(key, partitions)


def likeliest_partitioner(placed: Collection[tuple[bytes, int]], partitions: int) -> Partitioner:
    """The one that would have put most of these keys on their partitions. In a tie, murmur2."""
    # The keys may have been placed before the topic's last partitions were added.
    counts = {partitions, 1 + max((partition for _, partition in placed), default=0)}

    def agreements(partitioner: Partitioner) -> int:
        return max(sum(partitioner.partition_of(key, count) == found for key, found in placed) for count in counts)

    return max(Partitioner, key=agreements)
