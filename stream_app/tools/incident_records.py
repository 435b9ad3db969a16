"""Turns a file's rows into records that a worker reads with no --id-field or --text-field."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from risktag.errors import InputError
from risktag.fields import Fields, Incident
from risktag.files.incident_columns import TITLES
from risktag.files.incidents import read_rows
from risktag.files.table import usual_columns
from risktag.files.writers import json_lines
from risktag.text.markup import escaped
from stream_app.kafka.admin import MAX_RECORD_BYTES
from stream_app.tools.sending import Outgoing

# A worker gives these names a meaning, so a column that merely has one of them is not passed on.
RESERVED = frozenset({"", "id", "title", "text", "before", "after", "__deleted"})
MAX_VALUE_BYTES = MAX_RECORD_BYTES - 10_000  # Leaves room for the key and Kafka's own framing.


def incident_records(path: Path, fields: Fields) -> Iterator[Outgoing]:
    """With no kept fields named, all other columns go along, since a worker may keep any of them."""
    for incident, row, found in read_rows(path, fields, need_ids=True, reads_every_column=not fields.keep):
        title_field, body_fields = _split_title(tuple(found.text_fields))
        others = incident.fields if fields.keep else _other_columns(row, body_fields)
        record = others | {"id": incident.id} | _title_and_text(incident, row, title_field, body_fields)
        value = json_lines([record]).rstrip()
        if len(value) > MAX_VALUE_BYTES:
            problem = f'{path}: the incident "{incident.id[:100]}" is over {MAX_VALUE_BYTES:,} bytes with its columns.'
            raise InputError(f"{problem} Name those to send with --keep.")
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


def _other_columns(row: Mapping[str, Any], body_fields: tuple[str, ...]) -> dict[str, Any]:
    """Each also under the name that --keep would match it by: "Loss USD" as loss_usd."""
    columns = {name: value for name, value in row.items() if name not in RESERVED and name not in body_fields}
    renamed = {_snake_case(name): value for name, value in columns.items()}
    return {name: value for name, value in renamed.items() if name not in RESERVED} | columns


@lru_cache(maxsize=4096)
def _snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
