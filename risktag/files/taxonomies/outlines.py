"""A text file with no header: a path on each line, or names indented under their parents."""

import re
from pathlib import Path

from risktag.fields import Record
from risktag.files.formats.opening import all_tables
from risktag.files.formats.streams import read_whole
from risktag.files.table import Table
from risktag.files.taxonomies.columns import recognise

_CODE_FIRST = re.compile(r"(\d+) - (.+)|(\d+(?:\.\d+)*)[.)]?\s+(.+)")  # "5 - Fraud > Cards", or "1.2 Cards".
_BULLET = re.compile(r"^[-*•+] +")


def read(path: Path) -> Table | None:
    """None if the file is a table, which the usual reader then takes or refuses."""
    lines = {number: line.rstrip() for number, line in enumerate(read_whole(path).splitlines(), 1) if line.strip()}
    comments = [number for number, line in lines.items() if line.lstrip().startswith(("#", "//"))]
    for number in comments:
        del lines[number]
    if not lines or _is_table(path, lines):
        return None
    rows = _rows(lines)
    columns = ["name", "code"] if all(row["code"] for row in rows.values()) else ["name"]
    table = Table(str(path), columns, rows.items(), "line")
    for number in comments:
        table.skip("a comment", number)
    return table


def _is_table(path: Path, lines: dict[int, str]) -> bool:
    has_paths = any(">" in line for line in lines.values())
    with all_tables(path, recognise) as (table,):
        is_wide = len([name for name in table.columns if name]) > 1
        if recognise(table.columns) and not any(">" in name for name in table.columns):
            return is_wide or table.header == min(lines) or not has_paths
        return is_wide and not has_paths and all(len(row) == len(table.columns) for row in table.sample)


def _rows(lines: dict[int, str]) -> dict[int, Record]:
    """Each name keeps its indent, which may give its level."""
    names = {number: _BULLET.sub("", line.strip()) for number, line in lines.items()}
    codes = {number: _CODE_FIRST.fullmatch(name) for number, name in names.items()}
    has_codes = all(codes.values())
    rows: dict[int, Record] = {}
    for number, line in lines.items():
        code, name = filter(None, found.groups()) if has_codes and (found := codes[number]) else ("", names[number])
        rows[number] = {"name": line[: len(line) - len(line.lstrip())] + name, "code": code}
    return rows
