"""A map from an old taxonomy's labels to categories of a new one, and its file."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from risktag.errors import InputError
from risktag.files.formats.opening import open_table
from risktag.files.labels import category_finder
from risktag.files.levels import folded, one_line
from risktag.files.own_files import undefused
from risktag.files.table import Table, did_you_mean, name_key, refusal
from risktag.files.writers import write_rows
from risktag.taxonomy.tree import NO_INCIDENT, PATH_SEPARATOR, Taxonomy

# What an old label becomes. None stands for no incident, and an empty tuple for a label with no counterpart.
Targets = tuple[int, ...] | None
Crosswalk = dict[str, Targets]

_OLD_COLUMN = re.compile(r"(old|from|legacy|source|previous)(name|label|category|code|path|type|eventtype)?")
_NEW_COLUMN = re.compile(r"(new|to|target)(name|label|category|categories|code|path|type|eventtype)?")


def read_crosswalk(path: Path, taxonomy: Taxonomy, labels: Iterable[str]) -> Crosswalk:
    """The targets of each of `labels`. One that the file omits must be a category's name or path already."""
    listed = _read_lines(path, taxonomy)
    crosswalk: Crosswalk = {}
    problems = []
    for label in dict.fromkeys(labels):
        steps = _steps(label)
        same = _same_name(steps, taxonomy)
        parents = [steps[:depth] for depth in range(len(steps) - 1, 0, -1)]
        spellings = [steps, steps[-1:], *([] if same else parents)]
        if found := next((spelling for spelling in spellings if spelling in listed), None):
            crosswalk[label] = listed[found]
        elif same or taxonomy.means_no_incident(label):
            crosswalk[label] = same or None
        else:
            hint = did_you_mean(label, map(PATH_SEPARATOR.join, listed))
            problems.append(f'{path}: no row has the old label "{label}".{hint}')
    if problems:
        raise refusal(problems, "Add a row for each. Leave its new category blank to let the text decide.")
    return crosswalk


def write_crosswalk(path: Path, crosswalk: Crosswalk, taxonomy: Taxonomy) -> None:
    rows = ((old, new) for old, targets in crosswalk.items() for new in target_names(targets, taxonomy) or [""])
    write_rows(path, ("old", "new"), rows)


def target_names(targets: Targets, taxonomy: Taxonomy) -> list[str]:
    return [NO_INCIDENT] if targets is None else [str(taxonomy[category]) for category in targets]


def common_ancestor(targets: Sequence[int], taxonomy: Taxonomy) -> int | None:
    """The deepest category that covers them all. None if they are under different top-level categories."""
    steps = zip(*(taxonomy.lineages[category] for category in targets), strict=False)
    return next((step[0] for step in reversed(list(steps)) if len(set(step)) == 1), None)


def _read_lines(path: Path, taxonomy: Taxonomy) -> Mapping[tuple[str, ...], Targets]:
    find = category_finder(taxonomy)
    found: dict[tuple[str, ...], set[int | None]] = {}
    problems = []
    with open_table(path, _recognise) as table:
        columns = _columns(table)
        for number, record in table.records:
            old, new = (undefused(one_line(record.get(column))) for column in columns)
            try:
                if new and not old:
                    raise InputError("the old label is blank. Repeat it on each of its rows.")
                targets = found.setdefault(_steps(old), set())
                targets.update(_find_all(new, find))
                if None in targets and len(targets) > 1:
                    raise InputError(f'"{old}" maps both to "{NO_INCIDENT}" and to a category. Keep one.')
            except InputError as error:
                problems.append(f"{table.where(number)}: {error}")
    if problems:
        raise refusal(problems)
    return {old: None if None in new else tuple(sorted(c for c in new if c is not None)) for old, new in found.items()}


def _find_all(cell: str, find: Callable[[tuple[str, ...]], int | None]) -> list[int | None]:
    """A cell names one category, or several between semicolons or bars."""
    try:
        return [find((cell,))]
    except InputError:
        return [find((name.strip(),)) for name in re.split(r"[;|]", cell) if name.strip()]


def _columns(table: Table) -> list[str]:
    old, new = (_matching(pattern, table.columns) for pattern in (_OLD_COLUMN, _NEW_COLUMN))
    if len(old) == len(new) == 1:
        return old + new
    if len(table.columns) == 2:
        return table.columns
    raise table.missing("is plainly the old label, or the new", 'Head one column "old" and one "new".')


def _recognise(columns: Sequence[str]) -> int:
    return 2 if _matching(_OLD_COLUMN, columns) and _matching(_NEW_COLUMN, columns) else 0


def _matching(pattern: re.Pattern[str], columns: Sequence[str]) -> list[str]:
    return [column for column in columns if pattern.fullmatch(name_key(column))]


def _steps(label: str) -> tuple[str, ...]:
    return folded(step.strip() for step in label.split(">"))


def _same_name(steps: tuple[str, ...], taxonomy: Taxonomy) -> tuple[int, ...]:
    """Never by code: two taxonomies may give one code to different categories."""
    try:
        category = taxonomy.find(steps)
    except InputError:
        return ()
    return (category,) if _steps(str(taxonomy[category]))[-len(steps) :] == steps else ()
