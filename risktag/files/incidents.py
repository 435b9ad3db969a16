"""Reads incidents, finding the id and text columns by their usual names."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from risktag.errors import InputError
from risktag.fields import Extracted, Fields
from risktag.files.table import Table, named_columns, usual_columns
from risktag.files.tables import open_table

BATCH_INCIDENTS, BATCH_CHARACTERS = 1000, 2_000_000

# The first group of each has risktag's own name and that of an ORX News export.
IDS = (
    {"id", "storyreferencenumber"},
    {
        subject + name
        for subject in ("incident", "event", "case")
        for name in ("id", "ref", "reference", "no", "number")
    },
    {"reference", "referencenumber", "ref", "refno", "key"},
)
TEXTS = (
    {"text", "digesttext"},
    {subject + name for subject in ("", "incident", "event") for name in ("description", "narrative", "text")},
    {"details", "body", "story", "whathappened", "longdescription"},
)
TITLES = ({"title", "headline"}, {"incidenttitle", "eventtitle"}, {"summary", "subject", "shortdescription"})


def read_incidents(path: str | Path, fields: Fields = Fields()) -> Iterator[Extracted]:  # noqa: B008 (frozen)
    """Every row that is not blank, in order. A row with no id gets its file's name and row number as one."""
    with open_table(path, partial(_recognise, fields)) as table:
        fields = resolve(table, fields)
        if not fields.text_fields:
            raise table.missing("is known to hold the text", "Name it with --text-field.")
        name = Path(path).name
        for number, record in table.records:
            try:
                incident = Extracted(
                    fields.id(record) or f"{name}:{number}", fields.text(record) or "", fields.kept(record)
                )
            except InputError as error:
                raise table.error(error, number) from None
            yield incident


def in_batches(incidents: Iterable[Extracted]) -> Iterator[list[Extracted]]:
    """Batches that are small in memory, however long their texts."""
    batch, characters = [], 0
    for incident in incidents:
        batch.append(incident)
        characters += len(incident.text)
        if len(batch) == BATCH_INCIDENTS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def resolve(table: Table, fields: Fields) -> Fields:
    """The same fields, spelt as this table spells them. `text_fields` stays empty if it has no text."""
    if fields.id_field:
        id_field: str | None = table.named_column(fields.id_field, "--id-field")
    else:
        id_field = table.usual_column(IDS, "id", "Choose one with --id-field.")
    text_fields = [table.named_column(name, "--text-field") for name in fields.text_fields]
    if not text_fields:
        advice = "Choose one, or several, with --text-field."
        title, text = table.usual_column(TITLES, "title", advice), table.usual_column(TEXTS, "text", advice)
        if title and not text:
            warning = '%s: only "%s" is read. If another column holds the text, name each with --text-field.'
            logging.getLogger(__name__).warning(warning, table.place, title)
        if title or text:
            text_fields = [title or "title", text or "text"]  # A JSON record far down may be the first to have one.
    return Fields(id_field, tuple(text_fields), tuple(table.named_column(name, "--keep") for name in fields.keep))


def count_known(fields: Fields, columns: Sequence[str]) -> int:
    named = [name for name in (fields.id_field, *fields.text_fields, *fields.keep) if name]
    usual = sum(bool(usual_columns(columns, names)) for names in (IDS, TEXTS, TITLES))
    return usual + sum(bool(named_columns(columns, name)) for name in named)


def _recognise(fields: Fields, columns: Sequence[str]) -> int:
    if fields.text_fields:
        has_text = named_columns(columns, fields.text_fields[0])
    else:
        has_text = usual_columns(columns, (*TEXTS, *TITLES))
    return count_known(fields, columns) if has_text else 0
