"""Reads incidents, finding the id and text columns by their usual names."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from risktag.errors import InputError
from risktag.fields import Fields, Incident, lookup
from risktag.files.formats.opening import open_table
from risktag.files.own_files import restored
from risktag.files.table import Table, named_columns, usual_columns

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
    {"example", "exampletext"},
)
TITLES = ({"title", "headline"}, {"incidenttitle", "eventtitle"}, {"summary", "subject", "shortdescription"})

log = logging.getLogger(__name__)


def read_incidents(
    path: str | Path,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    need_ids: bool = False,
    keep_others: bool = False,
) -> Iterator[Incident]:
    """Every row that is not blank, in order. Kept fields go by the names that they were asked for.

    A row with no id gets its file's name and row number, which another file may repeat. `need_ids` refuses it.
    `keep_others` keeps every column that holds neither the id nor the text.
    """
    with open_table(path, partial(_recognise, fields)) as table:
        table = restored(table)
        keep = {name: table.named_column(name, "--keep") for name in fields.keep}
        fields = resolve(table, fields)
        if need_ids and not fields.id_field:
            raise table.missing("is known to hold the id", "Name it with --id-field.")
        if not fields.text_fields:
            raise table.missing("is known to hold the text", "Name it with --text-field.")
        name = Path(path).name
        for number, record in table.records:
            try:
                incident_id, text = fields.id(record), fields.text(record)
            except InputError as error:
                raise table.error(error, number) from None
            if need_ids and not incident_id:
                raise table.error("the incident has no id. Fill it in, or remove the row.", number)
            kept = {asked: lookup(record, column) for asked, column in keep.items()} if keep else {}
            if keep_others:
                used = ("", fields.id_field, *fields.text_fields)
                kept = {column: value for column, value in record.items() if column not in used} | kept
            yield Incident(incident_id or f"{name}:{number}", text or "", kept)


def in_batches(incidents: Iterable[Incident]) -> Iterator[list[Incident]]:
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
    """The id and text fields, spelt as this table spells them. `text_fields` stays empty if it has no text."""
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
            log.warning(warning, table.place, title)
        for column in usual_columns(table.columns, [set.union(*TEXTS)]):
            if column != text:
                warning = '%s: "%s" is read, and "%s" is not. To read both, name each with --text-field.'
                log.warning(warning, table.place, text, column)
        if title or text:
            text_fields = [title or "title", text or "text"]  # A JSON record far down may be the first to have one.
    return Fields(id_field, tuple(text_fields))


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
