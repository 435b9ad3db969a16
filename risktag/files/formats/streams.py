"""Opens files that may be gzipped, and decodes those that are text."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import chardet

from risktag.errors import InputError
from risktag.limits import MAX_RECORD_CHARACTERS

# Left to choose among all encodings, a detector takes one accent in English text for Greek or Cyrillic.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
BLOCK_BYTES = 1 << 20
BLOCK_CHARACTERS = 1 << 16
HEAD_CHARACTERS = 4_000_000  # The first rows are held in memory, to judge a file by. Long rows make them fewer.


def ending_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(path), _encoding(path), newline="")


def _encoding(path: Path) -> str:
    """The detector reads on, in whole lines, until it meets something other than ASCII."""
    with open_bytes(path) as file:
        while lines := file.read(BLOCK_BYTES) + file.readline(MAX_RECORD_CHARACTERS):
            ended = lines + b"\n"  # Or an accent on the last byte would pass for the start of a UTF-8 character.
            encoding = chardet.detect(ended, max_bytes=MAX_RECORD_CHARACTERS, include_encodings=ENCODINGS)["encoding"]
            if encoding and encoding != "ascii":
                return encoding
            if len(lines) > MAX_RECORD_CHARACTERS:  # The line may never end.
                break
    return "utf-8"


def read_blocks(path: Path) -> Iterator[str]:
    """The text in blocks of whole lines. A line that never ends is refused before it fills the memory."""
    with open_text(path) as file:
        while block := file.read(BLOCK_CHARACTERS):
            rest_of_line = file.readline(MAX_RECORD_CHARACTERS)
            if len(rest_of_line) == MAX_RECORD_CHARACTERS:
                raise too_long(str(path))
            yield block + rest_of_line


def read_whole(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(4 * MAX_RECORD_CHARACTERS)
        if file.read(1):
            raise InputError(f"{path}: over {len(text):,} characters, which is the limit for this format. Use CSV.")
    return text


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: a line or record is longer than {MAX_RECORD_CHARACTERS:,} characters, which is the limit."
        " Check that the file is in the format that its name says."
    )
