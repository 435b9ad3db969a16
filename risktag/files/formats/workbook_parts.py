"""Looks into a workbook's archive for what Calamine does not tell: number formats, and the memory that it would need.

Calamine holds a sheet as a full rectangle, so one stray cell far from the data costs gigabytes.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile, is_zipfile

from risktag.errors import InputError
from risktag.files.formats.streams import open_bytes

SMALL_SHEET_CELLS = 10_000_000  # At 32 bytes each. A larger rectangle needs a byte of XML for every cell.
SMALL_PART_BYTES = 100_000_000
MAX_COMPRESSION = 100  # Real sheets pack about ten to one.
BLOCK_BYTES = 1 << 20

_FILLED_CELL = rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]*+(?<!/)>(?!</)'
_FILLED_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d[^<>]*+(?<!/)>(?!</)')
_LAST_FILLED_CELL = re.compile(rb".*" + _FILLED_CELL, re.DOTALL)
_CELL_ATTRIBUTES = re.compile(rb"<(?:\w+:)?c( [^<>]*+)(?<!/)>")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[ />])([^<>]*+)>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,9})"')
_PADDED = re.compile("00+")  # The number format that shows 123 as 00123.


def inspect(path: Path) -> dict[str, dict[int, int]]:
    """Refuses a workbook that would exhaust memory. Returns the digits of each sheet's columns with leading zeros."""
    try:
        with open_bytes(path) as file:
            if not is_zipfile(file):
                return {}
            with ZipFile(file) as archive:
                for part in archive.infolist():
                    if part.file_size > max(SMALL_PART_BYTES, MAX_COMPRESSION * part.compress_size):
                        problem = f"it unpacks to {part.file_size:,} bytes, over the limit for its size."
                        raise InputError(f"{path}: {problem} Save the rows as CSV.")
                if "content.xml" in archive.namelist():
                    _check_ods(path, archive)
                    return {}
                sheets, styles = _visible_sheets(archive), _padded_styles(archive)
                for name, member in sheets.items():
                    _check_sheet(f'{path}, sheet "{name}"', archive, member)
                return {name: _padded_columns(archive, member, styles) for name, member in sheets.items() if styles}
    except (BadZipFile, KeyError, ParseError) as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Open it, and save it again as .xlsx.") from None


def _visible_sheets(archive: ZipFile) -> dict[str, str]:
    """Each sheet's name, and its member of the archive."""
    members = {name.casefold().replace("\\", "/"): name for name in archive.namelist()}
    links = fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): link.get("Target", "").casefold().lstrip("/").removeprefix("xl/") for link in links}
    return {
        sheet.get("name", ""): members[f"xl/{targets[link]}"]
        for sheet in fromstring(archive.read(members["xl/workbook.xml"])).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and sheet.get("state", "visible") == "visible"
    }


def _blocks(archive: ZipFile, member: str) -> Iterator[bytes]:
    """The XML in pieces, none of which ends inside a tag."""
    with archive.open(member) as file:
        rest = b""
        while block := file.read(BLOCK_BYTES):
            whole, bracket, tail = block.rpartition(b"<")
            yield rest + (whole if bracket else tail)
            rest = bracket + tail if bracket else b""


def _check_sheet(place: str, archive: ZipFile, member: str) -> None:
    columns, last_row = {b"A"}, 0
    for block in _blocks(archive, member):
        columns.update(_FILLED_COLUMN.findall(block))
        if last := _LAST_FILLED_CELL.match(block):
            last_row = max(last_row, int(last[2]))
    _check_size(place, last_row, max(map(_column_index, columns)) + 1, archive.getinfo(member).file_size)


def _check_ods(path: Path, archive: ZipFile) -> None:
    row = column = last_row = last_column = 0
    for block in _blocks(archive, "content.xml"):
        for name, attributes in _ODS_TAG.findall(block):
            repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
            if name == b"table":
                row = last_row = last_column = 0
            elif name == b"table-row":
                row, column = row + repeats, 0
            else:
                column += repeats
                if b"value" in attributes:
                    last_row, last_column = row, max(last_column, column)
                    _check_size(str(path), last_row, last_column, archive.getinfo("content.xml").file_size)


def _check_size(place: str, rows: int, columns: int, xml_bytes: int) -> None:
    if rows * columns > max(SMALL_SHEET_CELLS, xml_bytes):
        from xlsxwriter.utility import xl_rowcol_to_cell

        raise InputError(
            f"{place}: stray cells stretch the sheet to {xl_rowcol_to_cell(rows - 1, columns - 1)}, which is over the"
            " limit for a nearly empty one. Delete the rows and columns past the data, and save it again."
        )


def _padded_styles(archive: ZipFile) -> dict[bytes, int]:
    """The digits of each cell style that shows leading zeros, as ids often do."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    try:
        styles = fromstring(archive.read("xl/styles.xml"))
    except ParseError:  # The values can be read without it.
        return {}
    formats = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind(".//{*}numFmt")}
    shown = (formats.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % index: len(code) for index, code in enumerate(shown) if _PADDED.fullmatch(code)}


def _padded_columns(archive: ZipFile, member: str, styles: dict[bytes, int]) -> dict[int, int]:
    digits = {}
    for text in _CELL_ATTRIBUTES.findall(next(_blocks(archive, member), b"")):
        cell = dict(re.findall(rb' (\w+)="([^"]*)"', text))
        if cell.get(b"s") in styles and cell.get(b"t", b"n") == b"n" and b"r" in cell:
            digits[_column_index(cell[b"r"].rstrip(b"0123456789"))] = styles[cell[b"s"]]
    return digits


def _column_index(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1
