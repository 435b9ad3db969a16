"""Makes out which level of a taxonomy a column is about, and what it says of it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from risktag.fields import Record, as_text
from risktag.files.table import Table, name_key
from risktag.text.markup import plain_text

_LEVEL = re.compile(r"(?<![a-z])(?:level|lvl|lv|l|tier)[\W_]*(\d{1,2})(?!\d)")
# Tried in order on a column's name, less its level.
_ROLES = {
    "not_keywords": re.compile(r"(not|negative|excluded?)keywords?$"),
    "keywords": re.compile(r"keywords?$"),
    "description": re.compile(r"(description|definition)s?$|^desc$"),
    "code": re.compile(r"code$|^(risk|category|eventtype)?(id|ref|reference|no|number)$"),
    "other": re.compile(r"score|owner|(?<!activity)example|comment|note"),  # Basel's level 3 is "Activity Examples".
}
_SUBCATEGORIES = ("category", "subcategory", "subsubcategory")
_AUTOCORRECTED = str.maketrans("‘’“”–—", "''\"\"--") | {ord("&"): "and"}
_BLANKS = {"-", "–", "—", "n/a"}


class Column(NamedTuple):
    name: str
    level: int | None
    role: str  # "name", "" when unknown, or a key of _ROLES.


def describe(columns: Sequence[str]) -> list[Column]:
    nested = any(name_key(name) == "subcategory" for name in columns)
    described = []
    for name in columns:
        spaced = re.sub(r"(?<=[a-z])(?=L)", " ", name).casefold()  # As in "RiskLevel1".
        level, rest = None, name_key(name)
        if found := _LEVEL.search(spaced):
            level, rest = int(found[1]), name_key(_LEVEL.sub("", spaced))
        elif nested and rest in _SUBCATEGORIES:
            level = _SUBCATEGORIES.index(rest) + 1
        role = next((role for role, pattern in _ROLES.items() if pattern.search(rest)), "" if level is None else "name")
        described.append(Column(name, level, role))
    return described


def level_columns(table: Table, role: str, advice: str) -> dict[int, str]:
    """The column with this role for each level that has one, from the top."""
    found: dict[int, str] = {}
    for name, level, its_role in describe(table.columns):
        if level is not None and its_role == role and found.setdefault(level, name) != name:
            raise table.error(f'both "{found[level]}" and "{name}" are level {level}. {advice}')
    return dict(sorted(found.items()))


def cell(record: Record, column: str | None) -> str:
    return one_line(record.get(column)) if column else ""


def one_line(value: object) -> str:
    """A name or code. A dash or "n/a" is how people write an empty cell."""
    text = " ".join(unicodedata.normalize("NFC", plain_text(as_text(value))).replace("\0", "").split())
    return "" if text.casefold() in _BLANKS else text


def folded(names: Iterable[str]) -> tuple[str, ...]:
    """A path without the differences that typing and autocorrect make."""
    return tuple(unicodedata.normalize("NFKC", name).casefold().translate(_AUTOCORRECTED).rstrip(".") for name in names)
