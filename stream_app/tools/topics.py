"""Creates the four topics, with as many of their settings as the broker allows."""

from contextlib import suppress
from functools import partial

from kafka import KafkaAdminClient, errors

from risktag.errors import RisktagError
from stream_app.kafka.admin import MAX_RECORD_BYTES, missing_right
from stream_app.kafka.cluster import Cluster

DAY_MS = 86_400_000
BROKER_DEFAULT = -1
USUAL_REPLICAS = 3

COMPACTED = {
    "cleanup.policy": "compact",
    # Compaction waits, so that a rebuild of Redis can still see the message that a late, stale one landed on.
    "min.compaction.lag.ms": str(DAY_MS),
    # Without this limit, a quiet topic would keep what `risktag forget` has erased for ever.
    "max.compaction.lag.ms": str(7 * DAY_MS),
}
# Only timestamps can order the records of different partitions, and producers' clocks disagree.
BROKER_CLOCK = {"message.timestamp.type": "LogAppendTime"}
SETTING_REFUSALS = (errors.PolicyViolationError, errors.InvalidConfigurationError, errors.InvalidRequestError)


def create_topics(
    admin: KafkaAdminClient, cluster: Cluster, partitions: int, replicas: int | None
) -> dict[str, list[str]]:
    """Creates the topics that are missing. Returns their names, each with the settings that the broker refused."""
    topics = cluster.topics
    wanted = {
        topics.incidents: {"max.message.bytes": str(MAX_RECORD_BYTES), **BROKER_CLOCK},
        topics.labelled: COMPACTED,
        topics.dead: {"retention.ms": "-1"},  # A dead letter may be the only copy left of an incident.
        topics.corrections: COMPACTED | BROKER_CLOCK,
    }
    existing = admin.list_topics()
    created = {}
    for topic, settings in wanted.items():
        if topic not in existing:
            with suppress(errors.TopicAlreadyExistsError):  # A user with no right to Describe is shown none.
                created[topic] = _create(admin, topic, partitions, replicas, settings)
    if created:
        hidden = errors.TopicAuthorizationFailedError.errno
        described = admin.describe_topics(list(created))
        admin.wait_for_topics([topic["name"] for topic in described if topic["error_code"] != hidden])
    return created


def _create(
    admin: KafkaAdminClient, topic: str, partitions: int, replicas: int | None, settings: dict[str, str]
) -> list[str]:
    """Leaves out, and returns, the settings that a managed broker reserves for itself."""
    request = partial(_request, admin, topic, partitions, replicas)
    if request(settings) is None:
        return []
    # Without compaction, results and corrections would expire, so that setting is never left out.
    essential = {name: value for name, value in settings.items() if name == "cleanup.policy"}
    refused = [
        name
        for name, value in settings.items()
        if name not in essential and request(essential | {name: value}, validate_only=True)
    ]
    if refusal := request({name: value for name, value in settings.items() if name not in refused}):
        raise RisktagError(f'Kafka refuses to create the topic "{topic}": {refusal}')
    return refused


def _request(
    admin: KafkaAdminClient,
    topic: str,
    partitions: int,
    replicas: int | None,
    settings: dict[str, str],
    validate_only: bool = False,
) -> str | None:
    """The broker's words, if it refuses a setting. Any other failure is raised."""
    wanted = {"num_partitions": partitions, "replication_factor": replicas or BROKER_DEFAULT, "configs": settings}
    try:
        response = admin.create_topics({topic: wanted}, validate_only=validate_only, raise_errors=False)
    except errors.IncompatibleBrokerVersion:
        if replicas:
            raise
        replicas = min(USUAL_REPLICAS, len(admin.describe_cluster()["brokers"]))  # Before 2.4, Kafka has no default.
        return _request(admin, topic, partitions, replicas, settings, validate_only)
    [outcome] = response["topics"]
    error = errors.for_code(outcome["error_code"])
    if error is errors.NoError:
        return None
    if error is errors.TopicAuthorizationFailedError:
        raise missing_right("Create", topic)
    if error in SETTING_REFUSALS:
        return str(error(outcome.get("error_message")))
    raise error(outcome.get("error_message"))
