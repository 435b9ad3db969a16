"""Writes files whole or not at all, and keeps users' text from becoming a formula."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson

from risktag.errors import InputError
from risktag.files.formats.opening import locate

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


def _defused(text: str) -> str:
    return text if _NUMBER.fullmatch(text) else f"'{text}"
