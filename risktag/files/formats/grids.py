"""A table from rows of cells, with every row read, passed over by name, or refused."""

from collections.abc import Iterator
from itertools import chain, islice

from risktag.fields import Record
from risktag.files.cells import Row, could_be_headings, filled, is_blank, is_code, is_number
from risktag.files.formats.headers import (
    HEADER_WITHIN,
    column_names,
    find_header,
    is_surely_header,
    joined_header,
    recurs_below,
    translates,
)
from risktag.files.formats.stray_rows import continues, is_footer, is_total, may_be_stray
from risktag.files.formats.streams import HEAD_CHARACTERS
from risktag.files.table import Recognise, Table, counted, name_key
from risktag.limits import MAX_COLUMNS

Numbered = Iterator[tuple[int, Row]]


def grid_table(place: str, rows: Iterator[Row], recognise: Recognise, part: str = "") -> Table:
    """The rows under the header, wherever that is."""
    table = Table(place, [], (), part=part)
    head = _head(table, rows, HEADER_WITHIN)
    if all(map(is_blank, head)):
        return table
    index = find_header(head, recognise)
    header, below = head[index], head[index + 1 :] + _head(table, rows, index)
    table.header = index + 1
    if titles := sum(not is_blank(row) for row in head[:index]):
        table.passed_over.append(f"{counted(titles, 'row')} above the header")
    start = table.header + 1
    if below and (joined := joined_header(header, below[0], recognise)):
        header, below, start = joined, below[1:], start + 1
    table.columns = _with_unnamed(column_names(header), below)
    while below and _is_second_header(below[0], header, recognise) and not recurs_below(below[0], below[1:]):
        table.skip("a second header", start)
        below, start = below[1:], start + 1
    table.sample = [dict(zip(table.columns, row, strict=False)) for row in below if not is_blank(row) and row != header]
    table.records = _records(table, header, enumerate(chain(below, rows), start), recognise)
    return table


def _head(table: Table, rows: Iterator[Row], count: int) -> list[Row]:
    head, characters = [], 0
    for row in islice(rows, count):
        if len(row) > MAX_COLUMNS:
            raise table.error(f"a row has more than {MAX_COLUMNS:,} cells, which is the limit.", 0)
        head.append(row)
        if (characters := characters + sum(len(cell) for cell in row if isinstance(cell, str))) > HEAD_CHARACTERS:
            break
    return head


def _with_unnamed(names: list[str], below: list[Row]) -> list[str]:
    """A column with values but no heading gets a name, so that it is accounted for and a flag can choose it."""
    return [
        name or (f"Column {index + 1}" if any(filled(row[index : index + 1]) for row in below) else "")
        for index, name in enumerate(names)
    ]


def _is_second_header(row: Row, header: Row, recognise: Recognise) -> bool:
    """Some exports give each column a technical name, and a readable or translated one under it."""
    if translates(row, header):
        return True
    pairs = zip(column_names(row), column_names(header), strict=False)
    repeats_a_name = any(len(name) > 1 and name_key(name) == name_key(above) != "" for name, above in pairs)
    has_digits = any(map(is_code, filled(row)))
    return is_surely_header(row, recognise) or (repeats_a_name and could_be_headings(row) and not has_digits)


def _records(table: Table, header: Row, rows: Numbered, recognise: Recognise) -> Iterator[tuple[int, Record]]:
    columns, width = table.columns, len(table.columns)
    headings = {mark + name for name in filled(header) for mark in ("", "\ufeff")}  # Joined files repeat their mark.
    previous: Row = ()
    previous_number = table.header
    footers: list[tuple[int, Row]] = []  # Held back, until a row of data shows that they were none.
    for number, row in rows:
        first = row[0] if row else ""
        is_regular = len(row) == width == len(previous) and number == previous_number + 1
        # Most rows start with an id or a number, and are let by with these few tests.
        has_id = is_regular and (type(first) is not str or (first[-1:].isdigit() and " " not in first))
        if not is_regular or first in headings or (not has_id and may_be_stray(str(first), row)):
            if is_blank(row):
                continue
            cells, after_gap = filled(row), number > previous_number + 1
            if is_total(cells) and (len(cells) > 1 or width == 1) and any(map(is_number, cells)):
                table.skip("a total", number)
                continue
            if is_footer(row, previous, width, after_gap):
                footers.append((number, row))
                continue
            if [cell.lstrip("\ufeff").strip('"').casefold() for cell in cells] == _folded(header):
                table.skip("the header again", number)  # Exports that were joined, or paged, repeat it.
                continue
            if (after_gap or first in headings) and is_surely_header(row, recognise):
                table.reject("a second table starts here, with other columns. Give each table its own file.", number)
            elif len(row) > width and not is_blank(row[width:]):
                table.reject("more cells than the header has. Put text with a delimiter in quotation marks.", number)
            elif continues(row, previous, width):
                table.reject(
                    f"the row has {len(row)} of {width} cells, and seems to go on from row {previous_number}."
                    " Put text with a line break in quotation marks.",
                    number,
                )
        if footers:
            yield from ((held, dict(zip(columns, cells_held, strict=False))) for held, cells_held in footers)
            footers = []
        previous, previous_number = row, number
        yield number, dict(zip(columns, row, strict=False))
    for number, _ in footers:
        table.skip("a footer", number)


def _folded(row: Row) -> list[str]:
    return [cell.casefold() for cell in filled(row)]
