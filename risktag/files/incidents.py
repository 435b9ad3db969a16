"""Reads incidents from a file."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path

from risktag.errors import InputError
from risktag.fields import Fields, Incident, Record, lookup
from risktag.files.cells import filled, is_code, is_prose
from risktag.files.formats.opening import open_table
from risktag.files.incident_columns import could_hold_incidents, describe_fields, recognise, resolve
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
        _check_first_row(table, fields)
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
                if not text and (not incident_id or _is_note(incident_id, previous_id)):
                    table.skip("neither an id nor a text", number)
                    continue
                if not text and incident_id == previous_id:
                    table.skip("the id of the row above, and no text", number)
                    continue
                if not incident_id and previous_id and _goes_on(table, record, text, previous_text):
                    table.reject("the text seems to go on from the row above. Join them, or give it an id.", number)
            elif text[:1].islower() and table.header and _is_rest_of_row(incident_id, previous_id, previous_text):
                table.reject("the row seems to go on from the one above. Put its text in quotation marks.", number)
            if not incident_id:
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


def _check_first_row(table: Table, fields: Fields) -> None:
    """A second header need not have a known name, as when it is in another language."""
    if not table.header or not fields.id_field or len(table.sample) < 2:
        return
    first, *others = table.sample
    cells = filled(list(first.values()))
    has_only_names = not any(is_prose(cell) or any(map(str.isdigit, cell)) for cell in cells)
    if has_only_names and len(cells) == len(filled(table.columns)):
        ids = [filled([record.get(fields.id_field)]) for record in others]
        if sum(is_code(cell[0]) for cell in ids if cell) >= max(1 if len(cells) > 2 else 2, len(ids) - 1):
            problem = f'the row under the header, which starts with "{cells[0]}", seems to be a second header.'
            raise table.error(f"{problem} Remove it, or give it an id like the others.", table.header + 1)


def _is_note(cell: str, previous_id: str) -> bool:
    """Whether the id column holds words, such as the heading of a section, in place of an id."""
    return not is_code(cell) and (" " in cell or is_code(previous_id))


def _is_rest_of_row(cell: str | None, previous_id: str, previous_text: str) -> bool:
    """After a line break in a text, the words up to the next comma land in the id column."""
    are_words = bool(cell and re.fullmatch(r"[A-Z][a-z]+|[A-Za-z]+( [A-Za-z]+)+", cell))
    return are_words and is_code(previous_id) and previous_text[:1].isupper()


def _goes_on(table: Table, record: Record, text: str, previous_text: str) -> bool:
    is_alone = len(filled(table.columns)) > 2 and len(filled(list(record.values()))) == 1
    return (text[0].islower() and previous_text[:1].isupper()) or (is_alone and not previous_text.endswith("."))
