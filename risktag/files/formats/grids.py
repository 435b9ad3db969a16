"""Tables from rows of cells: CSV and TSV here, and a workbook's sheets."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from risktag.errors import InputError
from risktag.fields import Record, as_text
from risktag.files.formats.streams import open_bytes, open_text
from risktag.files.table import Recognise, Table
from risktag.limits import MAX_TEXT_BYTES

HEADER_WITHIN = 50  # Rows of titles and notes that may stand above the header.
LONGEST_HEADING = 200
DELIMITERS = "\t,;|"  # Tab first: a file of one column ties, and its commas are then left alone.

Row = Sequence[Any]


def read_delimited(path: Path, recognise: Recognise) -> list[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_BYTES))
    with open_text(path) as file:
        head = list(islice(file, HEADER_WITHIN))
        encoding = file.encoding

    def fit(delimiter: str) -> tuple[int, int]:
        rows: list[Row] = []
        with suppress(csv.Error):  # Reported with its row when the file is read.
            rows.extend(csv.reader(head, delimiter=delimiter, skipinitialspace=True))
        return max((_fit(row, recognise) for row in rows), default=(0, 0))

    file = io.TextIOWrapper(open_bytes(path), encoding, newline="")
    return [grid_table(str(path), _split(file, max(DELIMITERS, key=fit), path), recognise)]


def _split(file: IO[str], delimiter: str, path: Path) -> Iterator[Row]:
    number = 0
    with file:
        try:
            # Strict, or a quotation mark left open would swallow the rows after it.
            for row in csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True):
                number += 1
                yield row
        except csv.Error as error:
            raise InputError(
                f"{path}, row {number + 1}: a quotation mark is out of place, or a cell is over the limit ({error}). "
                'Put the whole cell in quotation marks, and double those inside it ("").'
            ) from None


def grid_table(place: str, rows: Iterator[Row], recognise: Recognise) -> Table:
    """The rows under the header, wherever that is."""
    head = list(islice(rows, HEADER_WITHIN))
    if not head:
        return Table(place, [], ())
    at = max(range(len(head)), key=lambda i: _fit(head[i], recognise))
    table = Table(place, _columns(head[at]), (), header=at + 1)
    return table._replace(records=_records(table, head[at], chain(head[at + 1 :], rows)))


def _fit(row: Row, recognise: Recognise) -> tuple[int, int]:
    """The header is the first row with the most known names, or failing that with the most cells."""
    columns = _columns(row)
    return recognise([name for name in columns if len(name) <= LONGEST_HEADING]), sum(map(bool, columns))


def _columns(row: Row) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for cell in row:
        name = " ".join(as_text(cell).split())
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return names


def _records(table: Table, header: Row, rows: Iterable[Row]) -> Iterator[tuple[int, Record]]:
    columns, width = table.columns, len(table.columns)
    for number, row in enumerate(rows, table.header + 1):
        if _is_blank(row) or row == header:  # Exports that were joined, or paged, repeat their header.
            continue
        if len(row) > width and not _is_blank(row[width:]):
            raise table.error("more cells than the header has. Put text with a delimiter in quotation marks.", number)
        yield number, dict(zip(columns, row, strict=False))


def _is_blank(row: Row) -> bool:
    for cell in row:  # noqa: SIM110 (any() would cost a generator for each row)
        if type(cell) is not str or (cell and not cell.isspace()):
            return False
    return True
