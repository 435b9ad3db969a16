"""Where a record stands on its topic, and which of two records for one incident came later."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import orjson
from pydantic import TypeAdapter, ValidationError

from stream_app.kafka.records import Record

# On a result: the positions of the records that it follows from. A rebuild can then tell that a message came late.
POSITION_HEADER = "risktag.position"
CORRECTION_HEADER = "risktag.correction"
ORIGIN_HEADER = "risktag.origin"  # On a dead letter and its replay: the position of the first record.
FORGET_HEADER = "risktag.forget"  # On a tombstone: erase the id, and do not even remember that it was deleted.


class Position(NamedTuple):
    """Stored as a JSON array. Format 1 has only the first three fields."""

    partition: int
    offset: int
    timestamp: int
    topic_id: str = ""  # Empty if the broker gives none.
    broker_clock: bool = False
    passed: Sequence[Sequence[int]] = ()  # The partition and last offset of the incident's earlier records elsewhere.

    @classmethod
    def load(cls, stored: bytes | None) -> Self | None:
        fields = orjson.loads(stored) if stored else None
        return cls(*fields) if fields else None

    def fields(self) -> tuple[object, ...]:
        """As a plain tuple, and without `passed` where that is empty, as it mostly is."""
        return tuple(self) if self.passed else self[:-1]

    def dump(self) -> bytes:
        return orjson.dumps(self.fields())

    def is_at(self, other: "Position | None") -> bool:
        """Whether both are of the same record."""
        return other is not None and self[:3] == other[:3]

    def after(self, known: "Position | None") -> "Position":
        """This position, remembering the records that it replaces in other partitions."""
        if known is None or known.topic_id != self.topic_id or (known.partition == self.partition and not known.passed):
            return self
        earlier = [*known.passed, (known.partition, known.offset)]
        return self._replace(passed=[place for place in earlier if place[0] != self.partition])


_POSITION = TypeAdapter(Position)


def position_of(record: Record) -> Position:
    return Position(record.partition, record.offset, record.timestamp, record.topic_id, record.broker_clock)


def origin_of(record: Record) -> Position | None:
    """Where a replayed dead letter first stood. None for any other record."""
    if origin := record.header(ORIGIN_HEADER):
        with suppress(ValidationError, orjson.JSONEncodeError):  # Anyone may have written the header.
            return Position.load(_POSITION.validate_json(origin)._replace(passed=()).dump())
    return None


def origin_header(letter_headers: Mapping[str, bytes], letter_timestamp: int) -> tuple[str, bytes]:
    """The header for the replay of a dead letter. A letter from format 1 has only its own time to offer."""
    partition, offset = (int(letter_headers[f"risktag.{name}"]) for name in ("partition", "offset"))
    return ORIGIN_HEADER, letter_headers.get(ORIGIN_HEADER) or Position(partition, offset, letter_timestamp).dump()


def is_stale(position: Position, known: Position | None, replayed: bool = False) -> bool:
    """Whether the record at `position` came before the one at `known`.

    Offsets order a partition, and the broker's clock orders the rest. Producers' clocks may be wrong, so they never
    make a record stale unless it is `replayed`, and therefore known to be old.
    """
    if known is None:
        return False
    older = position.timestamp < known.timestamp
    older_by_clock = older and (replayed or (position.broker_clock and known.broker_clock))
    has_topic_ids = bool(position.topic_id and known.topic_id)
    if has_topic_ids and position.topic_id != known.topic_id:
        return older_by_clock
    if position.partition != known.partition:
        seen = any(partition == position.partition and offset >= position.offset for partition, offset in known.passed)
        return seen or older_by_clock
    # With no topic ids, a lower offset at a later time is the only sign that the topic was created again.
    same_topic = has_topic_ids or replayed or position.timestamp <= known.timestamp
    return same_topic and position.offset < known.offset
