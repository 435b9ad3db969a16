"""A workbook of one sheet, whose rows are encoded apart from it, and so on any core.

XlsxWriter makes everything but those rows. Through it, they would take longer than labelling them does.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from html import escape
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from risktag.errors import InputError

MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
MAX_EXACT_NUMBER = 10**15  # A spreadsheet rounds longer ones, such as account numbers.
FIRST_DAY, DAY_ZERO = datetime(1900, 3, 1), datetime(1899, 12, 30)  # Spreadsheets disagree about earlier dates.
DATE_FORMAT, DATE_STYLE = "yyyy-mm-dd", 1
SHEET = "xl/worksheets/sheet1.xml"
ADVICE = "Write a .csv or .jsonl file instead."

_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def sheet_rows(rows: Iterable[Sequence[object]]) -> bytes:
    """Text is always stored as text, never as a formula or a link."""
    return "".join(
        [f"<row>{''.join([_text(v) if type(v) is str else _value(v) for v in row])}</row>" for row in rows]
    ).encode()


@contextmanager
def streamed_sheet(path: Path, name: str, header: Sequence[str]) -> Iterator[Callable[[bytes], None]]:
    """Gives a function that appends the output of `sheet_rows`."""
    empty = _empty_workbook(name, len(header))
    before, after = re.sub(rb"<dimension [^>]*>", b"", empty.read(SHEET)).split(b"<sheetData/>")
    count = 1

    def append(rows: bytes) -> None:
        nonlocal count
        count += rows.count(b"<row>")
        if count > MAX_ROWS:
            raise InputError(f"A sheet holds at most {MAX_ROWS:,} rows. {ADVICE}")
        sheet.write(rows)

    with TemporaryDirectory(dir=path.parent, prefix=path.name) as scratch:
        with Path(scratch, "sheet").open("wb") as sheet:
            sheet.write(before + b"<sheetData>" + sheet_rows([header]))
            yield append
            sheet.write(b"</sheetData>" + after)
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
            for part in empty.namelist():
                if part != SHEET:
                    book.writestr(part, empty.read(part))
            book.write(sheet.name, SHEET)


def _empty_workbook(name: str, columns: int) -> ZipFile:
    from xlsxwriter import Workbook

    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet(name)
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, columns - 1, 18)
        sheet.set_column(columns, columns, None, book.add_format({"num_format": DATE_FORMAT}))  # Makes DATE_STYLE.
    return ZipFile(content)


@lru_cache(maxsize=1024)  # Most cells are one of a few names.
def _text(text: str) -> str:
    if len(text) > MAX_CELL_CHARACTERS:
        raise InputError(f"A value is longer than the {MAX_CELL_CHARACTERS:,} characters of a cell. {ADVICE}")
    safe = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return f'<c t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>' if text else "<c/>"


def _value(value: object) -> str:
    if value is None or value != value:
        return "<c/>"
    if (
        isinstance(value, float | int | Decimal)
        and not isinstance(value, bool)
        and abs(float(value)) < MAX_EXACT_NUMBER
    ):
        return f"<c><v>{value}</v></c>"
    if isinstance(value, date):
        moment = value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time())
        if moment >= FIRST_DAY:
            return f'<c s="{DATE_STYLE}"><v>{(moment - DAY_ZERO) / timedelta(days=1)}</v></c>'
    return _text(str(value))
