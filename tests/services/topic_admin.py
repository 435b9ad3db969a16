"""What an operator does to topics while workers run."""

from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewPartitions, NewTopic

from deploy.local.process import wait_for


def ask(rig, operation, *arguments):
    admin = AdminClient(rig.client)
    return [future.result() for future in getattr(admin, operation)(*arguments).values()]


def configure(rig, topic, settings):
    entries = [
        ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET) for name, value in settings.items()
    ]
    ask(rig, "incremental_alter_configs", [ConfigResource("topic", topic, incremental_configs=entries)])


def set_partitions(rig, topic, count):
    ask(rig, "create_partitions", [NewPartitions(topic, count)])
    wait_for(lambda: len(rig.producer.list_topics().topics[topic].partitions) == count)


def recreate(rig, topic):
    ask(rig, "delete_topics", [topic])
    wait_for(lambda: topic not in rig.producer.list_topics().topics)
    ask(rig, "create_topics", [NewTopic(topic, rig.partitions)])
    rig.producer = rig.new_producer()


def expire(rig, topic, partition, before):
    ask(rig, "delete_records", [TopicPartition(topic, partition, before)])
