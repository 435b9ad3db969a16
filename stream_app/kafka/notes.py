"""What a group has learnt about a topic. It is committed with the offsets, so it outlives a worker."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from time import time

import orjson
from pydantic import BaseModel, Field, ValidationError

MAX_KEEP_BYTES = 2_000  # Notes must fit in the 4 kB that Kafka keeps with an offset.


class Notes(BaseModel):
    version: int = 1
    topic_id: str = Field(description="Offsets mean nothing on another topic of the same name.")
    since: int = Field(default_factory=lambda: int(time() * 1000), description="When the notes began, in ms.")
    partition_counts: set[int] = Field(default_factory=set, description="Each that the topic has had since.")
    partitioners: set[str] = Field(default_factory=set, description="Those that producers were seen to use.")
    needs_redis: bool = Field(False, description="An incident's records were seen to be in several partitions.")
    id_key_field: str | None = Field(None, description="A key field of another name that was seen to hold the id.")
    numeric_keys_are_ids: bool = True
    keep: list[str] | None = Field(None, description="The worker's --keep, so that `risktag send` knows what to send.")

    def set_keep(self, names: Sequence[str]) -> None:
        self.keep = list(names) if len(orjson.dumps(names)) <= MAX_KEEP_BYTES else None


def read_notes(metadata: str) -> Notes | None:
    """None for an offset that was committed by format 1, or reset by hand."""
    with suppress(ValidationError):
        return Notes.model_validate_json(metadata)
    return None


def merge_notes(topic_id: str, candidates: Iterable[Notes | None]) -> Notes:
    """The first notes that are about this topic, with what the others add. Each worker keeps its own."""
    relevant = [notes for notes in candidates if notes and notes.topic_id == topic_id]
    merged = relevant[0] if relevant else Notes(topic_id=topic_id)
    for notes in relevant[1:]:
        merged.partition_counts |= notes.partition_counts
        merged.partitioners |= notes.partitioners
        merged.needs_redis |= notes.needs_redis
        merged.numeric_keys_are_ids &= notes.numeric_keys_are_ids
        merged.id_key_field = merged.id_key_field or notes.id_key_field
    return merged
