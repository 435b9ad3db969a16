"""Checks and sets up the Kafka cluster, and says in one line what is wrong with it."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from ssl import SSLError

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec

from risktag.errors import RisktagError
from stream_app.kafka.cluster import PASSWORD_VARIABLE, Cluster

CONNECT_SECONDS = 10
MAX_RECORD_BYTES = 8_000_000  # The longest text, with every character escaped for JSON.
# Compaction waits a day, so that a rebuild of Redis can still see the message that a late, stale one landed on.
COMPACTED = {"cleanup.policy": "compact", "min.compaction.lag.ms": "86400000"}


class Refusals(logging.Handler):
    """kafka-python logs a refused password or certificate, tries again, and in the end raises only a timeout."""

    found: Exception | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            for error in argument, getattr(argument, "__context__", None):
                if isinstance(error, errors.SaslAuthenticationFailedError | SSLError):
                    self.found = error


@contextmanager
def connect(cluster: Cluster, **options: object) -> Iterator[KafkaAdminClient]:
    """Any of kafka-python's errors inside the block becomes one line."""
    refusals, log = Refusals(), logging.getLogger("kafka")
    log.handlers, log.propagate = [refusals], False
    log.setLevel(logging.WARNING)
    timeouts = {"bootstrap_timeout_ms": CONNECT_SECONDS * 1000, "request_timeout_ms": CONNECT_SECONDS * 1000}
    try:
        with closing(KafkaAdminClient(**cluster.kafka_python_options(), **timeouts, **options)) as admin:
            yield admin
    except errors.KafkaError as error:
        raise RisktagError(explain(refusals.found or error, cluster)) from error


def explain(error: Exception, cluster: Cluster) -> str:
    """By name, because kafka-python and aiokafka each have their own class for an error."""
    name = type(error).__name__
    if isinstance(error, SSLError):
        return f"TLS with Kafka at {cluster.broker} failed: {error}. Check the --tls options."
    if "Authentication" in name:
        return f'Kafka refused the user "{cluster.sasl_user}". Check {PASSWORD_VARIABLE} and --sasl-mechanism.'
    if "GroupAuthorization" in name:
        return f'Kafka does not let this user join the group "{cluster.group}". Grant it, or change --group.'
    if "Authorization" in name:
        return f"Kafka does not allow this user to do that ({error}). Grant the rights that docs/security.md lists."
    if any(part in name for part in ("Timeout", "Connection", "NoBrokers")):
        if cluster.sasl_user:  # kafka-python drops a refusal that it reads together with the broker's hanging up.
            advice = f"Check {PASSWORD_VARIABLE}, the address, and the --tls and --sasl options."
            return f'Could not sign in to Kafka at {cluster.broker} as "{cluster.sasl_user}". {advice}'
        return f"No answer from Kafka at {cluster.broker}. Check the address, and the --tls and --sasl options."
    return f"Kafka at {cluster.broker}: {error}"


def create_topics(admin: KafkaAdminClient, cluster: Cluster, partitions: int, replicas: int | None) -> list[str]:
    """Creates the topics that are missing, and returns their names."""
    topics = cluster.topics
    configs = {
        topics.incidents: {"max.message.bytes": str(MAX_RECORD_BYTES)},
        topics.labelled: COMPACTED,
        topics.dead: {"retention.ms": "-1"},  # A dead letter may be the only copy left of an incident.
        topics.corrections: COMPACTED,
    }
    existing = admin.list_topics()
    new = {
        name: {"num_partitions": partitions, "replication_factor": replicas or -1, "configs": config}
        for name, config in configs.items()
        if name not in existing
    }
    if new:
        admin.create_topics(new, wait_for_metadata=True)
    return list(new)


def require_topics(admin: KafkaAdminClient, *topics: str) -> None:
    """From the list of all topics, since asking for one by name may create it."""
    existing = admin.list_topics()
    if missing := ", ".join(f'"{topic}"' for topic in topics if topic not in existing):
        raise RisktagError(f"Kafka shows this user no topic {missing}. Check --topic, or run `risktag topics create`.")


def require_kept_for_ever(admin: KafkaAdminClient, *topics: str) -> None:
    resources = [ConfigResource(ConfigResourceType.TOPIC, topic) for topic in topics]
    for topic, config in admin.describe_configs(resources, config_filter="all")["topic"].items():
        if not config:
            raise errors.TopicAuthorizationFailedError(f"DescribeConfigs on {topic}")
        expires = any(config[limit]["value"] != "-1" for limit in ("retention.ms", "retention.bytes"))
        if expires and "delete" in config["cleanup.policy"]["value"]:
            problem = f'The topic "{topic}" deletes old records, so Redis could not be rebuilt from it.'
            raise RisktagError(f"{problem} Set its cleanup.policy to compact.")


def partitions_of(admin: KafkaAdminClient, topic: str) -> list[TopicPartition]:
    [description] = admin.describe_topics([topic])
    return [TopicPartition(topic, partition["partition_index"]) for partition in description["partitions"]]


def holds_records(admin: KafkaAdminClient, topic: str) -> bool:
    partitions = partitions_of(admin, topic)
    first = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
    last = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
    return any(last[partition].offset > first[partition].offset for partition in partitions)


def group_is_empty(admin: KafkaAdminClient, group: str) -> bool:
    with suppress(errors.GroupIdNotFoundError, errors.RetriableError):  # A new cluster has no coordinator yet.
        return not admin.describe_groups([group])[group]["members"]
    return True
