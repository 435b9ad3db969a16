"""Brokers that lack what Apache Kafka has, as Event Hubs and MSK Serverless do."""

from dataclasses import replace

import pytest
from confluent_kafka import Producer
from kafka.admin import ConfigResource

from risktag.errors import RisktagError
from stream_app.kafka.admin import connect, require_kept_for_ever
from stream_app.kafka.cluster import Cluster
from stream_app.tools.topics import create_topics


def reserve(admin, setting):
    """Has the broker refuse a setting, by sending it under a name that the broker does not know."""
    create = admin.create_topics

    def renamed(topics, **options):
        [(topic, wanted)] = topics.items()
        configs = {"reserved" if name == setting else name: value for name, value in wanted["configs"].items()}
        return create({topic: wanted | {"configs": configs}}, **options)

    admin.create_topics = renamed


def test_a_reserved_setting_is_left_out_and_the_others_are_kept(rig):
    cluster = replace(rig.cluster, topic=f"{rig.cluster.topic}-new")
    with connect(cluster) as admin:
        reserve(admin, "min.compaction.lag.ms")
        refused = create_topics(admin, cluster, 1, None)
        [settings] = admin.describe_configs([ConfigResource("TOPIC", cluster.topics.corrections)])["topic"].values()
    assert list(refused.values()) == [[], ["min.compaction.lag.ms"], [], ["min.compaction.lag.ms"]]
    assert settings.keys() >= {"cleanup.policy", "max.compaction.lag.ms", "message.timestamp.type"}


def test_compaction_is_never_left_out(rig):
    cluster = replace(rig.cluster, topic=f"{rig.cluster.topic}-new")
    with pytest.raises(RisktagError, match=f'refuses to create the topic "{cluster.topics.labelled}"'):  # noqa: SIM117
        with connect(cluster) as admin:
            reserve(admin, "cleanup.policy")
            create_topics(admin, cluster, 1, None)


def test_a_broker_with_no_describe_configs_is_accepted(caplog):
    holder = Producer({"test.mock.num.brokers": 1, "log_level": 0})  # librdkafka's mock broker lacks that request.
    [broker] = holder.list_topics("results").brokers.values()
    with connect(Cluster(f"{broker.host}:{broker.port}"), api_version=(2, 3)) as admin:
        require_kept_for_ever(admin, "results")
    assert "does not show its topics' settings" in caplog.text


def test_a_broker_with_no_default_for_replicas_is_given_a_number(rig):
    cluster = replace(rig.cluster, topic=f"{rig.cluster.topic}-new")
    with connect(cluster, api_version=(2, 3)) as admin:
        assert create_topics(admin, cluster, 1, None) == {topic: [] for topic in cluster.topics}
