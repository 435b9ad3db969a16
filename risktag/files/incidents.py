"""Reads incidents from a file."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path

from risktag.errors import InputError
from risktag.fields import Fields, Incident, Record, lookup
from risktag.files.formats.opening import open_table
from risktag.files.incident_columns import could_hold_incidents, describe_fields, recognise, resolve
from risktag.files.incident_rows import check_first_row, goes_on, is_note, is_rest_of_row, is_worded_total
from risktag.files.own_files import fixed_columns, restore
from risktag.files.table import Table, counted

BATCH_INCIDENTS = 1000
BATCH_CHARACTERS = 2_000_000


def read_incidents(
    path: str | Path,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    need_ids: bool = False,
) -> Iterator[Incident]:
    """Every row that holds an incident, in order. Kept fields go by the names that they were asked for.

    A row with no id gets its file's name and row number, which another file may repeat. `need_ids` refuses it.
    """
    return map(itemgetter(0), read_rows(path, fields, need_ids))


def read_rows(
    path: str | Path,
    fields: Fields,
    need_ids: bool = False,
    also_keep: Callable[[Table, Fields], Iterable[str]] = lambda *_: (),
) -> Iterator[tuple[Incident, Record, Fields]]:
    """Each incident with its whole row, and with the id and text fields as the file spells them.

    `also_keep` names further fields to keep, once it has seen the table and its id and text fields.
    """
    with open_table(path, partial(recognise, fields), could_hold_incidents) as table:
        restore(table)
        keep = {name: table.named_column(name) for name in fields.keep}
        if (fixed := fixed_columns(table.columns)) and not fields.text_fields:  # Its text has the title already.
            fields = Fields(fields.id_field or fixed[0], (fixed[1],))
        fields = resolve(table, fields, need_text=True)
        if need_ids and not fields.id_field:
            raise table.missing("is known to hold the id", "Name it with --id-field.")
        check_first_row(table, fields)
        keep |= {name: table.named_column(name) for name in also_keep(table, fields)}
        file_name, problems = Path(path).name, table.problems
        count = without_id = 0
        previous_id, previous_text = "", ""
        for number, record in table.records:
            try:
                incident_id, text = fields.id(record), fields.text(record) or ""
            except InputError as error:
                table.reject(error, number)
                continue
            if not (incident_id and text) and table.header and fields.id_field:
                if not text and (not incident_id or is_note(incident_id, previous_id)):
                    table.skip("neither an id nor a text", number)
                    continue
                if not text and incident_id == previous_id:
                    table.skip("the id of the row above, and no text", number)
                    continue
                if not incident_id and previous_id and goes_on(table, record, text, previous_text):
                    table.reject("the text seems to go on from the row above. Join them, or give it an id.", number)
            elif text[:1].islower() and table.header and is_rest_of_row(incident_id, previous_id, previous_text):
                table.reject("the row seems to go on from the one above. Put its text in quotation marks.", number)
            if not incident_id:
                if table.header and is_worded_total(table, fields, number, record, text):
                    table.skip("a total", number)
                    continue
                if table.header and len(record) < len(table.columns) and _has_text_last(record, fields):
                    table.caution("has too few cells, so a line break may have split its text", number)
                without_id += 1
                if need_ids:
                    table.reject("the incident has no id. Fill it in, or remove the row.", number)
            previous_id, previous_text = incident_id or "", text
            kept = {asked: lookup(record, column) for asked, column in keep.items()} if keep else {}
            if not problems:
                count += 1
                yield Incident(incident_id or f"{file_name}:{number}", text, kept), record, fields
        unnamed = f", {without_id:,} with no id" if without_id and fields.id_field else ""
        found = f"{describe_fields(table, fields)}; {counted(count, table.unit)}{unnamed}"
        table.report(found, [fields.id_field, *fields.text_fields, *keep.values()])


def _has_text_last(record: Record, fields: Fields) -> bool:
    return bool(record) and list(record)[-1] in fields.text_fields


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
