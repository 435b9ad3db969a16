"""Tables from the visible sheets of a workbook."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from risktag.errors import InputError
from risktag.files.cells import Row
from risktag.files.formats.delimited import read_delimited
from risktag.files.formats.grids import grid_table
from risktag.files.formats.streams import open_bytes, open_text
from risktag.files.formats.web_pages import read_web_page
from risktag.files.formats.workbook_parts import inspect
from risktag.files.table import Recognise, Table, quoted

ZIP_SIGNATURE = b"PK"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # An .xls file, or any workbook that has a password.
LARGEST_EXACT_FLOAT = 2**53


def read_workbook(path: Path, recognise: Recognise) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    with open_bytes(path) as file:
        if not file.read(len(OLE_SIGNATURE)).startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
            return _read_misnamed(path, recognise)
    padded = inspect(path)
    tables, hidden = [], []
    try:
        with open_bytes(path) as file, CalamineWorkbook.from_filelike(file) as book:
            for about in book.sheets_metadata:
                if about.visible != SheetVisibleEnum.Visible:
                    hidden.append(about.name)
                elif about.typ == SheetTypeEnum.WorkSheet:
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                    if sheet.start:
                        digits = {column - sheet.start[1]: n for column, n in padded.get(about.name, {}).items()}
                        rows = _as_shown(sheet.iter_rows(), digits)
                        tables.append(grid_table(f'{path}, sheet "{about.name}"', rows, recognise, about.name))
    except PasswordError:
        raise InputError(f"{path}: the workbook has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Open it, and save it again as .xlsx.") from None
    for table in tables if hidden else ():
        table.passed_over.append(f"hidden {quoted(hidden)}")
    return tables


def _read_misnamed(path: Path, recognise: Recognise) -> list[Table]:
    """Exports are often named .xls so that Excel opens them, whatever they hold."""
    with open_text(path) as file:
        start = file.read(2000).lstrip().casefold()
    if "<workbook" in start or "<ss:workbook" in start or start.startswith("mime-version"):
        kind = "a web archive (MHTML)" if start.startswith("mime") else "Excel 2003 XML"
        raise InputError(f"{path}: the file is {kind}, not a workbook. Open it, and save it as .xlsx.")
    if start.startswith("<"):
        if tables := read_web_page(path, recognise):
            return tables
        raise InputError(f"{path}: the file is HTML or XML with no table, not a workbook. Export it again.")
    return read_delimited(path, recognise)


def _as_shown(rows: Iterator[list[Any]], digits: dict[int, int]) -> Iterator[Row]:
    for row in rows:
        cells = [
            int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < LARGEST_EXACT_FLOAT else cell
            for cell in row
        ]
        for column, width in digits.items():
            if 0 <= column < len(cells) and type(cells[column]) is int:
                cells[column] = f"{cells[column]:0{width}}"
        yield cells
