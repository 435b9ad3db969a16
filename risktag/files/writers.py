"""Writes files whole or not at all, and keeps users' text from becoming a formula."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import orjson

from risktag.errors import InputError
from risktag.files.tables import locate

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
MAX_EXACT_NUMBER = 10**15  # A spreadsheet rounds longer ones, such as account numbers.

_FORMULA_STARTS = frozenset("=+-@\t\r")
_NUMBER = re.compile(r"[+-][\d.,]*")


@contextmanager
def replacing(path: Path, *inputs: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` if the block succeeds."""
    if path.exists() and any(path.samefile(locate(source)[0]) for source in inputs):
        raise InputError(f"{path} is the input, and would be overwritten. Choose another name.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        scratch.touch(path.stat().st_mode if path.exists() else 0o666)  # What was private stays private.
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def json_lines(records: Iterable[object]) -> bytes:
    return b"".join([orjson.dumps(record, str, orjson.OPT_APPEND_NEWLINE) for record in records])


def csv_lines(rows: Iterable[Sequence[object]]) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(
        [_defused(cell) if type(cell) is str and cell[:1] in _FORMULA_STARTS else cell for cell in row] for row in rows
    )
    return lines.getvalue().encode()


def as_cell(value: object) -> object:
    """Lists and objects go into a cell as JSON."""
    return orjson.dumps(value, str).decode() if isinstance(value, list | dict) else value


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """An XlsxWriter workbook in flat memory, whose rows must be written in order."""
    from tempfile import TemporaryDirectory

    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory() as scratch:  # Or a failed run would leave its rows behind in the system's folder.
        options = {"default_date_format": "yyyy-mm-dd", "remove_timezone": True, "use_zip64": True}
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, **options})
        yield book
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def write_row(sheet: Any, number: int, row: Sequence[object]) -> None:
    """Never through XlsxWriter's `write`, which reads formulas and links into text."""
    if number >= MAX_SHEET_ROWS:
        raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Write a .csv or .jsonl file instead.")
    for column, value in enumerate(row):
        if value is None or value == "" or value != value:
            continue
        if type(value) in (float, int, Decimal) and abs(value) < MAX_EXACT_NUMBER:  # type: ignore[arg-type]
            sheet.write_number(number, column, value)
        elif isinstance(value, date):
            sheet.write_datetime(number, column, value)
        elif len(text := str(value)) > MAX_CELL_CHARACTERS:
            problem = f"Row {number + 1} has a value longer than the {MAX_CELL_CHARACTERS:,} characters of a cell."
            raise InputError(f"{problem} Write a .csv or .jsonl file instead.")
        elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the sheet as XML.
            sheet.write_rich_string(number, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(number, column, text)


def _defused(text: str) -> str:
    return text if _NUMBER.fullmatch(text) else f"'{text}"
