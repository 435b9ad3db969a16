"""Connects to the Kafka cluster, checks it, and says in one line what is wrong with it."""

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

log = logging.getLogger(__name__)


class RefusalCatcher(logging.Handler):
    """kafka-python logs a refused password or certificate, tries again, and in the end raises only a timeout."""

    found: Exception | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            for error in argument, getattr(argument, "__context__", None):
                if isinstance(error, errors.SaslAuthenticationFailedError | SSLError):
                    self.found = error


@contextmanager
def connect(cluster: Cluster, **options: object) -> Iterator[KafkaAdminClient]:
    """An admin client. Any of kafka-python's errors inside the block becomes a RisktagError."""
    refusals = RefusalCatcher()
    client_log = logging.getLogger("kafka")
    client_log.handlers = [refusals]
    client_log.propagate = False
    client_log.setLevel(logging.WARNING)
    timeouts = {"bootstrap_timeout_ms": CONNECT_SECONDS * 1000, "request_timeout_ms": CONNECT_SECONDS * 1000}
    try:
        with closing(KafkaAdminClient(**cluster.kafka_python_options(), **timeouts, **options)) as admin:
            yield admin
    except errors.KafkaError as error:
        raise RisktagError(explain(refusals.found or error, cluster)) from error


def explain(error: Exception, cluster: Cluster) -> str:
    """Goes by the error's name, because kafka-python and aiokafka each have their own classes."""
    name = type(error).__name__
    credentials = "the --oauth options" if cluster.uses_oauth else PASSWORD_VARIABLE
    if isinstance(error, SSLError):
        return f"TLS with Kafka at {cluster.broker} failed: {error}. Check the --tls options."
    if "InvalidSessionTimeout" in name:
        limits = "group.min.session.timeout.ms (6 seconds by default) and group.max.session.timeout.ms"
        return f"Kafka refuses this --session-timeout. It must lie between the broker's {limits}."
    if "Authentication" in name:
        refused = "the access token" if cluster.uses_oauth else f'the user "{cluster.sasl_user}"'
        return f"Kafka refused {refused}. Check {credentials} and --sasl-mechanism."
    if "GroupAuthorization" in name:
        return f'Kafka does not let this user join the group "{cluster.group}". Grant it, or change --group.'
    if "Authorization" in name:
        return f"Kafka does not allow this user to do that ({error}). Grant the rights that docs/operations.md lists."
    if any(part in name for part in ("Timeout", "Connection", "NoBrokers")):
        # kafka-python drops a refusal that it reads together with the broker's hanging up.
        if cluster.sasl_user or cluster.uses_oauth:
            advice = f"Check {credentials}, the address, and the --tls and --sasl options."
            return f"Could not sign in to Kafka at {cluster.broker}. {advice}"
        return f"No answer from Kafka at {cluster.broker}. Check the address, and the --tls and --sasl options."
    return f"Kafka at {cluster.broker}: {error}"


def missing_right(right: str, resource: str, kind: str = "topic") -> RisktagError:
    return RisktagError(f'This user lacks the right {right} on the Kafka {kind} "{resource}". See docs/operations.md.')


def require_topics(admin: KafkaAdminClient, *topics: str) -> None:
    """Looks in the list of all topics, since asking for one by name may create it."""
    existing = admin.list_topics()
    if missing := ", ".join(f'"{topic}"' for topic in topics if topic not in existing):
        advice = "Check --topic and the user's rights, or run `risktag topics create`."
        raise RisktagError(f"Kafka shows this user no topic {missing}. {advice}")


def require_kept_for_ever(admin: KafkaAdminClient, *topics: str) -> None:
    resources = [ConfigResource(ConfigResourceType.TOPIC, topic) for topic in topics]
    try:
        described = admin.describe_configs(resources, config_filter="all")["topic"]
    except (errors.IncompatibleBrokerVersion, errors.KafkaConnectionError):
        admin.list_topics()  # A broker may hang up on a request that it does not know. This fails if it is down.
        log.warning("This broker does not show its topics' settings. Make sure that %s are compacted.", topics)
        return
    for topic, config in described.items():
        if not config:
            raise missing_right("DescribeConfigs", topic)
        settings = {name: setting["value"] for name, setting in config.items()}
        expires = any(settings.get(limit, "-1") != "-1" for limit in ("retention.ms", "retention.bytes"))
        if expires and "delete" in settings.get("cleanup.policy", "delete"):
            problem = f'The topic "{topic}" deletes old records, so Redis could not be rebuilt from it.'
            raise RisktagError(f"{problem} Set its cleanup.policy to compact.")


def partitions_of(admin: KafkaAdminClient, topic: str) -> list[TopicPartition]:
    [description] = admin.describe_topics([topic])
    return [TopicPartition(topic, partition["partition_index"]) for partition in description["partitions"]]


def offsets_of(admin: KafkaAdminClient, topic: str) -> dict[int, range]:
    """The offsets that each partition holds now, up to its first open transaction."""
    partitions = partitions_of(admin, topic)
    first = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
    end = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST), isolation_level="read_committed")
    return {each.partition: range(first[each].offset, end[each].offset) for each in partitions}


def holds_records(admin: KafkaAdminClient, topic: str) -> bool:
    return any(offsets_of(admin, topic).values())


def group_is_empty(admin: KafkaAdminClient, group: str) -> bool:
    with suppress(errors.GroupIdNotFoundError, errors.RetriableError):  # A new cluster has no coordinator yet.
        return not admin.describe_groups([group])[group]["members"]
    return True
