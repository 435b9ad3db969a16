"""What Kafka still knows of an incident since its dead letter, and so whether a replay would overrule anything.

The source topic is the best witness, while it has every record since the letter. After that, the labelled topic has
each incident's last outcome. But tombstones expire there too, and then a deleted incident looks like an unknown one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import Enum, auto
from math import inf
from typing import NamedTuple, Self

from risktag.fields import Fields
from stream_app.kafka.envelopes import read_id
from stream_app.kafka.letters import Letter
from stream_app.kafka.records import Record
from stream_app.kafka.results import read_result

SAME_BATCH_MS = 60_000  # An outcome that was published this close to a letter may stem from either side of it.

Subject = str | bytes  # An incident's id or, for a letter that has none, its key.
UNKNOWN = ""  # The subject of all records whose id cannot be read. A worker with another --id-field may read it.


class Standing(Enum):
    """Of a letter among all that has happened to its incident."""

    LATEST = auto()
    REPLACED = auto()
    UNSURE = auto()


class Seen(NamedTuple):
    """A record of the source topic, without its content."""

    partition: int
    offset: int
    timestamp: int
    broker_clock: bool
    is_tombstone: bool


class Outcome(NamedTuple):
    """A message of the labelled topic, without its content."""

    published: int
    source: tuple[int, int] | None  # The partition and offset of the incident's record. None for a tombstone.
    is_corrected: bool

    @classmethod
    def of(cls, message: Record) -> Self:
        result = read_result(message) or {}
        source = result.get("source")
        return cls(message.timestamp, source and (source["partition"], source["offset"]), "correction" in result)


class SourceHistory:
    """The last record of each subject in each partition of an input topic."""

    def __init__(
        self, records: Iterable[Record], offsets: Mapping[int, range], subjects: Collection[Subject], fields: Fields
    ) -> None:
        self.last: defaultdict[Subject, dict[int, Seen]] = defaultdict(dict)
        # For each partition that has lost records to retention, the time from which it is whole.
        self._whole_from = {partition: inf for partition, span in offsets.items() if span.start > 0}
        for record in records:
            if self._whole_from.get(record.partition) == inf:
                self._whole_from[record.partition] = record.timestamp
            for subject in read_id(record.key, record.value, fields) or UNKNOWN, record.key:
                if subject is not None and subject in subjects:
                    self.last[subject][record.partition] = Seen(
                        record.partition, record.offset, record.timestamp, record.broker_clock, record.value is None
                    )

    def is_whole_since(self, letter: Letter) -> bool:
        others = [time for partition, time in self._whole_from.items() if partition != letter.partition]
        return letter.original is not None and all(time < letter.original.timestamp for time in others)


class LabelledHistory:
    """The outcomes of each subject, and the time up to which others may have been compacted away."""

    def __init__(self, messages: Iterable[Record], offsets: Mapping[int, range], subjects: Collection[Subject]) -> None:
        self.outcomes: defaultdict[Subject, list[Outcome]] = defaultdict(list)
        self.whole_from = -inf
        expected = dict.fromkeys(offsets, 0)
        for message in messages:
            if message.offset != expected[message.partition]:
                self.whole_from = max(self.whole_from, message.timestamp)
            expected[message.partition] = message.offset + 1
            if (incident_id := (message.key or b"").decode(errors="replace")) in subjects:
                self.outcomes[incident_id].append(Outcome.of(message))
        if any(expected[partition] < span.stop for partition, span in offsets.items()):
            self.whole_from = inf


def standing(letter: Letter, subject: Subject, source: SourceHistory, labelled: LabelledHistory | None) -> Standing:
    """`labelled` is None if that topic cannot be read, or says nothing of the letter's kind."""
    outcomes = labelled.outcomes[subject] if labelled else []
    found = {_against_record(letter, seen, outcomes) for seen in source.last[subject].values()}
    if not source.is_whole_since(letter):
        if outcomes:
            found.add(_against_outcome(letter, max(reversed(outcomes), key=lambda outcome: outcome.published)))
        elif labelled is None or labelled.whole_from >= letter.record.timestamp - SAME_BATCH_MS:
            found.add(Standing.UNSURE)
    if Standing.REPLACED in found and subject != UNKNOWN:
        return Standing.REPLACED
    return Standing.LATEST if found <= {Standing.LATEST} else Standing.UNSURE


def _against_record(letter: Letter, seen: Seen, outcomes: Iterable[Outcome]) -> Standing:
    if seen.partition == letter.partition:
        # If the original has gone, whatever its partition still holds came after it.
        return Standing.LATEST if letter.original and seen.offset <= letter.offset else Standing.REPLACED
    if letter.original and seen.broker_clock:
        return Standing.LATEST if seen.timestamp < letter.original.timestamp else Standing.REPLACED
    if seen.timestamp >= letter.sent_at:
        return Standing.REPLACED
    # A producer's clock may be slow, so the record counts as earlier only if a worker also handled it earlier.
    its_source = None if seen.is_tombstone else (seen.partition, seen.offset)
    published = [outcome.published for outcome in outcomes if outcome.source == its_source and not outcome.is_corrected]
    return Standing.LATEST if published and max(published) <= letter.record.timestamp else Standing.UNSURE


def _against_outcome(letter: Letter, outcome: Outcome) -> Standing:
    if outcome.source and outcome.source[0] == letter.partition:
        if outcome.source[1] >= letter.offset:
            return Standing.REPLACED
        # A lower offset that was published later may be from a topic that was made anew.
        is_explained = letter.original or outcome.is_corrected or outcome.published <= letter.record.timestamp
        return Standing.LATEST if is_explained else Standing.UNSURE
    if outcome.published > letter.record.timestamp:
        return Standing.REPLACED
    is_clearly_earlier = outcome.published < min(letter.record.timestamp, letter.sent_at) - SAME_BATCH_MS
    return Standing.LATEST if is_clearly_earlier else Standing.UNSURE
