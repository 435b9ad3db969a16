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
from stream_app.kafka.records import Record
from stream_app.tools.letters import Letter
from stream_app.tools.results import read_result

SAME_BATCH_MS = 60_000  # An outcome that was published this close to a letter may stem from either side of it.

Subject = str | bytes  # An incident's id or, for a letter that has none, its key.
UNKNOWN = ""  # The subject of all records whose id cannot be read. A worker with another --id-field may read it.


class Standing(Enum):
    """Of a letter among all that has happened to its incident."""

    LATEST = auto()
    REPLACED = auto()
    UNSURE = auto()


class Seen(NamedTuple):
    """A record without its content."""

    partition: int
    offset: int
    timestamp: int
    broker_clock: bool
    is_tombstone: bool

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(record.partition, record.offset, record.timestamp, record.broker_clock, record.value is None)

    def is_surely_up_to(self, letter: Letter) -> bool:
        """Whether this is the letter's original, or is known to have come before it."""
        if letter.original is None:
            return False
        if self.partition == letter.partition:
            return self.offset <= letter.offset
        return self.broker_clock and self.timestamp < letter.original.timestamp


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


class Gaps:
    """Where a topic may have lost records, to retention or to compaction."""

    def __init__(self, offsets: Mapping[int, range]) -> None:
        self._offsets = offsets
        self._next = dict.fromkeys(offsets, 0)
        self._after_last_gap: dict[int, Seen] = {}

    def notice(self, record: Record) -> None:
        if record.offset != self._next[record.partition]:
            self._after_last_gap[record.partition] = Seen.of(record)
        self._next[record.partition] = record.offset + 1

    def last_ends(self) -> list[Seen | None]:
        """For each partition with a gap, the record after its last one. None if no record follows it."""
        ends_in_gap = [partition for partition, span in self._offsets.items() if self._next[partition] < span.stop]
        return list((self._after_last_gap | dict.fromkeys(ends_in_gap)).values())


class SourceHistory:
    """The last record of each subject in each partition of an input topic, apart from those at `ignored` places."""

    def __init__(
        self,
        records: Iterable[Record],
        offsets: Mapping[int, range],
        subjects: Collection[Subject],
        fields: Fields,
        ignored: Collection[tuple[int, int]] = (),
    ) -> None:
        self.last: defaultdict[Subject, dict[int, Seen]] = defaultdict(dict)
        gaps = Gaps(offsets)
        for record in records:
            gaps.notice(record)
            for subject in read_id(record.key, record.value, fields) or UNKNOWN, record.key:
                if subject is not None and subject in subjects and (record.partition, record.offset) not in ignored:
                    self.last[subject][record.partition] = Seen.of(record)
        self._gap_ends = gaps.last_ends()

    def is_whole_since(self, letter: Letter) -> bool:
        return letter.original is not None and all(end and end.is_surely_up_to(letter) for end in self._gap_ends)


class LabelledHistory:
    """The outcomes of each subject, and the time up to which others may have been compacted away."""

    def __init__(self, messages: Iterable[Record], offsets: Mapping[int, range], subjects: Collection[Subject]) -> None:
        self.outcomes: defaultdict[Subject, list[Outcome]] = defaultdict(list)
        gaps = Gaps(offsets)
        for message in messages:
            gaps.notice(message)
            if (incident_id := (message.key or b"").decode(errors="replace")) in subjects:
                self.outcomes[incident_id].append(Outcome.of(message))
        self.whole_from = max((end.timestamp if end else inf for end in gaps.last_ends()), default=-inf)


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
    if seen.is_surely_up_to(letter):
        return Standing.LATEST
    if seen.partition == letter.partition or seen.timestamp >= letter.sent_at:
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
