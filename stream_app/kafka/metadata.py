"""Asks the brokers what aiokafka's consumer does not: the ids of topics, and who is in which group."""

from io import BytesIO
from typing import Any

from aiokafka.client import AIOKafkaClient
from aiokafka.errors import IncompatibleBrokerVersion
from aiokafka.protocol.admin import DescribeGroupsRequest_v2, ListGroupsRequest
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Schema, TaggedFields

UNSUPPORTED = (IncompatibleBrokerVersion, NotImplementedError)  # How aiokafka says that a broker lacks a request.
NO_TOPIC_ID = bytes(16)
TOPIC_ID_BYTES = 6  # Enough to tell a topic from its namesakes, in a header of every result.


class Uuid:
    @staticmethod
    def encode(value: bytes) -> bytes:
        return value

    @staticmethod
    def decode(data: BytesIO) -> bytes:
        return data.read(len(NO_TOPIC_ID))


_TEXT = CompactString("utf-8")
_NUMBERS = CompactArray(Int32)
_TAGS = ("tags", TaggedFields)
_BROKERS = CompactArray(("id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)
_PARTITIONS = CompactArray(
    ("error_code", Int16),
    *((name, Int32) for name in ("partition", "leader", "leader_epoch")),
    *((name, _NUMBERS) for name in ("replicas", "in_sync", "offline")),
    _TAGS,
)
_TOPICS = CompactArray(
    ("error_code", Int16),
    ("name", _TEXT),
    ("id", Uuid),
    ("is_internal", Boolean),
    ("partitions", _PARTITIONS),
    ("operations", Int32),
    _TAGS,
)


class MetadataResponse10(Response):  # type: ignore[misc]
    """Version 10, of Kafka 2.8, is the first with topic ids. aiokafka stops at an earlier one."""

    API_KEY = 3
    API_VERSION = 10
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", _BROKERS),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        ("topics", _TOPICS),
        ("operations", Int32),
        _TAGS,
    )


class MetadataRequest10(RequestStruct):  # type: ignore[misc]
    API_KEY = 3
    API_VERSION = 10
    FLEXIBLE_VERSION = True
    RESPONSE_TYPE = MetadataResponse10
    SCHEMA = Schema(
        ("topics", CompactArray(("id", Uuid), ("name", _TEXT), _TAGS)),
        *((name, Boolean) for name in ("create_topics", "cluster_operations", "topic_operations")),
        _TAGS,
    )


class TopicIdRequest(Request[MetadataRequest10]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, topics: list[str]) -> None:
        self._topics = topics

    def build(self, struct: Any) -> Any:
        return struct([(NO_TOPIC_ID, topic, {}) for topic in self._topics], False, False, False, {})


class MembersRequest(Request[DescribeGroupsRequest_v2]):  # type: ignore[misc]
    """aiokafka's own request prefers version 3, and misreads its answer when that has several groups."""

    API_KEY = 15

    def __init__(self, groups: list[str]) -> None:
        self._groups = groups

    def build(self, struct: Any) -> Any:
        return struct(self._groups)


async def topic_ids(client: AIOKafkaClient, topics: list[str]) -> dict[str, str]:
    """The id of each topic that exists and has one."""
    try:
        response = await client.send(client.get_random_node(), TopicIdRequest(topics))
    except UNSUPPORTED:
        return {}
    return {name: uuid[-TOPIC_ID_BYTES:].hex() for _, name, uuid, *_ in response.topics if uuid != NO_TOPIC_ID}


async def group_members(client: AIOKafkaClient) -> dict[str, set[str]]:
    """The client ids in each consumer group that this user may describe."""
    members = {}
    for broker in client.cluster.brokers():
        try:
            listed = await client.send(broker.nodeId, ListGroupsRequest())
            names = [name for name, protocol in listed.groups if protocol == "consumer"]
            described = await client.send(broker.nodeId, MembersRequest(names))
        except UNSUPPORTED:
            return {}
        for _, name, _, _, _, group in described.groups:
            members[name] = {client_id for _, client_id, *_ in group}
    return members
