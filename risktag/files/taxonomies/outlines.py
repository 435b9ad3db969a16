"""A text file with no header: a path on each line, or names indented under their parents."""

import re
from pathlib import Path

from risktag.fields import Record
from risktag.files.formats.opening import all_tables
from risktag.files.formats.streams import read_whole
from risktag.files.table import Table
from risktag.files.taxonomies.columns import recognise
from risktag.files.taxonomies.numbering import MARK

_CODE_FIRST = re.compile(r"(\d+) - (.+)|(\d+(?:\.\d+)*)[.)]?\s+(.+)")  # "5 - Fraud > Cards", or "1.2 Cards".
MARKDOWN_LEVELS = 6


def read(path: Path) -> Table | None:
    """None if the file is a table, which the usual reader then takes or refuses."""
    lines = {number: line.rstrip() for number, line in enumerate(read_whole(path).splitlines(), 1) if line.strip()}
    if any(line.startswith("## ") for line in lines.values()) and not any(">" in line for line in lines.values()):
        lines = {number: _indented(line) for number, line in lines.items()}
    comments = [number for number, line in lines.items() if line.lstrip().startswith(("#", "//"))]
    for number in comments:
        del lines[number]
    if not lines or _is_table(path, lines):
        return None
    # With no heading to say so, a slash on most lines is the sign of paths.
    name = "path" if 2 * sum("/" in line for line in lines.values()) > len(lines) else "name"
    rows = _rows(lines, name)
    columns = [name, "code"] if all(row["code"] for row in rows.values()) else [name]
    table = Table(str(path), columns, rows.items(), "line")
    for number in comments:
        table.skip("a comment", number)
    return table


def _indented(line: str) -> str:
    """A line of a Markdown outline, with an indent in place of a heading's marks. Other lines go below any heading."""
    marks, _, name = line.partition(" ")
    return "  " * len(marks) + name if set(marks) == {"#"} else "  " * MARKDOWN_LEVELS + "  " + line


def _is_table(path: Path, lines: dict[int, str]) -> bool:
    has_paths = any(">" in line for line in lines.values())
    with all_tables(path, recognise) as (table,):
        is_wide = len([name for name in table.columns if name]) > 1
        if recognise(table.columns) and not any(">" in name for name in table.columns):
            return is_wide or table.header == min(lines) or not has_paths
        return is_wide and not has_paths and all(len(row) == len(table.columns) for row in table.sample)


def _rows(lines: dict[int, str], column: str) -> dict[int, Record]:
    """Each name keeps its indent, which may give its level."""
    names = {number: MARK.sub("", line.strip()) for number, line in lines.items()}
    codes = {number: _CODE_FIRST.fullmatch(name) for number, name in names.items()}
    has_codes = all(codes.values())
    rows: dict[int, Record] = {}
    for number, line in lines.items():
        code, name = filter(None, found.groups()) if has_codes and (found := codes[number]) else ("", names[number])
        indent = line[: len(line) - len(line.lstrip())] + ("  " if MARK.match(line) else "")
        rows[number] = {column: indent + name, "code": code}
    return rows
