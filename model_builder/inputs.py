"""Reads what a build is given, and finds the text of each label."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files import Label, read_incidents, read_labels, read_taxonomy
from risktag.taxonomy import Taxonomy


class Inputs(NamedTuple):
    taxonomy: Taxonomy
    corpus: list[str]
    labels: list[tuple[str, int]]


def read_inputs(
    taxonomy_source: str,
    corpus_files: Sequence[Path],
    label_files: Sequence[Path],
    fields: Fields,
    label_fields: Sequence[str],
) -> Inputs:
    """`fields` describes the corpus. Where a text is labelled twice, the later label counts."""
    taxonomy = read_taxonomy(taxonomy_source)
    labels = [
        label
        for path in label_files
        for label in read_labels(path, taxonomy, fields, label_fields, fields_may_be_absent=True)
    ]
    incidents = [incident for path in corpus_files for incident in read_incidents(path, fields)]
    if corpus_files and not incidents:
        raise InputError(f"{corpus_files[0]} has no incidents. To build with no corpus, leave out --corpus.")
    texts_by_id = defaultdict(set)
    for incident in incidents:
        texts_by_id[incident.id].add(incident.text)
    categories = {label.text or _only_text(label, texts_by_id[label.id]): label.category for label in labels}
    return Inputs(
        taxonomy, [incident.text for incident in incidents], [(t, c) for t, c in categories.items() if c is not None]
    )


def _only_text(label: Label, texts: set[str]) -> str:
    if len(texts) != 1:
        problem = f"{len(texts)} different incidents" if texts else "no incident"
        raise InputError(
            f'{label.where}: the corpus has {problem} with the id "{label.id}". Give the text beside the label,'
            " or pass the --corpus that the id comes from."
        )
    return next(iter(texts))
