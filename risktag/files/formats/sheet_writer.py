"""Writes a workbook of one sheet, row by row in flat memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile

from risktag.errors import InputError

MAX_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767  # In UTF-16 units, so an emoji counts as two.
MAX_EXACT_NUMBER = 10**15  # A spreadsheet rounds longer ones, such as account numbers.
FIRST_DAY = date(1900, 3, 1)  # Spreadsheets disagree about earlier dates.
COLUMN_WIDTH = 18
XLSXWRITER_VERSION = b"<AppVersion>12.0000<"  # It writes as Excel 2007 did.
ADVICE = "Write a .csv or .jsonl file instead."

Rows = Iterable[Sequence[object]]


@contextmanager
def sheet_writer(path: Path, name: str, header: Sequence[str]) -> Iterator[Callable[[Rows], None]]:
    """Gives a function that appends rows."""
    from xlsxwriter import Workbook

    written = 0

    def append(rows: Rows) -> None:
        nonlocal written
        for row in rows:
            if written == MAX_ROWS:
                raise InputError(f"A sheet holds at most {MAX_ROWS:,} rows. {ADVICE}")
            for column, value in enumerate(row):
                write_value(sheet, written, column, value)
            written += 1

    options = {"constant_memory": True, "use_zip64": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd"}
    with (
        TemporaryDirectory(dir=path.parent, prefix=path.name) as scratch,
        Workbook(path, {**options, "tmpdir": scratch}) as book,
    ):
        sheet = book.add_worksheet(name)
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, len(header) - 1, COLUMN_WIDTH)
        append([header])
        yield append


def is_as_written(path: Path) -> bool:
    """Whether nobody has saved the workbook since, perhaps with edits. Each program leaves its own version in it."""
    try:
        with ZipFile(path) as book:
            return XLSXWRITER_VERSION in book.read("docProps/app.xml")
    except (BadZipFile, KeyError):
        return False


def write_text(sheet: Any, row: int, column: int, text: str) -> None:
    """Stores text as text. XlsxWriter's own `write` would make formulas and links of it, and cut it short."""
    if len(text) * 2 > MAX_CELL_LENGTH and len(text.encode("utf-16-le", "replace")) // 2 > MAX_CELL_LENGTH:
        problem = f"Row {row + 1} has a value longer than the {MAX_CELL_LENGTH:,} characters of a cell."
        raise InputError(f"{problem} {ADVICE}")
    if text.startswith("<r>") and text.endswith("</r>"):  # `write_string` would copy this into the sheet as XML.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(row, column, text)


def write_value(sheet: Any, row: int, column: int, value: object) -> None:
    if isinstance(value, str):
        write_text(sheet, row, column, value)
    elif value is None or value != value:  # NaN is not equal to itself.
        return
    elif _is_exact_number(value):
        sheet.write_number(row, column, value)
    elif isinstance(value, date) and (value.date() if isinstance(value, datetime) else value) >= FIRST_DAY:
        sheet.write_datetime(row, column, value)
    else:
        write_text(sheet, row, column, str(value))


def _is_exact_number(value: object) -> bool:
    is_number = isinstance(value, float | int | Decimal) and -MAX_EXACT_NUMBER < value < MAX_EXACT_NUMBER
    return is_number and not isinstance(value, bool)
