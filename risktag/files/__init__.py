"""Reads taxonomies, incidents and labels from the files that people have, and writes results."""

from pathlib import Path

from risktag.files.formats.opening import file_hash
from risktag.files.incidents import read_incidents
from risktag.files.labels import Label, WrittenLabel, read_labels, read_written_labels
from risktag.files.taxonomies import read_taxonomy

__all__ = [
    "SAMPLE",
    "Label",
    "WrittenLabel",
    "file_hash",
    "read_incidents",
    "read_labels",
    "read_taxonomy",
    "read_written_labels",
]

SAMPLE = Path(__file__).parent / "data" / "synthetic-incidents.jsonl"
