"""Opens files that may be gzipped, and decodes those that are text."""

import gzip
import io
from functools import partial
from pathlib import Path
from typing import IO, cast

import chardet

# Left to choose among all encodings, a detector takes one accent in English text for Greek or Cyrillic.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SAMPLE_BYTES = 1 << 17


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def encoding_of(path: Path) -> str:
    with open_bytes(path) as file:
        blocks = iter(partial(file.read, SAMPLE_BYTES), b"")
        first = next(blocks, b"")
        # ASCII says nothing about the encoding, and an export's first accent may be on its last row.
        sample = next((block for block in blocks if not block.isascii()), first) if first.isascii() else first
    return chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8"


def open_text(path: Path) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(path), encoding_of(path), newline="")
