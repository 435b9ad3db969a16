"""Opens a file of any format as one table."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from risktag.errors import InputError
from risktag.files.formats import grids, objects, workbooks
from risktag.files.table import Recognise, Table

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), grids.read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), workbooks.read_workbook),
    **dict.fromkeys((".jsonl", ".ndjson"), objects.read_json_lines),
    ".json": objects.read_json,
    ".parquet": objects.read_parquet,
}


@contextmanager
def open_table(source: str | Path, recognise: Recognise) -> Iterator[Table]:
    """The table that `recognise` finds in a file. `book.xlsx#Sheet` chooses among several."""
    path, part = locate(source)
    with all_tables(path, recognise) as tables:
        yield _choose(tables, path, part, recognise)


@contextmanager
def all_tables(path: Path, recognise: Recognise) -> Iterator[list[Table]]:
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    reader = objects.read_folder if path.is_dir() else READERS.get(ending)
    if reader is None:
        raise InputError(f"{path}: the name must end in one of {', '.join(READERS)}, which says what format it has.")
    try:
        yield reader(path, recognise)
    except UnicodeError:
        raise InputError(f"{path}: not text in one of UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error}).") from None


def file_hash(source: str | Path) -> str:
    """The SHA-256 of anything that the readers take: a file, `book.xlsx#Sheet` or a folder."""
    path, _ = locate(source)
    if path.is_dir():
        listing = "".join(f"{file_hash(file)} {file.relative_to(path)}\n" for file in objects.visible_files(path))
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def locate(source: str | Path) -> tuple[Path, str]:
    """The file or folder, and the sheet if one is named."""
    if Path(source).exists():
        return Path(source), ""
    name, _, part = str(source).rpartition("#")
    if name and Path(name).is_file():
        return Path(name), part
    raise InputError(f"{source}: no such file or folder.")


def _choose(tables: list[Table], path: Path, part: str, recognise: Recognise) -> Table:
    tables = [table for table in tables if table.columns]
    if not tables:
        raise InputError(f"{path}: the file has no rows.")
    if part:
        chosen = [table for table in tables if table.part.casefold() == part.casefold()]
        if not chosen:
            parts = ", ".join(f'"{table.part}"' for table in tables)
            raise InputError(f'{path}: no sheet is named "{part}". It has {parts}.')
        return chosen[0]
    scores = [recognise(table.columns) for table in tables]
    if not any(scores):
        return max(tables, key=lambda table: len(table.columns))  # The reader says which column it misses.
    # One known word on a cover sheet does not make it a rival, but a second sheet of data must never be passed over.
    first, *rivals = (table for table, score in zip(tables, scores, strict=True) if score >= min(2, max(scores)))
    if rivals:
        raise InputError(
            f'{path}: both "{first.part}" and "{rivals[0].part}" may hold the data. '
            f'Choose one, as in "{path}#{rivals[0].part}".'
        )
    return first
