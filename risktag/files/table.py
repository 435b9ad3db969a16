"""What every file format is read into: named columns and numbered records."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from risktag.errors import InputError
from risktag.fields import Record

# How many of these columns a reader can use; 0 if the one it needs is absent. Finds the header row and the sheet.
Recognise = Callable[[Sequence[str]], int]
# The usual names of a column, as `name_key` spells them, in groups from the surest down.
Names = Sequence[set[str]]

SCREENFUL = 20  # How many bad rows or names a refusal lists.


class Table(NamedTuple):
    place: str  # The file, and the sheet if it has any.
    columns: list[str]
    records: Iterable[tuple[int, Record]]
    unit: str = "row"
    header: int = 0  # The number of the header row, if there is one.
    part: str = ""  # What follows "#" to choose this table among others in its file.

    def where(self, number: int) -> str:
        return f"{self.place}, {self.unit} {number}" if number else self.place

    def error(self, message: object, number: int | None = None) -> InputError:
        """An error in a record or, without a number, in the header."""
        return InputError(f"{self.where(self.header if number is None else number)}: {message}")

    def missing(self, what: str, advice: str) -> InputError:
        columns = ", ".join(f'"{name[:40]}"' for name in self.columns[:20] if name) or "none"
        return self.error(f"no column {what}. The columns are: {columns}. {advice}")

    def usual_column(self, names: Names, what: str, advice: str) -> str | None:
        """The one column that goes by a usual name."""
        found = usual_columns(self.columns, names)
        if len(found) > 1:
            raise self.error(f'both "{found[0]}" and "{found[1]}" may hold the {what}. {advice}')
        return found[0] if found else None

    def named_column(self, name: str, flag: str) -> str:
        """The column, or the dotted path into one, that the user means."""
        found = named_columns(self.columns, name)
        if not found:
            raise self.missing(f'is named "{name}"', f"Give one of them to {flag}.")
        return found[0]


def refusal(problems: Sequence[str], advice: str = "") -> InputError:
    """One error for many problems, a line each."""
    lines = list(problems[:SCREENFUL])
    if len(problems) > SCREENFUL:
        lines.append(f"There are {len(problems) - SCREENFUL:,} more.")
    return InputError((" " if len(lines) == 1 else "\n").join(filter(None, [*lines, advice])))


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest names, after a space. Empty if none is near."""
    from rapidfuzz import fuzz, process, utils

    found = process.extract(
        name,
        list(dict.fromkeys(choices)),
        scorer=fuzz.WRatio,
        processor=utils.default_process,
        score_cutoff=70,
        limit=3,
    )
    nearest = [f'"{choice}"' for choice, score, _ in found if score >= found[0][1] - 5]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


@lru_cache(maxsize=4096)  # The search for a header asks many times.
def name_key(name: str) -> str:
    """A column's name without case, spacing, punctuation or a remark in brackets."""
    return re.sub(r"(?<=.)\(.*\)|_x000d_|[\W_]", "", name.casefold(), flags=re.DOTALL)


def usual_columns(columns: Sequence[str], names: Names) -> list[str]:
    keys = [name_key(column) for column in columns]
    groups = ([column for column, key in zip(columns, keys, strict=True) if key in group] for group in names)
    return next(filter(None, groups), [])


def named_columns(columns: Sequence[str], name: str) -> list[str]:
    if name in columns or ("." in name and name.partition(".")[0] in columns):
        return [name]
    return [column for column in columns if _letters(column) == _letters(name) != ""]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
