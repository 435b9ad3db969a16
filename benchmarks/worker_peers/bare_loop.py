"""Copies each record with librdkafka, and does nothing else. Arguments: broker, input, output."""

import sys

from confluent_kafka import Consumer, Producer

broker, source, target = sys.argv[1:4]
consumer = Consumer({"bootstrap.servers": broker, "group.id": source, "auto.offset.reset": "earliest"})
producer = Producer({"bootstrap.servers": broker, "linger.ms": 0, "enable.idempotence": True})
consumer.subscribe([source])
while True:
    if (message := consumer.poll(1)) and not message.error():
        producer.produce(target, message.value(), message.key())
        producer.poll(0)
