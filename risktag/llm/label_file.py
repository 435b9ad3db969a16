"""The file of a language model's labels or examples, which `read_labels` reads and a person may edit."""

import os
from collections.abc import Iterable
from pathlib import Path

from risktag.errors import InputError
from risktag.fields import Incident
from risktag.files.overwriting import check_overwrite
from risktag.files.own_files import LABELLED_BY_MODEL
from risktag.files.writers import output_format, write_rows
from risktag.llm.opinion import Answer
from risktag.taxonomy.tree import NO_INCIDENT, Taxonomy
from risktag.text.markup import escaped


def check_label_file(out: Path, inputs: Iterable[str | Path], force: bool) -> None:
    """Finds what would stop the writing, before any request is paid for. An earlier file may hold a person's edits."""
    output_format(out)
    check_overwrite(out, *inputs, force=force)
    folder = next(folder for folder in out.resolve().parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{out} cannot be written, since {folder} is no folder that you may write in.")


def write_annotations(out: Path, taxonomy: Taxonomy, labelled: Iterable[tuple[Incident, Answer]]) -> None:
    rows = (
        [incident.id, escaped(incident.text), _label(taxonomy, _index(taxonomy, answer)), answer.why, answer.model]
        for incident, answer in labelled
    )
    write_rows(out, ["id", "text", "label", "why", LABELLED_BY_MODEL], rows, "Labels")


def write_example_file(out: Path, taxonomy: Taxonomy, examples: dict[str, int | None], model: str) -> None:
    rows = (
        [f"example-{number}", escaped(text), _label(taxonomy, category), model]
        for number, (text, category) in enumerate(examples.items(), 1)
    )
    write_rows(out, ["id", "text", "label", LABELLED_BY_MODEL], rows, "Examples")


def _index(taxonomy: Taxonomy, answer: Answer) -> int | None:
    return None if answer.code is None else taxonomy.by_code[answer.code]


def _label(taxonomy: Taxonomy, category: int | None) -> str:
    """The path, which people can read, and which a spreadsheet does not turn into a number as it does a code."""
    if category is None:
        return NO_INCIDENT if taxonomy.means_no_incident(NO_INCIDENT) else ""  # A blank row is no label.
    path = str(taxonomy[category])
    is_code_of_another = taxonomy.by_code.get(path, category) != category
    return taxonomy[category].code if is_code_of_another else path
