"""Copies each record with aiokafka, the client under Faust, and does nothing else. Arguments: broker, input, output."""

import asyncio
import sys

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer


async def copy(broker, source, target):
    async with (
        AIOKafkaConsumer(source, bootstrap_servers=broker, group_id=source, auto_offset_reset="earliest") as consumer,
        AIOKafkaProducer(bootstrap_servers=broker, enable_idempotence=True) as producer,
    ):
        async for record in consumer:
            await producer.send(target, record.value, record.key)


asyncio.run(copy(*sys.argv[1:4]))
