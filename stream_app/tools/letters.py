"""Dead letters as the tools read them: where each came from, and which incident it is about."""

from dataclasses import dataclass
from typing import Self

from risktag.fields import Fields
from stream_app.kafka.envelopes import read_id
from stream_app.kafka.records import Record
from stream_app.tools.reading import header_text


@dataclass
class Letter:
    record: Record  # On the dead-letter topic.
    topic: str
    partition: int
    offset: int
    original: Record | None = None  # The record at that place, if the topic still has it.

    @classmethod
    def parse(cls, record: Record) -> Self | None:
        """None if no worker wrote the record."""
        topic, partition, offset = (
            header_text(record, f"risktag.{name}") or "" for name in ("topic", "partition", "offset")
        )
        return cls(record, topic, int(partition), int(offset)) if partition.isdecimal() and offset.isdecimal() else None

    @property
    def content(self) -> Record:
        return self.original or self.record

    @property
    def sent_at(self) -> int:
        """The original's timestamp. A letter from format 1 does not give it, and its own must do."""
        stated = header_text(self.record, "risktag.timestamp") or ""
        return int(stated) if stated.isdecimal() else self.content.timestamp

    @property
    def is_cut(self) -> bool:
        return (self.original is None or self.original.cut_from is not None) and header_text(
            self.record, "risktag.cut_from"
        ) is not None

    def was_made_from(self, record: Record) -> bool:
        """Compares the bytes, since a topic that is made anew uses the same offsets again."""
        same_key = (record.key or b"").startswith(self.record.key or b"")
        return same_key and (record.value or b"").startswith(self.record.value or b"")

    def incident_id(self, fields: Fields) -> str | None:
        """The id that the worker found, unless `fields` says better where it is."""
        recorded = header_text(self.record, "risktag.id")
        if recorded and (self.is_cut or not fields.id_field):
            return recorded
        return read_id(self.content.key, self.content.value, fields) or recorded
