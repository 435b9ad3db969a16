"""Reads what a build is given, and finds the text of each label."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files import Label, read_incidents, read_labels, read_taxonomy
from risktag.files.built_in_examples import built_in_examples
from risktag.files.taxonomies import built_in_file
from risktag.taxonomy import Taxonomy


class Inputs(NamedTuple):
    taxonomy: Taxonomy
    corpus: list[str]
    labels: list[tuple[str, int | None]]
    labelled_by_model: dict[str, str]  # The language model's name, for each text whose label is no person's.


def read_inputs(
    taxonomy_source: str,
    corpus_files: Sequence[Path],
    label_files: Sequence[Path],
    fields: Fields,
    label_fields: Sequence[str],
) -> Inputs:
    """`fields` describes the corpus. Of two labels for one text, a person's counts, or else the later."""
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
    people_last = sorted(labels, key=lambda label: label.labelled_by_model is None)
    by_text = {label.text or _only_text(label, texts_by_id[label.id]): label for label in people_last}
    return Inputs(
        taxonomy,
        [incident.text for incident in incidents],
        [(text, label.category) for text, label in by_text.items()],
        {text: label.labelled_by_model for text, label in by_text.items() if label.labelled_by_model},
    )


def read_examples(sources: Sequence[str], taxonomy: Taxonomy) -> list[tuple[str, int | None]]:
    """Each source is a file, read as labels are, or the name of a built-in taxonomy."""
    examples = []
    for source in sources:
        if built_in_file(source):
            found = built_in_examples(source, taxonomy)
            if all(category is None for _, category in found):
                raise InputError(f'The examples of "{source}" fit none of this taxonomy\'s codes. Leave them out.')
            examples += found
            continue
        for label in read_labels(source, taxonomy):
            if not label.text:
                raise InputError(f"{label.where}: the example has no text. Fill it in, or remove the row.")
            examples.append((label.text, label.category))
    return examples


def _only_text(label: Label, texts: set[str]) -> str:
    if len(texts) != 1:
        problem = f"{len(texts)} different incidents" if texts else "no incident"
        raise InputError(
            f'{label.where}: the corpus has {problem} with the id "{label.id}". Give the text beside the label,'
            " or pass the --corpus that the id comes from."
        )
    return next(iter(texts))
