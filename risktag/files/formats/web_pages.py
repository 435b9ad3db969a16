"""The tables of an HTML page. Many systems export one, and name it .xls."""

import re
from collections.abc import Iterator
from pathlib import Path

from risktag.files.cells import Row
from risktag.files.formats.grids import grid_table
from risktag.files.formats.streams import read_whole
from risktag.files.table import Recognise, Table
from risktag.text.markup import plain_text

_TABLE_TAG = re.compile(r"<(/?)(table|tr|td|th)(\s[^<>]*+)?>", re.IGNORECASE)
_COLSPAN = re.compile(r"""colspan\s*=\s*["']?(\d{1,3})""", re.IGNORECASE)


def read_web_page(path: Path, recognise: Recognise) -> list[Table]:
    return [
        grid_table(f"{path}, table {number}", _of_one_width(rows), recognise, part=str(number))
        for number, rows in enumerate(filter(None, _grids(read_whole(path))), 1)
    ]


def _grids(page: str) -> list[list[list[str]]]:
    """The rows of each outermost table. A table inside a cell is part of that cell's text."""
    grids: list[list[list[str]]] = []
    depth = 0
    cell: re.Match[str] | None = None  # The tag that opened the current cell. End tags are optional.
    for tag in _TABLE_TAG.finditer(page):
        is_end, name = bool(tag[1]), tag[2].lower()
        if name == "table" and not is_end:
            depth += 1
            if depth == 1:
                grids.append([])
        elif depth == 1:
            if cell:
                span = _COLSPAN.search(cell[3] or "")
                grids[-1][-1].append(plain_text(f"<p>{page[cell.end() : tag.start()]}</p>"))
                grids[-1][-1] += [""] * (int(span[1]) - 1 if span else 0)
            cell = tag if name in ("td", "th") and not is_end else None
            if (name == "tr" and not is_end) or (cell and not grids[-1]):
                grids[-1].append([])
        if name == "table" and is_end:
            depth = max(depth - 1, 0)
    return grids


def _of_one_width(rows: list[list[str]]) -> Iterator[Row]:
    width = max(map(len, rows))
    return (row + [""] * (width - len(row)) for row in rows)
