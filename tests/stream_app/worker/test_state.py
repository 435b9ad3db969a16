"""Races between workers, staged step by step on a real Redis."""

import asyncio
import json
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from risktag.fields import Fields
from stream_app.kafka.cluster import Cluster
from stream_app.monitoring.health import Health
from stream_app.state.incident_state import Entry, is_stale
from stream_app.state.reconciliation import State
from stream_app.state.store import Store
from stream_app.worker.changes import Changes
from stream_app.worker.output import Output

TEXTS = ["A server failure took online banking down.", "Criminals used cloned cards.", "A flood closed the branch."]


def record(key, value, offset):
    value = value and json.dumps(value).encode()
    return SimpleNamespace(
        topic="t", partition=0, offset=offset, timestamp=offset, key=key.encode(), value=value, headers=()
    )


def update(model, key, text, offset):
    changes = Changes()
    changes.add_incidents([record(key, text and {"text": text}, offset)], model, Fields(), Output())
    return changes.updates[0]


def amendment(key, category, offset):
    changes = Changes()
    correction = {"id": key, "category": category, "who": "analyst", "when": "2026-01-05T09:00:00Z"}
    changes.add_corrections([record(key, category and correction, offset)])
    return changes.amendments[0]


def test_the_last_message_is_right_however_three_workers_interleave(model, redis):
    """One worker has the incidents and one the corrections. The third lost the incidents, and repeats old ones."""
    choose, log = random.Random(1), []

    async def publish(messages):
        await asyncio.sleep(choose.random() / 300)
        log.extend(messages)
        await asyncio.sleep(choose.random() / 300)

    async def race(states, key):
        texts = [choose.choice([*TEXTS, None]) for _ in range(2)]
        categories = [choose.choice(["ET1", "ET3", None]) for _ in range(2)]
        updates = [update(model, key, text, offset) for offset, text in enumerate(texts)]
        amendments = [amendment(key, category, offset) for offset, category in enumerate(categories)]

        async def work(state, changes):
            for change in changes:
                await state.settle([change], model.taxonomy, Output(), publish)

        await asyncio.gather(*map(work, states, (updates, amendments, updates[:1])))
        return updates[-1].result, categories[-1]

    async def races():
        store = Store(redis.url, "t")
        await store.finish_epoch(await store.begin_epoch())
        states = [State(store, Cluster(), Health(60), distrust=False) for _ in range(3)]
        watchers = [asyncio.create_task(state.watch()) for state in states]
        outcomes = {str(key): await race(states, str(key)) for key in range(100)}
        assert not any(watcher.done() for watcher in watchers)
        return outcomes

    expected, counts = asyncio.run(races()), Counter()
    last = {message.key.decode(): message.value and json.loads(message.value) for message in log}
    assert len(log) > 5 * len(expected)  # So races were lost, and redone.
    for key, (result, category) in expected.items():
        if result and category:
            assert (last[key]["text_hash"], last[key]["path"][0]["code"]) == (result["text_hash"], category)
        else:
            assert last[key] == result
        counts.update(step["code"] for step in (last[key]["path"] if result else []))
    assert redis.client.hgetall("risktag:t:counts") == {code: str(count) for code, count in counts.items()}


@pytest.mark.parametrize("newer_text", [TEXTS[1], None])
def test_a_rebuild_ignores_a_stale_message_that_landed_last(model, newer_text):
    older, newer = (
        Entry().apply(update(model, "1", text, offset), model.taxonomy, Output())
        for offset, text in enumerate([TEXTS[0], newer_text])
    )
    entry = Entry()
    entry.restore(newer)
    entry.restore(older)
    assert entry.result == newer.value


@pytest.mark.parametrize(
    ("position", "stale"),
    [
        ([0, 9, 100], True),
        ([0, 10, 100], False),  # The same record, to be labelled by a new model.
        ([0, 11, 50], False),  # Another producer's clock.
        ([0, 0, 200], False),  # The topic was made anew.
        ([1, 99, 50], True),
        ([1, 0, 200], False),
    ],
)
def test_offsets_order_a_partition_and_time_orders_the_rest(position, stale):
    assert is_stale(position, known=[0, 10, 100]) == stale
