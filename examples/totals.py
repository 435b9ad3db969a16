"""Keeps a table of incidents and losses by top-level category, from a worker run with --keep loss_usd.

python examples/totals.py 127.0.0.1:9092 incidents.labelled
"""

import json
import sys
from collections import Counter

from kafka import KafkaConsumer

broker, topic = sys.argv[1:]
# With no group it reads from the start each time, which is how a table held in memory comes back.
consumer = KafkaConsumer(topic, bootstrap_servers=broker, auto_offset_reset="earliest")
current = {}  # The category and loss of each incident.
incidents, losses = Counter(), Counter()

while True:
    messages = [message for batch in consumer.poll(timeout_ms=1000).values() for message in batch]
    for message in messages:
        if message.key in current:  # An update, a duplicate or a delete: first take back what was counted.
            category, loss = current.pop(message.key)
            incidents[category] -= 1
            losses[category] -= loss
        if message.value is not None:
            result = json.loads(message.value)
            category = result["path"][0]["name"] if result["path"] else "No category"
            loss = float(result["fields"].get("loss_usd") or 0)
            current[message.key] = category, loss
            incidents[category] += 1
            losses[category] += loss
    if messages:
        rows = [f"{name:<50}{count:>10,}{losses[name]:>20,.0f}" for name, count in (+incidents).most_common()]
        print(f"\n{'Category':<50}{'Incidents':>10}{'Loss':>20}", *rows, sep="\n", flush=True)
