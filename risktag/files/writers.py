"""Writes files whole or not at all, and keeps users' text from becoming a formula."""

import codecs
import csv
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from risktag.errors import InputError
from risktag.files.formats.sheet_writer import sheet_writer
from risktag.files.overwriting import check_overwrite
from risktag.files.own_files import FORMULA_STARTS

ENDINGS = (".jsonl", ".csv", ".xlsx")
_NUMBER = re.compile(r"[+-][\d.,]*")

Encoded = bytes | list[Sequence[object]]  # Lines of a text file, or rows of a sheet.


@contextmanager
def replacing(path: Path, *inputs: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` if the block succeeds. Commands call `check_overwrite` first."""
    check_overwrite(path, *inputs, force=True)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        scratch.touch(path.stat().st_mode if path.exists() else 0o666)  # What was private stays private.
        yield scratch
        _flush_to_disk(scratch)
        scratch.replace(path)
        _flush_to_disk(path.parent)
    finally:
        scratch.unlink(missing_ok=True)


def _flush_to_disk(path: Path) -> None:
    if os.name != "posix":  # Windows cannot open a folder, or flush a file that is open for reading.
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def output_format(out: Path | None) -> str:
    """The ending that picks the format. Standard output gets JSON Lines."""
    ending = out.suffix.lower() if out else ".jsonl"
    if ending not in ENDINGS:
        raise InputError(f"{out}: the name must end in one of {', '.join(ENDINGS)}, which picks the format.")
    return ending


def write_rows(out: Path, header: Sequence[str], rows: Iterable[Sequence[object]], sheet: str = "Results") -> None:
    """Any table, in the format of the name's ending."""
    ending = output_format(out)
    with table_writer(out, header, sheet) as write:
        for row in rows:
            if ending == ".jsonl":
                write(json_lines([dict(zip(header, row, strict=True))]))
            else:
                write(encode_rows([list(map(as_cell, row))], ending))


@contextmanager
def table_writer(out: Path | None, header: Sequence[str], sheet: str) -> Iterator[Callable[[Any], object]]:
    """Gives a function that appends the output of `json_lines` or `encode_rows`."""
    ending = output_format(out)
    if out is None:
        yield sys.stdout.buffer.write
        sys.stdout.buffer.flush()
    elif ending == ".xlsx":
        with replacing(out) as scratch, sheet_writer(scratch, sheet, header) as append:
            yield append
    else:
        with replacing(out) as scratch, scratch.open("wb") as file:
            if ending == ".csv":
                file.write(codecs.BOM_UTF8 + csv_lines([header]))  # Without the mark, Excel garbles accents.
            yield file.write


def encode_rows(rows: list[Sequence[object]], ending: str) -> Encoded:
    return csv_lines(rows) if ending == ".csv" else rows


def json_lines(records: Iterable[object]) -> bytes:
    return b"".join([orjson.dumps(record, str, orjson.OPT_APPEND_NEWLINE) for record in records])


def csv_lines(rows: Iterable[Sequence[object]]) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(
        [_as_text(cell) if isinstance(cell, str) and cell[:1] in FORMULA_STARTS else cell for cell in row]
        for row in rows
    )
    return lines.getvalue().encode()


def as_cell(value: object) -> object:
    """Lists and objects go into a cell as JSON."""
    return orjson.dumps(value, str).decode() if isinstance(value, list | dict) else value


def _as_text(text: str) -> str:
    return text if _NUMBER.fullmatch(text) else f"'{text}"
