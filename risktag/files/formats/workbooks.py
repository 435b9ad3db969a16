"""Tables from the visible sheets of a workbook."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from risktag.errors import InputError
from risktag.files.formats.grids import HEADER_WITHIN, Row, grid_table
from risktag.files.formats.streams import open_bytes
from risktag.files.table import Recognise, Table

_PADDED = re.compile("00+")  # The number format that shows 123 as 00123.


def read_workbook(path: Path, recognise: Recognise) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    tables = []
    try:
        with open_bytes(path) as file, CalamineWorkbook.from_filelike(file) as book:
            padded = _padded_columns(path)
            for about in book.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                    if sheet.start:
                        digits = {i - sheet.start[1]: n for (name, i), n in padded.items() if name == about.name}
                        table = grid_table(
                            f'{path}, sheet "{about.name}"', _as_shown(sheet.iter_rows(), digits), recognise
                        )
                        tables.append(table._replace(part=about.name))
    except CalamineError as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again, with no password.") from None
    return tables


def _as_shown(rows: Iterator[Row], digits: dict[int, int]) -> Iterator[Row]:
    for row in rows:
        cells = [int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell for cell in row]
        for column, width in digits.items():
            if type(cells[column]) is int:
                cells[column] = f"{cells[column]:0{width}}"
        yield cells


def _padded_columns(path: Path) -> dict[tuple[str, int], int]:
    """The digits of each sheet's columns that show leading zeros, as ids often do.

    Calamine gives no formats. Openpyxl does, but is far slower, so it opens only a workbook that has such a one.
    """
    formats = []
    with suppress(BadZipFile, KeyError), ZipFile(path) as archive:  # Other kinds of workbook have no such part.
        formats = re.findall(r'formatCode="([^"]*)"', archive.read("xl/styles.xml").decode())
    if not any(map(_PADDED.fullmatch, formats)):
        return {}
    from openpyxl import load_workbook

    with path.open("rb") as file, closing(load_workbook(file, read_only=True, data_only=True)) as book:
        return {
            (sheet.title, cell.column - 1): len(cell.number_format)
            for sheet in book.worksheets
            for row in sheet.iter_rows(max_row=2 * HEADER_WITHIN)
            for cell in row
            if isinstance(cell.value, int | float) and _PADDED.fullmatch(cell.number_format)
        }
