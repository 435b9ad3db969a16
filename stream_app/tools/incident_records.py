"""Turns a file's rows into records that a worker reads with no --id-field or --text-field."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from risktag.amounts import is_amount, is_amount_name
from risktag.errors import InputError
from risktag.fields import Fields, Incident, Record
from risktag.files.incident_columns import TITLES
from risktag.files.incidents import read_rows
from risktag.files.table import Table, usual_columns
from risktag.files.writers import json_lines
from risktag.text.markup import escaped
from stream_app.kafka import exact_json
from stream_app.kafka.admin import MAX_RECORD_BYTES
from stream_app.tools.sending import Outgoing

# A worker gives these names a meaning, so a column that merely has one of them is not passed on.
RESERVED = frozenset({"", "id", "title", "text", "before", "after", "__deleted"})
MAX_VALUE_BYTES = MAX_RECORD_BYTES - 10_000  # Leaves room for the key and Kafka's own framing.


class ColumnChoice:
    """Chooses the columns that go on Kafka beside the id and the text. Any other may be private, and stays behind.

    They are those of --keep, or else those that the workers keep, or if that is not known the amounts.
    """

    def __init__(self, fields: Fields, workers_keep: Sequence[str] | None) -> None:
        self._fields, self._workers_keep = fields, workers_keep
        self.names: list[str] = []  # The fields that the file supplies, as a worker would name them.
        self.held_back: list[str] = []

    def __call__(self, table: Table, found: Fields) -> list[str]:
        named = {_column_for(table, name) for name in self._fields.keep}
        if self._workers_keep is not None:
            names = [name for name in self._workers_keep if _column_for(table, name)]
            names = [name for name in names if not named or _column_for(table, name) in named]
        elif named:
            names = []
        else:
            amounts = [column for column in table.columns if _holds_amounts(table, column)]
            names = [name for column in amounts for name in (column, _snake_case(column))]
        self.names = [*self._fields.keep, *(name for name in names if name not in RESERVED)]
        sent = {found.id_field, *found.text_fields, *(_column_for(table, name) for name in self.names)}
        self.held_back = [column for column in table.columns if column and column not in sent]
        return self.names


def incident_records(
    path: Path, fields: Fields, choice: ColumnChoice | None = None, current: Mapping[str, Record] | None = None
) -> Iterator[Outgoing]:
    """`current` has, by id, the values of kept fields that the file does not supply."""
    for incident, row, found in read_rows(path, fields, True, choice or ColumnChoice(fields, None)):
        title_field, body_fields = _split_title(tuple(found.text_fields))
        earlier = current.get(incident.id, {}) if current else {}
        kept = {name: orjson.Fragment(exact_json.dumps(value)) for name, value in earlier.items()} | incident.fields
        record = kept | {"id": incident.id} | _title_and_text(incident, row, title_field, body_fields)
        value = json_lines([record]).rstrip()
        if len(value) > MAX_VALUE_BYTES:
            problem = f'{path}: the incident "{incident.id[:100]}" is over {MAX_VALUE_BYTES:,} bytes with its columns.'
            raise InputError(f"{problem} Name fewer with --keep.")
        yield Outgoing(incident.id.encode(), value)


@lru_cache(maxsize=8)
def _split_title(text_fields: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """The field of the title, if the text starts with one, and those of the body."""
    if usual_columns(text_fields[:1], TITLES):
        return text_fields[0], text_fields[1:]
    return None, text_fields


def _title_and_text(
    incident: Incident, row: Mapping[str, Any], title_field: str | None, body_fields: tuple[str, ...]
) -> dict[str, str]:
    """Escaped, because their markup has been stripped here and the worker strips what it gets."""
    title = Fields(text_fields=[title_field]).text(row) if title_field else None
    if title is None:
        return {"text": escaped(incident.text)}
    body = Fields(text_fields=body_fields).text(row) if body_fields else None
    return {"title": escaped(title), "text": escaped(body or "")}


def _column_for(table: Table, name: str) -> str | None:
    with suppress(InputError):
        return table.named_column(name)
    return None


def _holds_amounts(table: Table, column: str) -> bool:
    values = table.values(column)
    return is_amount_name(column) and 2 * sum(map(is_amount, values)) >= len(values)


def _snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
