"""What every file format is read into: named columns, numbered records, and an account of what was passed over."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from risktag.errors import InputError
from risktag.fields import Record, as_text, lookup
from risktag.files.cells import is_prose

# How many of these columns a reader can use; 0 if the one it needs is absent. Finds the header row and the sheet.
Recognise = Callable[[Sequence[str]], int]
# The usual names of a column, as `name_key` spells them, in groups from the surest down.
Names = Sequence[set[str]]

SCREENFUL = 20  # How many bad rows or names a refusal lists.
NAMES_SHOWN = 8  # How many unread columns or sheets the line about a file names.
NESTING_SEARCHED = 3  # How deep in a record to look for a field to suggest.

log = logging.getLogger("risktag.files")


@dataclass
class Table:
    place: str  # The file, and the sheet if it has any.
    columns: list[str]
    records: Iterable[tuple[int, Record]]
    unit: str = "row"
    header: int = 0  # The number of the header row, if there is one.
    part: str = ""  # What follows "#" to choose this table among others in its file.
    sample: Sequence[Record] = ()  # The first records, to judge the columns by.
    is_wrapper: bool = False  # The one object at the top of a JSON document, around any lists.
    problems: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    _skipped: Counter[str] = field(default_factory=Counter)
    _first_skipped: dict[str, int] = field(default_factory=dict)

    def where(self, number: int) -> str:
        return f"{self.place}, {self.unit} {number}" if number else self.place

    def error(self, message: object, number: int | None = None) -> InputError:
        """An error in a record or, without a number, in the header."""
        return InputError(f"{self.where(self.header if number is None else number)}: {message}")

    def reject(self, message: object, number: int) -> None:
        """Notes a bad record. Reading goes on, and `open_table` then refuses the file with all of them."""
        problem = str(self.error(message, number))
        if len(self.problems) == SCREENFUL:
            raise refusal(self.problems, "There are more after these.")
        if problem not in self.problems:
            self.problems.append(problem)

    def skip(self, kind: str, number: int) -> None:
        """Notes a row that holds no data, such as a footer."""
        self._skipped[kind] += 1
        self._first_skipped.setdefault(kind, number)

    def caution(self, doubt: str, number: int) -> None:
        """Warns of the first row that is in such doubt, where a sound file may look just the same."""
        if not any(caution.endswith(f"{doubt}.") for caution in self.cautions):
            self.cautions.append(f"{self.unit.capitalize()} {number} {doubt}.")

    def report(self, found: str, read: Iterable[str | None]) -> None:
        """Says in one line what was read, and what was not. `read` names the columns that were used."""
        if self.problems:
            return
        used = {part for name in read if name for part in (name, name.partition(".")[0])}
        passed = list(self.passed_over)
        for kind, count in self._skipped.items():
            more = f" and {count - 1:,} more" if count > 1 else ""
            passed.append(f"{self.unit} {self._first_skipped[kind]}{more} ({kind})")
        if unread := [name for name in self.columns if name and name not in used]:
            passed.append(f"{'column' if len(unread) == 1 else 'columns'} {quoted(unread)}")
        header = f"header on row {self.header}; " if self.header else ""
        line = f"Read {self.place}: {header}{found}." + (f" Passed over: {'; '.join(passed)}." if passed else "")
        line = "".join(character if character.isprintable() else " " for character in " ".join([line, *self.cautions]))
        log.log(logging.WARNING if self.cautions else logging.INFO, "%s", line)

    def missing(self, what: str, advice: str) -> InputError:
        return self.error(f"no column {what}. The columns are: {quoted(self.columns, 3 * SCREENFUL)}. {advice}")

    def values(self, column: str) -> list[Any]:
        """The column's values in the sample, without blanks."""
        return [value for record in self.sample if as_text(value := lookup(record, column)).strip()]

    def prose_columns(self) -> list[str]:
        """The columns and dotted paths that mostly hold sentences, the longest first."""
        found = {path: self.values(path) for path in self._paths()}
        prose = [path for path, values in found.items() if values and 2 * sum(map(is_prose, values)) >= len(values)]
        return sorted(prose, key=lambda path: -sum(len(str(value)) for value in found[path]))

    def usual_column(self, names: Names, what: str, advice: str) -> str | None:
        """The one column that goes by a usual name."""
        found = usual_columns(self.columns, names)
        if len(found) > 1:
            raise self.error(f'both "{found[0]}" and "{found[1]}" may hold the {what}. {advice}')
        return found[0] if found else None

    def named_column(self, name: str, flag: str = "") -> str:
        """The column, or the dotted path into one, that the user means, spelt as the file spells it."""
        if found := _same_names(self.columns, name):
            return found[0]
        first, *steps = name.split(".")
        for column in _same_names(self.columns, first) if steps else ():
            if (rest := _spell_path([record.get(column) for record in self.sample], steps)) is not None:
                return ".".join([column, *rest])
        nearest = did_you_mean(name, self._paths())
        raise self.missing(
            f'is named "{name}"', f"Give one of them to {flag}.{nearest}" if flag else f"Choose one of them.{nearest}"
        )

    def _paths(self) -> list[str]:
        paths = dict.fromkeys(filter(None, self.columns))
        objects = [("", record) for record in self.sample[:SCREENFUL]]
        for _ in range(NESTING_SEARCHED):
            fields = [(f"{above}{name}", value) for above, record in objects for name, value in record.items() if name]
            paths.update((path, None) for path, _ in fields)
            objects = [(f"{path}.", value) for path, value in fields if isinstance(value, dict)]
        return list(paths)


def refusal(problems: Sequence[str], advice: str = "") -> InputError:
    """One error for many problems, a line each."""
    lines = list(problems[:SCREENFUL])
    if len(problems) > SCREENFUL:
        lines.append(f"There are {len(problems) - SCREENFUL:,} more.")
    return InputError((" " if len(lines) == 1 else "\n").join(filter(None, [*lines, advice])))


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest names, after a space. Empty if none is near."""
    from rapidfuzz import fuzz, process, utils

    distinct = list(dict.fromkeys(choices))
    found = process.extract(name, distinct, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=75)
    found = found or process.extract(name, distinct, processor=utils.default_process, score_cutoff=70)
    nearest = [f'"{choice}"' for choice, score, _ in found[:3] if score >= found[0][1] - 5]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


def quoted(names: Iterable[str], at_most: int = NAMES_SHOWN) -> str:
    shown = [f'"{name[:60]}"' for name in names if name]
    more = f" and {len(shown) - at_most:,} more" if len(shown) > at_most else ""
    return ", ".join(shown[:at_most]) + more or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@lru_cache(maxsize=4096)  # The search for a header asks many times.
def name_key(name: str) -> str:
    """A column's name without case, spacing, punctuation or a remark in brackets."""
    return re.sub(r"(?<=.)\(.*\)|_x000d_|[\W_]", "", name.casefold(), flags=re.DOTALL)


def usual_columns(columns: Sequence[str], names: Names) -> list[str]:
    keys = [name_key(column) for column in columns]
    groups = ([column for column, key in zip(columns, keys, strict=True) if key in group] for group in names)
    return next(filter(None, groups), [])


def has_column(columns: Sequence[str], name: str) -> bool:
    """Whether a flag's name, or the first step of its dotted path, is one of the columns."""
    return bool(_same_names(columns, name) or _same_names(columns, name.partition(".")[0]))


def _same_names(names: Sequence[str], wanted: str) -> list[str]:
    if wanted in names:
        return [wanted]
    letters = _letters(wanted)
    return [name for name in names if letters and _letters(name) == letters]


def _spell_path(values: list[Any], steps: Sequence[str]) -> list[str] | None:
    """The steps as these values spell them, or None if none of them has such a path."""
    values = [value for value in values if value is not None and value != []]
    if not steps or not values:  # With no value to look into, nothing speaks against the path.
        return list(steps)
    step, *rest = steps
    objects = [value for value in values if isinstance(value, dict)]
    names = list(dict.fromkeys(name for each in objects for name in each))
    if found := _same_names(names, step):
        step, inner = found[0], [each.get(found[0]) for each in objects]
    elif step.isdecimal() and any(isinstance(value, list) for value in values):
        inner = [item for value in values if isinstance(value, list) for item in value]
    else:  # The rest may be one name with dots, such as "System.Title".
        return _same_names(names, ".".join(steps))[:1] or None
    below = _spell_path(inner, rest)
    return None if below is None else [step, *below]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
