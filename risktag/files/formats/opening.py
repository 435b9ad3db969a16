"""Opens a file of any format as one table."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from risktag.errors import InputError
from risktag.files.formats import delimited, json_documents, objects, workbooks
from risktag.files.formats.choosing import IsRival, choose
from risktag.files.formats.streams import ending_of
from risktag.files.table import Recognise, Table, did_you_mean, refusal

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), delimited.read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), workbooks.read_workbook),
    **dict.fromkeys((".jsonl", ".ndjson"), objects.read_json_lines),
    ".json": json_documents.read_json,
    ".parquet": objects.read_parquet,
}


@contextmanager
def open_table(source: str | Path, recognise: Recognise, is_rival: IsRival | None = None) -> Iterator[Table]:
    """The table that `recognise` finds in a file. `book.xlsx#Sheet` chooses among several.

    If the reader has rejected any records by the end of the block, the file is refused with all of them.
    """
    path, part = locate(source)
    with all_tables(path, recognise) as tables, refusing(choose(tables, path, part, recognise, is_rival)) as table:
        yield table


@contextmanager
def refusing(table: Table) -> Iterator[Table]:
    try:
        yield table
    except InputError as error:
        if not table.problems or str(error).startswith(table.problems[0]):
            raise
        # The rejected records come first, since the error may only follow from them.
        raise refusal([*table.problems, str(error)]) from None
    if table.problems:
        raise refusal(table.problems)


@contextmanager
def all_tables(path: Path, recognise: Recognise) -> Iterator[list[Table]]:
    reader = objects.read_folder if path.is_dir() else READERS.get(ending_of(path))
    if reader is None:
        raise InputError(f"{path}: the name must end in one of {', '.join(READERS)}, which says what format it has.")
    with decoding(path):
        yield reader(path, recognise)


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Names the cause when a file's bytes cannot be unpacked or decoded."""
    try:
        yield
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
    path = Path(source)
    if path.exists():
        return path, ""
    name, _, part = str(source).rpartition("#")
    if name and Path(name).is_file():
        return Path(name), part
    beside = (other.name for other in path.parent.iterdir()) if path.parent.is_dir() else ()
    raise InputError(f"{source}: no such file or folder.{did_you_mean(path.name, beside)}")
