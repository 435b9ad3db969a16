"""An incident's state: races between workers on a real Redis, the order of records, and stored formats."""

import asyncio
import json
import random
from collections import Counter, defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag import Result
from risktag.fields import Fields
from risktag.llm.opinion import Answer
from risktag.messages import text_hash
from risktag.taxonomy import Category, Taxonomy
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.notes import Notes, read_notes
from stream_app.kafka.positions import Position, is_stale, origin_header
from stream_app.kafka.records import Record
from stream_app.monitoring.health import Health
from stream_app.state.incident_state import IncidentState
from stream_app.state.reconciliation import Reconciler
from stream_app.state.store import Store
from stream_app.worker.outcomes import OpinionUpdate, Outcomes
from stream_app.worker.output import Output
from tests.test_stored import FORMAT_1, lines

TEXTS = ["A server failure took online banking down.", "Criminals used cloned cards.", "A flood closed the branch."]


def record(key, value, offset, partition=0, timestamp=None, headers=()):
    value = value and json.dumps(value).encode()
    return Record("t", partition, offset, timestamp or offset, False, key.encode(), value, headers, topic_id="a")


def update(model, key, text, offset, **place):
    outcomes = Outcomes()
    records = [record(key, text and {"text": text}, offset, **place)]
    outcomes.add_incidents(records, model, Fields(), Output(), Notes(topic_id="a"))
    return outcomes.updates[0]


def correction(key, category, offset, **place):
    outcomes = Outcomes()
    value = {"id": key, "category": category, "who": "analyst", "when": "2026-01-05T09:00:00Z"}
    outcomes.add_corrections([record(key, category and value, offset, **place)])
    return outcomes.corrections[0]


def published(message):
    return Record("t", 0, 0, 0, False, message.key, message.value, message.headers)


def test_the_last_message_is_right_however_three_workers_interleave(model, redis):
    """One worker has the incidents and one the corrections. The third lost the incidents, and repeats old ones."""
    choose, log = random.Random(1), []

    async def publish(messages):
        await asyncio.sleep(choose.random() / 300)
        log.extend(messages)
        await asyncio.sleep(choose.random() / 300)
        return []

    async def race(states, key):
        texts = [choose.choice([*TEXTS, None]) for _ in range(2)]
        categories = [choose.choice(["ET1", "ET3", None]) for _ in range(2)]
        updates = [update(model, key, text, offset) for offset, text in enumerate(texts)]
        corrections = [correction(key, category, offset) for offset, category in enumerate(categories)]

        async def work(state, changes):
            for change in changes:
                await state.settle(Outcomes([change]), model.taxonomy, Output(), publish)

        await asyncio.gather(*map(work, states, (updates, corrections, updates[:1])))
        return json.loads(updates[-1].message.value or b"null"), categories[-1]

    async def races():
        store = Store(redis.url, "t")
        await store.finish_generation(await store.begin_generation())
        states = [Reconciler(store, Cluster(), Health(60), distrust=False) for _ in range(3)]
        return {str(key): await race(states, str(key)) for key in range(100)}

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
        IncidentState().apply(update(model, "1", text, offset), model.taxonomy, Output())
        for offset, text in enumerate([TEXTS[0], newer_text])
    )
    state = IncidentState()
    state.restore_result(published(newer))
    state.restore_result(published(older))
    assert state.result == newer.value


@pytest.mark.parametrize(
    ("position", "stale"),
    [
        (Position(0, 9, 200, "a"), True),  # Only the offset counts.
        (Position(0, 10, 100, "a"), False),  # The same record, to be labelled by a new model.
        (Position(0, 11, 50, "a", True), False),
        (Position(0, 0, 50, "b"), False),  # The topic was created again.
        (Position(1, 99, 50, "a", True), True),
        (Position(1, 0, 200, "a", True), False),
        (Position(1, 99, 50, "a"), False),  # A producer's clock drops nothing,
        (Position(2, 4, 200, "a"), True),  # but this record has been replaced.
        (Position(2, 5, 50, "a"), False),
        (Position(0, 9, 100), True),  # A broker with no topic ids.
        (Position(0, 0, 200), False),
    ],
)
def test_offsets_order_a_partition_and_the_brokers_clock_orders_the_rest(position, stale):
    assert is_stale(position, known=Position(0, 10, 100, "a", True, [(2, 4)])) == stale


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=12))
def test_whatever_producers_clocks_say_new_records_count_and_old_ones_do_not(places):
    known, positions = None, [Position(p, offset, time, "a") for offset, (p, time) in enumerate(places)]
    for position in positions:
        assert not is_stale(position, known)
        known = Position.load(position.after(known).dump())
    assert [is_stale(position, known) for position in positions] == [True] * (len(positions) - 1) + [False]


@pytest.mark.parametrize("letter_time", [None, 500])
def test_a_replay_keeps_its_old_place(model, letter_time):
    """A letter from format 1 has no origin, and may have been written after the delete was."""
    headers = {"risktag.partition": b"0", "risktag.offset": b"1"}
    if letter_time is None:
        headers["risktag.origin"] = Position(0, 1, 1, "a").dump()
    replay = update(model, "1", TEXTS[0], 9, headers=[origin_header(headers, letter_time)])
    for offset, expected in (2, False), (0, True):
        state = IncidentState()
        state.apply(update(model, "1", None, offset), model.taxonomy, Output())
        assert bool(state.apply(replay, model.taxonomy, Output()).value) == expected


def test_a_withdrawal_in_another_partition_holds_after_its_tombstone_has_expired(model):
    state, made = IncidentState(), correction("1", "ET5", 0, timestamp=900)
    for change in update(model, "1", TEXTS[0], 0), made, correction("1", None, 0, partition=1, timestamp=100):
        last = state.apply(change, model.taxonomy, Output())
    rebuilt = IncidentState()
    rebuilt.restore_result(published(last))
    rebuilt.restore_correction(made, model.taxonomy, IncidentState())
    assert b"corrected" not in rebuilt.apply(update(model, "1", TEXTS[1], 1), model.taxonomy, Output()).value


def test_none_is_no_incident_unless_the_taxonomy_has_that_category(model):
    own = Taxonomy([Category(("None",), "N")])
    for arrival, later, codes in (model.taxonomy, own, []), (own, own, ["N"]):
        state = IncidentState()
        state.apply(correction("1", "none", 0), arrival, Output())
        result = Result.model_validate_json(state.apply(update(model, "1", TEXTS[0], 0), later, Output()).value)
        assert (result.status, [step.code for step in result.path]) == ("corrected", codes)
        assert not result.correction.category_missing


REUSED = Taxonomy([Category(("Weather damage",), "F1"), Category(("fraud", "Embezzlement"), "X")])


def opinion(key, text, code):
    return OpinionUpdate(key, record(key, None, 0), text_hash(text), Answer("llm", code, why=text))


CHANGES = st.tuples(
    st.sampled_from(["incident", "opinion", "correction", "rebuild"]), st.sampled_from([*TEXTS[:2], None])
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(CHANGES, max_size=12))
def test_a_person_outranks_an_opinion_which_lasts_only_as_long_as_its_text(model, changes):
    state, messages = IncidentState(), []
    text, has_opinion, is_corrected = None, False, False
    for offset, (kind, value) in enumerate([("incident", TEXTS[0]), *changes]):
        if kind == "rebuild":
            if text is not None:  # Otherwise a correction is restored from its own topic.
                state = IncidentState()
                for message in messages:
                    state.restore_result(published(message))
            continue
        if kind == "incident":
            change = update(model, "1", value, offset)
            text, has_opinion = value, has_opinion and value == text
        elif kind == "opinion":
            change = opinion("1", value or TEXTS[2], "ET1")
            has_opinion |= text is not None and value == text and not is_corrected
        else:
            change, is_corrected = correction("1", value and "ET2", offset), value is not None
        messages.append(state.apply(change, model.taxonomy, Output()))
        if text is None:
            assert messages[-1].value is None
            continue
        result = Result.model_validate_json(messages[-1].value)
        assert result.decided_by == ("person" if is_corrected else "llm" if has_opinion else "model")
        assert (result.opinion and result.opinion.why) == (text if has_opinion else None)


def test_an_opinion_does_not_follow_its_code_into_another_taxonomy(model):
    state, first = IncidentState(), Taxonomy([Category(("Card fraud",), "F1")])
    for change in update(model, "1", TEXTS[0], 0), opinion("1", TEXTS[0], "F1"):
        last = state.apply(change, first, Output())
    assert json.loads(last.value)["decided_by"] == "llm"
    assert "opinion" not in json.loads(state.apply(update(model, "1", TEXTS[0], 0), REUSED, Output()).value)


def stored_records(name):
    return [
        Record(
            "t", 0, offset, line["timestamp"], False, line["key"].encode(), line["value"] and line["value"].encode(),
            [(name, value.encode()) for name, value in line["headers"].items()],
        )
        for offset, line in enumerate(lines(FORMAT_1 / name))
    ]  # fmt: skip


def rebuilt_from(name):
    states, outcomes = defaultdict(IncidentState), Outcomes()
    for message in stored_records(name):
        states[message.key.decode()].restore_result(message)
    outcomes.add_corrections(stored_records("corrections.jsonl"))
    for each in outcomes.corrections:
        states[each.id].restore_correction(each, REUSED, IncidentState())
    return states


def loaded_from(name):
    stored = {key.rpartition(":")[2]: value for key, value in json.loads((FORMAT_1 / name).read_text()).items()}
    results = {id: result.encode() for id, result in stored["results"].items()}
    return {id: IncidentState.load(summary, results.get(id)) for id, summary in stored["entries"].items()}


@pytest.mark.parametrize(
    ("read", "name"),
    [(rebuilt_from, "labelled-nested.jsonl"), (rebuilt_from, "labelled-flat.jsonl"), (loaded_from, "redis.json")],
)
def test_format_1_keeps_its_meaning_under_a_taxonomy_that_reuses_a_code(model, read, name):
    states = read(name)

    def after_update(id, offset=100):
        value = states[id].apply(update(model, id, TEXTS[0], offset), REUSED, Output()).value
        return value and Result.model_validate_json(value)

    assert after_update("4", offset=4) is None  # It was deleted at offset 5.
    assert after_update("0").path == [] and after_update("0").correction.category_missing  # F1 was Card fraud.
    assert after_update("1").path[-1].code == "X" and after_update("1").correction.why == "Reviewed"
    assert after_update("3").correction is None  # It was withdrawn.


def test_stored_state_with_topic_ids_keeps_its_meaning():
    stored = json.loads((FORMAT_1.parent / "stream-2" / "state.json").read_text())
    headers = [(name, value.encode()) for name, value in stored["labelled"]["headers"].items()]
    rebuilt = IncidentState()
    rebuilt.restore_result(Record("t", 0, 0, 0, False, b"1", stored["labelled"]["value"].encode(), headers))
    for state in rebuilt, IncidentState.load(stored["redis_summary"]):
        assert state.correction["names"] == ["Damage to physical assets"]
        assert is_stale(Position(0, 4, 4, "a"), state.position) and not is_stale(Position(0, 5, 0, "a"), state.position)
    assert read_notes(stored["offset_metadata"]).partitioners == {"crc32"}
