"""The model-written examples that ship with the built-in taxonomies."""

import csv
from pathlib import Path

from risktag.taxonomy import NO_INCIDENT, Taxonomy

FILE = Path(__file__).parent / "data" / "basel-examples.csv"
COLUMNS = {"basel": "label", "basel-business-lines": "business_line", "causes": "cause"}  # For each taxonomy.


def built_in_examples(name: str, taxonomy: Taxonomy) -> list[tuple[str, int | None]]:
    """Each text with its category, or with None if it is no incident. Those that `taxonomy` lacks are left out."""
    column = COLUMNS[name.lower()]
    indices = {category.name: index for index, category in enumerate(taxonomy)} | taxonomy.by_code
    return [
        (row["text"], indices.get(row[column]))
        for row in _rows()
        if row[column] in indices or row["label"] == NO_INCIDENT
    ]


def example_incidents() -> list[str]:
    return [row["text"] for row in _rows() if row["label"] != NO_INCIDENT]


def _rows() -> list[dict[str, str]]:
    with FILE.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
