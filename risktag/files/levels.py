"""Makes out which level of a taxonomy a column is about, and what it says of it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from risktag.fields import Record, as_text
from risktag.files.table import Table, name_key
from risktag.text.markup import plain_text

_LEVEL = re.compile(r"(?<![a-z])(?:level|lvl|lv|l|tier)[\W_]*(\d{1,2})(?!\d)")
_LEVELS_IN_WORDS = [
    re.compile(rf"\b(?:(?:{ordinal})[ _-](?:level|tier)|(?:level|tier)[ _-](?:{cardinal}))$", re.IGNORECASE)
    for ordinal, cardinal in (
        ("first|1st", "one|i"),
        ("second|2nd", "two|ii"),
        ("third|3rd", "three|iii"),
        ("fourth|4th", "four|iv"),
    )
]
_MINUS = re.compile(r"\([-−–]\)|^[-−–]|[-−–]$")
_KEYWORDS = (
    r"(key ?words?|key ?(phrase|term)s?|(search|trigger) (term|word)s|synonyms?|alt(ernative)? ?labels?|aliases"
    r"|\bkws?\b)"
)
_AGAINST = (
    r"\b(not?|non|neg|negative|negated|anti|against|counter|exclu[a-z]*|stop|block(ed)?|avoid|ignore|without|except"
    r"|forbidden|minus|blacklist(ed)?|deny|veto|unwanted|irrelevant|unrelated|misleading|false|wrong|bad|opposite"
    r"|contra[a-z]*|reject(ed)?|disqualif[a-z]*|never|don ?t|banned|suppress[a-z]*)"
)
# Tried in order on the words of a column's name, less its level.
_LIST_ROLES = {
    "other": re.compile(rf"\b(count|weights?|number of)\b|{_AGAINST} ?example"),
    "not_keywords": re.compile(
        rf"{_AGAINST}( |(?=key)).*({_KEYWORDS}|terms|words|phrases)|({_KEYWORDS}|^terms|^words).*{_AGAINST}\b"
    ),
    "keywords": re.compile(_KEYWORDS),
}
# Then these, on its `name_key`.
_ROLES = {
    "description": re.compile(r"(description|definition)s?$|^desc$|^scopenote$"),
    "code": re.compile(r"code$|^(risk|(sub)*category|event(sub)*type)?(id|ref|reference|no|number)$|^notation$"),
    "examples": re.compile(r"example|^sample(text|incident)"),
    "other": re.compile(r"score|owner|comment|note"),
}
# Levels that are named, not numbered: "Event type" and "Event sub-type", or "Category 1" and "Category 2".
_NAMED_LEVEL = re.compile(
    r"(?:main|top|primary|major)?(?:risk|loss)?(?:event|incident|issue)?(?P<below>(?:sub)*)(?:risk|event|issue)?"
    r"(?P<noun>category|categories|types?|class|group|domain|family|theme|topic|risks?|event|issue|product|cause)"
    r"(?P<number>\d?)(?P<rest>name|label|title|code|id|description|definition|keywords|examples|)"
)
_AUTOCORRECTED = str.maketrans("‘’“”–—", "''\"\"--") | {ord("&"): "and"}
_BLANKS = {"-", "–", "—", "n/a"}


class Column(NamedTuple):
    name: str
    level: int | None
    role: str  # "name", "" when unknown, or a key of _LIST_ROLES or _ROLES.


def describe(columns: Sequence[str]) -> list[Column]:
    numbered = [_numbered(name) for name in columns]
    if not any(column.role == "name" for column in numbered):
        named = _named_levels(columns)
        numbered = [_with_level(column, named[column.name]) if column.name in named else column for column in numbered]
    # Basel's own heading for level 3 is "Activity Examples (Level 3)".
    with_names = {column.level for column in numbered if column.role == "name"}
    return [
        column._replace(role="name")
        if column.role == "examples" and column.level not in {None, *with_names}
        else column
        for column in numbered
    ]


def words_of(name: str) -> str:
    """A column's name in lower case, with a space between its words, as in "risk level 1" for "RiskLevel_1"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _numbered(name: str) -> Column:
    spelt = _spelt_out(name)
    spaced = re.sub(r"(?<=[a-z])(?=L)", " ", spelt).casefold()  # As in "RiskLevel1".
    found = _LEVEL.search(spaced)
    words, key = _LEVEL.sub("", words_of(spelt)).strip(), name_key(_LEVEL.sub("", spaced))
    role = next((role for role, pattern in _LIST_ROLES.items() if pattern.search(words)), "")
    role = role or next((role for role, pattern in _ROLES.items() if pattern.search(key)), "")
    column = Column(name, None, role)
    return _with_level(column, int(found[1])) if found else column


def _spelt_out(name: str) -> str:
    """The name with "level 2" for "Level II" or "Second level", and "minus" for the sign in "Keywords (-)"."""
    for number, pattern in enumerate(_LEVELS_IN_WORDS, 1):
        name = pattern.sub(f"level {number}", name)
    return _MINUS.sub(" minus ", name)


def _with_level(column: Column, level: int) -> Column:
    return Column(column.name, level, column.role or "name")


def _named_levels(columns: Sequence[str]) -> dict[str, int]:
    found = {name: match for name in columns if (match := _NAMED_LEVEL.fullmatch(name_key(name)))}
    names = [match for match in found.values() if match["rest"] in ("", "name", "label", "title")]
    lower = [match for match in names if match["below"] or match["number"] > "1"]
    tops = [match for match in names if match not in lower]
    # "Sub-type" is below "Type" and not below "Category", if the table has both.
    top = max(tops, key=lambda top: any(top["noun"][:4] == match["noun"][:4] for match in lower), default=None)
    if not top or not lower:
        return {}
    return {
        name: match["below"].count("sub") + int(match["number"] or 1)
        for name, match in found.items()
        if match["below"] or match["noun"] == top["noun"]
    }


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
    if isinstance(value, dict) and "en" in value:  # It is given in several languages.
        value = value["en"]
    text = " ".join(unicodedata.normalize("NFC", plain_text(as_text(value))).replace("\0", "").split())
    return "" if text.casefold() in _BLANKS else text


def folded(names: Iterable[str]) -> tuple[str, ...]:
    """A path without the differences that typing and autocorrect make."""
    return tuple(unicodedata.normalize("NFKC", name).casefold().translate(_AUTOCORRECTED).rstrip(".") for name in names)
