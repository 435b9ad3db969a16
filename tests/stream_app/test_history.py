"""Whatever has expired, a dead letter is never taken for the latest word when an outcome followed it."""

import json
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from risktag.fields import Fields
from stream_app.kafka.records import Record
from stream_app.tools.history import LabelledHistory, SourceHistory, Standing, standing
from stream_app.tools.letters import Letter
from stream_app.tools.results import RESULT_FIELDS

HOUR_MS = 3_600_000
PARTITIONS = range(2)


class Event(NamedTuple):
    partition: int
    is_delete: bool
    pause: int  # Since the event before.
    clock_error: int


EVENTS = st.builds(
    Event, st.sampled_from(PARTITIONS), st.booleans(), st.sampled_from([1, HOUR_MS]), st.sampled_from([0, -9 * HOUR_MS])
)


def play(events, dead, broker_clock):
    """One incident's records, the outcomes that a worker publishes for them, and the letter of the one that is dead."""
    source, labelled, now = {partition: [] for partition in PARTITIONS}, [], 100 * HOUR_MS
    for number, event in enumerate(events):
        now += event.pause
        offset = len(source[event.partition])
        stamp = now if broker_clock else now + event.clock_error
        value = None if event.is_delete else b"{}"
        record = Record("in", event.partition, offset, stamp, broker_clock, b"7", value, [])
        source[event.partition].append(record)
        if number == dead:
            copy = Record("dead", 0, 0, now, False, b"7", value, [("risktag.timestamp", b"%d" % stamp)])
            letter = Letter(copy, "in", event.partition, offset, original=record)
        else:
            result = dict.fromkeys(RESULT_FIELDS) | {"source": {"partition": event.partition, "offset": offset}}
            labelled.append(
                Record("out", 0, len(labelled), now, False, b"7", value and json.dumps(result).encode(), [])
            )
    return source, labelled, letter


def judge(events, dead, broker_clock, expired=(0, 0), compacted=False, tombstones_expired=False):
    source, labelled, letter = play(events, dead, broker_clock)
    offsets = {each: range(min(expired[each], len(source[each])), len(source[each])) for each in PARTITIONS}
    if letter.offset not in offsets[letter.partition]:
        letter.original = None
    records = [source[each][offset] for each in PARTITIONS for offset in offsets[each]]
    if tombstones_expired and compacted:  # On a compacted source, where they were under another form of the key.
        records = [record for record in records if record.value or record is letter.original]
    kept = labelled[-1:] if compacted else labelled
    kept = [message for message in kept if message.value or not (compacted and tombstones_expired)]
    outcomes = LabelledHistory(kept, {0: range(len(labelled))}, {"7"})
    return standing(letter, "7", SourceHistory(records, offsets, {"7"}, Fields()), outcomes)


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(st.lists(EVENTS, min_size=2, max_size=5), st.booleans(), st.booleans(), st.booleans(), st.data())
def test_a_letter_with_a_later_outcome_is_never_the_latest(events, broker_clock, compacted, tombstones_expired, data):
    dead = data.draw(st.integers(0, len(events) - 2))
    expired = data.draw(st.tuples(st.integers(0, 4), st.integers(0, 4)))
    assert judge(events, dead, broker_clock, expired, compacted, tombstones_expired) is not Standing.LATEST


@settings(derandomize=True, deadline=None)
@given(st.lists(EVENTS, min_size=1, max_size=5))
def test_the_last_record_of_a_whole_topic_is_the_latest(events):
    assert judge(events, len(events) - 1, broker_clock=True) is Standing.LATEST
