"""Reads labels as their file has them, with no taxonomy."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from risktag.errors import InputError
from risktag.fields import Fields, Record, lookup
from risktag.files.formats.opening import open_table
from risktag.files.incident_columns import count_known, describe_fields, resolve
from risktag.files.levels import describe, level_columns, one_line
from risktag.files.own_files import LABELLED_BY_MODEL, QUEUE, SUGGESTIONS, fixed_columns, is_results, restore
from risktag.files.table import Table, counted, has_column, name_key, quoted, usual_columns

ANSWERS = ({"label", "goldlabel", "gold", "correctcategory"},)
LABELS = (*ANSWERS, {"category", "labels"}, {"categorycode", "code", "path"}, {"answer"})
ANSWERS_BESIDE_RESULTS = ({"correctcategory", "answer"}, *ANSWERS, {"category"})
RESULT_COLUMN = re.compile(r"level\d+(score|code)?|code|path|candidates")


class WrittenLabel(NamedTuple):
    id: str  # The file's name and row number, if `has_id` is false.
    text: str | None  # None when the file has only ids.
    names: tuple[str, ...]  # A code, a name or a path as one string, or a name for each level. Empty if left blank.
    fields: dict[str, Any]  # The kept fields.
    where: str  # The file and row, for messages.
    has_id: bool = True
    labelled_by_model: str | None = None
    queue: str | None = None
    number: int = 0  # Of the row.
    columns: tuple[str, ...] = ()  # Those that the label was read from.
    record: Record = MappingProxyType({})  # All its cells.


def read_written_labels(
    path: str | Path,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    label_fields: Sequence[str] | None = None,
    *,
    fields_may_be_absent: bool = False,
    keep_blank: bool = False,
    allow_results: bool = False,
    flag: str = "--label-field",
) -> list[WrittenLabel]:
    """A label is in one column, or in one for each level.

    `fields_may_be_absent` is for a build, whose one set of flags describes its corpus and perhaps its labels too.
    `keep_blank` also gives the rows with no label, as a register has them. A model's results are refused unless someone
    has added a column of answers, or `allow_results` is set. `flag` is the option that gives `label_fields`.
    """
    with open_table(path, partial(_recognise, fields, label_fields or ())) as table:
        restore(table)
        keep = {name: table.named_column(name) for name in fields.keep}
        if fixed := fixed_columns(table.columns):  # The flags describe the file that its incidents came from.
            id_column, text_column, label_column = fixed
            fields, label_fields = Fields(id_column, (text_column,)), [label_column]
            fields_may_be_absent = True
        columns = [table.named_column(name, flag) for name in label_fields or ()]
        beside_results = is_results(table.columns) and not allow_results and not fixed
        if allow_results and is_results(table.columns) and not columns:
            columns = [name for name in table.columns if re.fullmatch(r"level_\d+|path", name)]
        columns = _answer_columns(table, columns, flag) if beside_results else columns or _label_columns(table, flag)
        fields = resolve(table, _present(fields, table.columns) if fields_may_be_absent else fields)
        if not fields.id_field and not fields.text_fields:
            raise table.missing("is known to hold the id or the text", "Name it with --id-field or --text-field.")
        rows = list(_rows(table, Path(path).name, fields, columns, keep, keep_blank))
        labels = [row for row in rows if row.names]
        if not labels and not keep_blank and not table.problems:
            raise table.error(f'no row has a category in "{columns[0]}". Fill some in, and save the file.', 0)
        if beside_results and not label_fields and name_key(columns[0]) == "category" and len(labels) == len(rows):
            raise table.error(
                f'"{columns[0]}" is filled on every row of these results, as a column from --keep would be.'
                f' If it holds answers, say so with {flag} "{columns[0]}".'
            )
        if len(labels) < len(rows) and not keep_blank:
            table.cautions.append(f"It left out {counted(len(rows) - len(labels), 'row')} with no category.")
        found = f"{describe_fields(table, fields)}; category {quoted(columns)}; {counted(len(labels), 'label')}"
        own = table.columns if fixed else [LABELLED_BY_MODEL, QUEUE]
        table.report(found, [fields.id_field, *fields.text_fields, *columns, *keep.values(), *own])
    return rows if keep_blank else labels


def _rows(
    table: Table, file_name: str, fields: Fields, columns: Sequence[str], keep: dict[str, str], keep_blank: bool
) -> Iterator[WrittenLabel]:
    for number, record in table.records:
        try:
            names = _names(record, columns)
            incident_id, text = fields.id(record), fields.text(record) or None
            if names and not incident_id and not text and not keep_blank:
                raise InputError("the label has neither an id nor a text. Fill in one, or remove the row.")
        except InputError as error:
            table.reject(error, number)
            continue
        yield WrittenLabel(
            id=incident_id or f"{file_name}:{number}",
            text=text,
            names=names,
            fields={asked: lookup(record, column) for asked, column in keep.items()},
            where=table.where(number),
            has_id=bool(incident_id),
            labelled_by_model=one_line(record.get(LABELLED_BY_MODEL)) or None,
            queue=one_line(record.get(QUEUE)) or None,
            number=number,
            columns=tuple(columns),
            record=record,
        )


def _names(record: Record, columns: Sequence[str]) -> tuple[str, ...]:
    values = (lookup(record, column) for column in columns)
    parts = (part for value in values for part in (value if isinstance(value, list) else [value]))
    # A result's path is a list of steps, each with its name.
    names = [name for part in parts if (name := one_line(part.get("name", part) if isinstance(part, dict) else part))]
    if names and names[0] in SUGGESTIONS:
        return (one_line(record.get(names[0])) or names[0],)
    return tuple(names)


def _present(fields: Fields, columns: Sequence[str]) -> Fields:
    has_id = fields.id_field and has_column(columns, fields.id_field)
    has_text = any(has_column(columns, name) for name in fields.text_fields)
    return Fields(fields.id_field if has_id else None, fields.text_fields if has_text else ())


def _recognise(fields: Fields, label_fields: Sequence[str], columns: Sequence[str]) -> int:
    if label_fields and not fixed_columns(columns):
        has_label = has_column(columns, label_fields[0])
    else:
        has_label = bool(usual_columns(columns, LABELS)) or any(column.level for column in describe(columns))
    known = count_known(fields, columns)
    return 1 + known if has_label and known else 0


def _answer_columns(table: Table, named: list[str], flag: str) -> list[str]:
    """The columns that a person has added to a model's results."""
    if not named and (found := table.usual_column(ANSWERS_BESIDE_RESULTS, "answer", f"Choose with {flag}.")):
        return [found]
    if named and not any(RESULT_COLUMN.fullmatch(name_key(name.partition(".")[0])) for name in named):
        return named
    raise table.error(
        "these are a model's own results, with no answer column, so they are not a person's labels. Add a column"
        ' "Correct category" and fill it in on the rows that you have decided, or make a sheet with `risktag review`.',
        0,
    )


def _label_columns(table: Table, flag: str) -> list[str]:
    advice = f"Choose with {flag}."
    if label := table.usual_column(ANSWERS, "category", advice):
        return [label]
    if levels := level_columns(table, "name", advice) or level_columns(table, "code", advice):
        category = usual_columns(table.columns, [{"category"}])
        if category and category[0] not in levels.values():
            raise table.error(f'both "Category" and "{next(iter(levels.values()))}" may hold the category. {advice}')
        return list(levels.values())
    if label := table.usual_column(LABELS, "category", advice):
        return [label]
    raise table.missing("is known to hold the category", f"Name it with {flag}.")
