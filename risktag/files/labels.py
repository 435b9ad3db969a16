"""Reads the categories that people gave: training labels, gold labels and filled review sheets."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from risktag.errors import InputError
from risktag.fields import Fields, Record, as_text, lookup
from risktag.files.formats.opening import open_table
from risktag.files.incidents import count_known, resolve
from risktag.files.levels import describe, folded, level_columns, one_line
from risktag.files.table import Table, named_columns, usual_columns
from risktag.taxonomy import Taxonomy

LABELS = ({"label", "goldlabel", "gold", "correctcategory"}, {"category", "labels"}, {"categorycode", "code", "path"})
# A review sheet's own columns. A text too long for one cell goes on in further ones.
SUGGESTIONS = ("Suggestion 1", "Suggestion 2", "Suggestion 3")
CONTINUED = "Text, continued"
LABELLED_BY_MODEL = "labelled_by_model"
QUEUE = "review_queue"
ADVICE = "Choose with --label-field."


class Label(NamedTuple):
    id: str
    text: str | None  # None when the file has only ids.
    category: int | None  # None for a text that is no incident.
    where: str  # The file and row, for messages.
    labelled_by_model: str | None = None  # The name of the language model that gave it, or None for a person.
    queue: str | None = None  # How the incident was picked for review. Only "random" is a fair sample.


def read_labels(
    path: str | Path,
    taxonomy: Taxonomy,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    label_fields: Sequence[str] | None = None,
    fields_may_be_absent: bool = False,
) -> list[Label]:
    """A label is a code, a name or a path, in one column or one for each level. Rows left blank are not labels.

    `fields_may_be_absent` is for a build, whose one set of flags describes its corpus and perhaps its labels too.
    """
    labels, blank, find = [], 0, _finder(taxonomy)
    with open_table(path, partial(_recognise, fields, label_fields or ())) as table:
        if SUGGESTIONS[0] in table.columns:  # A review sheet, whatever the columns of the file that it came from.
            fields, label_fields = Fields(), None
        fields = resolve(table, _present(fields, table.columns) if fields_may_be_absent else fields)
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
                llm, queue = (one_line(record.get(column)) or None for column in (LABELLED_BY_MODEL, QUEUE))
                labels.append(Label(incident_id, text, find(tuple(names)), table.where(number), llm, queue))
            except InputError as error:
                raise table.error(error, number) from None
    if not labels:
        raise table.error(f'no row has a category in "{columns[0]}". Fill some in, and save the file.', 0)
    if blank:
        logging.getLogger(__name__).warning("%s: left out %d rows with no category.", table.place, blank)
    return labels


def _present(fields: Fields, columns: Sequence[str]) -> Fields:
    has_id = fields.id_field and named_columns(columns, fields.id_field)
    has_text = any(named_columns(columns, name) for name in fields.text_fields)
    return Fields(fields.id_field if has_id else None, fields.text_fields if has_text else ())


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


def _finder(taxonomy: Taxonomy) -> Callable[[tuple[str, ...]], int | None]:
    as_typed: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
    for i, (category, lineage) in enumerate(zip(taxonomy, taxonomy.lineages, strict=True)):
        for names in (category.path, [str(category)], [category.name], [taxonomy[step].code for step in lineage]):
            as_typed[folded(names)].add(i)

    @cache
    def find(names: tuple[str, ...]) -> int | None:
        if len(names) == 1 and taxonomy.means_no_incident(names[0]):
            return None
        try:
            return taxonomy.find(names[0] if len(names) == 1 else names)
        except InputError:
            if len(found := as_typed[folded(names)]) != 1:
                raise
            return next(iter(found))

    return find
