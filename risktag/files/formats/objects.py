"""Tables from records that name their own fields: JSON Lines, JSON, Parquet and folders of text files."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import orjson

from risktag.errors import InputError
from risktag.fields import Record
from risktag.files.formats.streams import open_text
from risktag.files.table import Recognise, Table
from risktag.limits import MAX_TEXT_BYTES

COLUMNS_WITHIN = 1000  # Records leave out empty fields, so the columns are those of this many together.
LISTS_WITHIN = 30_000  # Parser events in which to look for a JSON document's list of records.
PARQUET_BATCH = 1024
TEXT_ENDINGS = (".txt", ".text", ".md", ".htm", ".html")

Records = Iterator[tuple[int, Record]]


def read_json_lines(path: Path, _: Recognise) -> list[Table]:
    records = _json_lines(path)
    head = list(islice(records, COLUMNS_WITHIN))
    columns = dict.fromkeys(name for _, record in head for name in record)
    return [Table(str(path), list(columns), chain(head, records), "line")]


def _json_lines(path: Path) -> Records:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                if line.isspace():
                    continue
                problem = f"{path}, line {number}: not JSON ({error.msg}, column {error.colno})."
                raise InputError(f"{problem} Write one whole record on each line, with null for NaN.") from None
            if type(record) is not dict:
                raise InputError(f"{path}, line {number}: not a JSON object. Write one record on each line.")
            yield number, record


def read_json(path: Path, _: Recognise) -> list[Table]:
    """A table for each list of objects, however it is wrapped, and one for the objects at the top."""
    import ijson

    def parse(parser: Any, *prefix: str) -> Iterator[Any]:
        with open_text(path) as file:
            try:
                utf8 = SimpleNamespace(read=lambda size: file.read(size).encode())
                yield from parser(utf8, *prefix, use_float=True, multiple_values=True)
            except ijson.JSONError as error:
                cause, *excerpt = str(error).splitlines()
                near = f" near {excerpt[0].strip()!r}" if excerpt and excerpt[0].strip() else ""
                raise InputError(f"{path}: not JSON{near} ({cause.rstrip('.')}).") from None

    def records(prefix: str) -> Records:
        for number, record in enumerate(parse(ijson.items, prefix), 1):
            if type(record) is not dict:
                raise InputError(f"{path}, record {number}: not a JSON object.")
            yield number, record

    columns: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for prefix, event, value in islice(parse(ijson.parse), LISTS_WITHIN):
        steps = prefix.split(".")
        if event == "map_key" and (not prefix or (steps[-1] == "item" and "item" not in steps[:-1])):
            columns[prefix][value] = None
    return [
        Table(str(path), list(names), records(prefix), "record", part=prefix.removesuffix("item").rstrip("."))
        for prefix, names in columns.items()
    ]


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
    return [Table(str(path), next(records), enumerate(records, 1))]


def read_folder(path: Path, _: Recognise) -> list[Table]:
    """An incident for each text file. Its id is its path in the folder, without the ending."""
    files = visible_files(path)
    texts = [file for file in files if file.suffix.lower() in TEXT_ENDINGS]
    if not texts:
        raise InputError(f"{path}: the folder has no text files ({', '.join(TEXT_ENDINGS)}).")
    if others := sorted(set(files) - set(texts)):
        logging.getLogger(__name__).warning("Left out %d files that are not text, such as %s.", len(others), others[0])

    def record(file: Path) -> Record:
        with open_text(file) as text:
            content = text.read(MAX_TEXT_BYTES + 1)
        return {"id": file.relative_to(path).with_suffix("").as_posix(), "text": content}

    return [Table(str(path), ["id", "text"], enumerate(map(record, texts), 1), "file")]


def visible_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted(file for file in files if not any(part[0] == "." for part in file.relative_to(folder).parts))
