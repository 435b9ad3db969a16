"""Reads labels and finds their categories: training labels, examples, gold labels and filled review sheets."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files.levels import folded
from risktag.files.own_files import ANSWERS_FORMAT, CONTINUED, LABELLED_BY_MODEL, QUEUE, SUGGESTIONS
from risktag.files.table import SCREENFUL, did_you_mean, refusal
from risktag.files.written_labels import WrittenLabel, read_written_labels
from risktag.taxonomy import PATH_SEPARATOR, Taxonomy

__all__ = [
    "ANSWERS_FORMAT",
    "CONTINUED",
    "LABELLED_BY_MODEL",
    "QUEUE",
    "SUGGESTIONS",
    "Label",
    "WrittenLabel",
    "category_finder",
    "find_categories",
    "read_labels",
    "read_written_labels",
]


class Label(NamedTuple):
    id: str
    text: str | None  # None when the file has only ids.
    category: int | None  # None for a text that is no incident.
    where: str  # The file and row, for messages.
    labelled_by_model: str | None = None  # The name of the language model that gave it, or None for a person.
    queue: str | None = None  # How the incident was picked for review. Only "random" is a fair sample.


def read_labels(
    path: str | Path,
    taxonomy: Taxonomy,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    label_fields: Sequence[str] | None = None,
    fields_may_be_absent: bool = False,
) -> list[Label]:
    """The rows of `read_written_labels` that have a label, each with its category."""
    return find_categories(
        read_written_labels(path, fields, label_fields, fields_may_be_absent=fields_may_be_absent), taxonomy
    )


def find_categories(written: Sequence[WrittenLabel], taxonomy: Taxonomy) -> list[Label]:
    """The refusal lists every name that the taxonomy lacks, with the nearest that it has."""
    find = category_finder(taxonomy)
    labels = []
    causes: dict[tuple[str, ...], str] = {}
    places: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for row in written:
        try:
            labels.append(Label(row.id, row.text, find(row.names), row.where, row.labelled_by_model, row.queue))
        except InputError as error:
            causes[row.names] = str(error)
            places[row.names].append(row.where)
    problems: list[str] = []
    for names, (first, *others) in places.items():
        hint = _nearest(names, taxonomy) if len(problems) < SCREENFUL and "may mean" not in causes[names] else ""
        rows = ", ".join(where.rpartition(" ")[2] for where in others[:10]) + ("…" if len(others) > 10 else "")
        problems.append(f"{first}: {causes[names]}{hint}" + (f" It is also in {rows}." if others else ""))
    if problems:
        raise refusal(problems)
    return labels


def category_finder(taxonomy: Taxonomy) -> Callable[[tuple[str, ...]], int | None]:
    """Gives a function from a label's names to its category, or None for no incident. It raises InputError."""
    as_typed: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
    for i, (category, lineage) in enumerate(zip(taxonomy, taxonomy.lineages, strict=True)):
        for names in (category.path, [str(category)], [category.name], [taxonomy[step].code for step in lineage]):
            as_typed[folded(names)].add(i)

    @cache
    def find(names: tuple[str, ...]) -> int | None:
        if len(names) == 1 and taxonomy.means_no_incident(names[0]):
            return None
        try:
            return taxonomy.find(names[0] if len(names) == 1 else names)
        except InputError:
            if len(found := as_typed[folded(names)]) != 1:
                raise
            return next(iter(found))

    return find


def _nearest(names: tuple[str, ...], taxonomy: Taxonomy) -> str:
    label = PATH_SEPARATOR.join(names)
    if ">" in label:
        return did_you_mean(label, map(str, taxonomy))
    return did_you_mean(label, (spelling for category in taxonomy for spelling in (category.name, category.code)))
