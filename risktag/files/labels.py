"""Reads the categories that people gave: training labels, gold labels and filled review sheets."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from risktag.errors import InputError
from risktag.fields import Fields, Record, as_text, lookup
from risktag.files.incidents import TEXTS, count_known, resolve
from risktag.files.levels import describe, level_columns, one_line
from risktag.files.table import Table, named_columns, usual_columns
from risktag.files.tables import open_table
from risktag.taxonomy import Taxonomy

LABELS = ({"label", "goldlabel", "gold", "correctcategory"}, {"category", "labels"}, {"categorycode", "code", "path"})
# A review sheet's own columns. A text too long for one cell goes on in further ones.
SUGGESTIONS = ("Suggestion 1", "Suggestion 2", "Suggestion 3")
CONTINUED = "Text, continued"
ADVICE = "Choose with --label-field."


class Label(NamedTuple):
    id: str
    text: str | None  # None when the file has only ids.
    category: int
    where: str  # The file and row, for messages.


def read_labels(
    path: str | Path,
    taxonomy: Taxonomy,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    label_fields: Sequence[str] | None = None,
) -> list[Label]:
    """A label is a code, a name or a path, in one column or one for each level. Rows left blank are not labels."""
    labels, blank = [], 0
    with open_table(path, partial(_recognise, fields, label_fields or ())) as table:
        # A build passes the same fields for its corpus and its labels, but they describe only files like the corpus.
        if SUGGESTIONS[0] in table.columns:
            fields, label_fields = Fields(), None
        elif not any(named_columns(table.columns, name) for name in fields.text_fields):
            fields = Fields(fields.id_field) if not usual_columns(table.columns, TEXTS) else fields
        fields = resolve(table, fields)
        if not fields.id_field and not fields.text_fields:
            raise table.missing("is known to hold the id or the text", "Name it with --id-field or --text-field.")
        columns = [table.named_column(name, "--label-field") for name in label_fields or ()] or _label_columns(table)
        continued = [column for column in table.columns if column.startswith(CONTINUED)]
        for number, record in table.records:
            try:
                if not (names := _names(record, columns)):
                    blank += 1
                    continue
                if names[0] in SUGGESTIONS:
                    names = [one_line(record.get(names[0])) or names[0]]
                if continued:
                    record = {**record, "Text": "".join(as_text(record.get(part)) for part in ("Text", *continued))}
                incident_id, text = fields.id(record), fields.text(record) or None
                if not incident_id and not text:
                    raise InputError("the label has neither an id nor a text. Fill in one, or remove the row.")
                incident_id = incident_id or f"{Path(path).name}:{number}"
                labels.append(Label(incident_id, text, _find(taxonomy, names), table.where(number)))
            except InputError as error:
                raise table.error(error, number) from None
    if not labels:
        raise table.error(f'no row has a category in "{columns[0]}". Fill some in, and save the file.', 0)
    if blank:
        logging.getLogger(__name__).warning("%s: left out %d rows with no category.", table.place, blank)
    return labels


def _recognise(fields: Fields, label_fields: Sequence[str], columns: Sequence[str]) -> int:
    if label_fields and SUGGESTIONS[0] not in columns:
        has_label = bool(named_columns(columns, label_fields[0]))
    else:
        has_label = bool(usual_columns(columns, LABELS)) or any(column.level for column in describe(columns))
    known = count_known(fields, columns)
    return 1 + known if has_label and known else 0


def _label_columns(table: Table) -> list[str]:
    if label := table.usual_column(LABELS[:1], "category", ADVICE):
        return [label]
    if levels := level_columns(table, "name", ADVICE) or level_columns(table, "code", ADVICE):
        if usual_columns(table.columns, [{"category"}]) and not usual_columns(table.columns, [{"subcategory"}]):
            raise table.error(f'both "Category" and "{next(iter(levels.values()))}" may hold the category. {ADVICE}')
        return list(levels.values())
    if label := table.usual_column(LABELS[1:], "category", ADVICE):
        return [label]
    raise table.missing("is known to hold the category", "Name it with --label-field.")


def _names(record: Record, columns: Sequence[str]) -> list[str]:
    values = (lookup(record, column) for column in columns)
    return [name for value in values for name in map(one_line, value if isinstance(value, list) else [value]) if name]


def _find(taxonomy: Taxonomy, names: list[str]) -> int:
    if len(names) == 1:
        return taxonomy.find(names[0])
    by_code = [taxonomy.by_code.get(name) for name in names]
    if by_code[-1] is not None and taxonomy.lineages[by_code[-1]] == by_code:
        return by_code[-1]
    return taxonomy.find(names)
