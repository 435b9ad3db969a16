"""Tables from records that name their own fields: JSON Lines, Parquet and folders of text files."""

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from risktag.errors import InputError
from risktag.fields import Record
from risktag.files.formats.streams import HEAD_CHARACTERS, open_text, read_blocks
from risktag.files.table import Recognise, Table, counted
from risktag.limits import MAX_TEXT_BYTES

COLUMNS_WITHIN = 1000  # Records leave out empty fields, so the columns are those of this many together.
LARGEST_INTEGER = 2**63  # That orjson reads and writes.
PARQUET_BATCH = 1024
TEXT_ENDINGS = (".txt", ".text", ".md", ".htm", ".html")

Records = Iterator[tuple[int, Record]]


def fill(table: Table, records: Records) -> Table:
    """Gives a table its records, and the columns that the first of them have."""
    head, characters = [], 0
    for number, record in islice(records, COLUMNS_WITHIN):
        head.append((number, record))
        if (characters := characters + len(repr(record))) > 16 * HEAD_CHARACTERS:
            break
    table.sample = [record for _, record in head]
    table.columns = table.columns or list(dict.fromkeys(name for record in table.sample for name in record))
    table.records = chain(head, records)
    return table


def read_json_lines(path: Path, _: Recognise) -> list[Table]:
    table = Table(str(path), [], (), "line")
    return [fill(table, _json_lines(path, table))]


def _json_lines(path: Path, table: Table) -> Records:
    for number, line in enumerate(chain.from_iterable(map(_lines, read_blocks(path))), 1):
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            if number == 1 and line.strip() in ("[", "{"):
                raise table.error("the file is one JSON document, not JSON Lines. End its name in .json.", 1) from None
            if line.strip():
                advice = "Write one whole record on each line, with null for NaN."
                table.reject(f"not JSON ({error.msg}, column {error.colno}). {advice}", number)
            continue
        if type(record) is not dict:
            table.reject("not a JSON object. Write one record on each line.", number)
            continue
        for value in record.values():
            if type(value) is float and abs(value) >= LARGEST_INTEGER:  # orjson has rounded it.
                record = json.loads(line, parse_int=_exact_integer)
                break
        yield number, record


def _lines(block: str) -> list[str]:
    # Not `splitlines`, which also splits at characters that JSON allows inside a string.
    return block.removesuffix("\n").split("\n" if "\n" in block else "\r")


def _exact_integer(digits: str) -> int | Decimal:
    number = Decimal(digits)
    return int(number) if abs(number) < LARGEST_INTEGER else number


def read_parquet(path: Path, _: Recognise) -> list[Table]:
    from pyarrow import ArrowException, parquet

    def rows() -> Iterator[Any]:
        try:
            with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file.schema_arrow.names
                for batch in file.iter_batches(PARQUET_BATCH):
                    yield from batch.to_pylist()
        except ArrowException as error:
            raise InputError(f"{path}: not a readable Parquet file ({error}).") from None

    records = rows()
    return [fill(Table(str(path), next(records), ()), enumerate(records, 1))]


def read_folder(path: Path, _: Recognise) -> list[Table]:
    """An incident for each text file. Its id is its path in the folder, without the ending."""
    files = visible_files(path)
    texts = [file for file in files if file.suffix.lower() in TEXT_ENDINGS]
    if not texts:
        raise InputError(f"{path}: the folder has no text files ({', '.join(TEXT_ENDINGS)}).")
    table = Table(str(path), ["id", "text"], (), "file")
    if others := sorted(set(files) - set(texts)):
        table.cautions.append(f"Left out {counted(len(others), 'file')} of other kinds, such as {others[0]}.")

    def record(file: Path) -> Record:
        with open_text(file) as text:
            content = text.read(MAX_TEXT_BYTES + 1)
        return {"id": file.relative_to(path).with_suffix("").as_posix(), "text": content}

    table.records = enumerate(map(record, texts), 1)
    return [table]


def visible_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted(file for file in files if not any(part[0] == "." for part in file.relative_to(folder).parts))
