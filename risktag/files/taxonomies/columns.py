"""Finds a taxonomy's columns, and refuses one that would go unread although it may hold levels or keywords."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from risktag.errors import InputError
from risktag.files.cells import is_code, is_number, is_prose
from risktag.files.levels import Column, cell, describe, folded, level_columns, words_of
from risktag.files.table import Table, name_key, usual_columns
from risktag.files.taxonomies.categories import Details, Layout, Rows
from risktag.files.taxonomies.numbering import names_depths, shows_tree

NAMES = (
    {"name", "categoryname", "riskname"},
    {"category", "label", "path"},
    {"title", "risk", "eventtype"},
    {"preflabel", "preferredlabel", "term", "fullpath", "categorypath", "displayname", "nameen", "labelen"}
    | {
        subject + name
        for subject in ("riskevent", "eventtype", "risktype", "riskcategory", "node", "class", "concept", "topic")
        for name in ("name", "label", "title")
    },
    {"riskcategory", "risktype", "riskevent", "risktitle", "risklabel", "categorytitle", "categorylabel"},
)
PARENTS = ({"parentid", "parentcode", "parentref"}, {"parent", "parentname", "parentcategory"})
RENAME = "Rename or remove one."
SINGLE_ROLES = ("code", "description")
LIST_ROLES = ("keywords", "not_keywords", "examples")

# Columns with such words say something about a category, and never place it in the tree.
REMARK = re.compile(
    r"\b(notes?|comments?|remarks?|owners?|status|active|sources?|references?|related|see|replace\w*|supersede\w*"
    r"|old|previous|legacy|map\w*|basel|date|version|severity|priority|rating|impact|likelihood|appetite"
    r"|controls?|links?|url|contacts?|authors?|order|sort|rank|count|colou?r|language|lang"
    r"|en|de|fr|es|it|nl|pt|translation)\b"
)
_ORDER = re.compile(r"\b(order|sort|rank)\b")  # Remarks too, unless their values draw a tree.
_LOWER_LEVEL = re.compile(r"\b(sub(?!ject|mit|st|sid|scr)\w*|child|children|narrower)\b")
_OTHER_LEVEL = re.compile(
    r"(^|(risk|event|main|top|high|major|loss) )(\w+ )?(category|group|grouping|domain|family|class|theme|pillar"
    r"|section|division|chapter)( name)?$|^(risk|event|loss event) (type|area)$"
    r"|^(level|depth|type|kind|activity|area|item|cluster|bucket|topic)$|\b(parent|broader|path|hierarchy|leaf)\b"
)
_WORD_LIST = re.compile(
    r"\b(terms|words|phrases|triggers|tags|excludes?|exclusions|cues|signals|vocabulary)\b"
    r"|^(positive|negative|indicator|hint)s?$"
)
_UNNAMED = re.compile(r"Column \d+")


def recognise(columns: Sequence[str]) -> int:
    described = describe(columns)
    levels = sum(column.role == "name" for column in described)
    if not levels and not usual_columns(columns, NAMES):
        return 0
    # A sheet of incidents in the same workbook has an id, a title and a description too, so those count for nothing.
    has_tree = usual_columns(columns, (*PARENTS, {"broader", "level", "parentriskid"}))
    return 1 + levels + bool(has_tree) + sum(column.role == "keywords" for column in described)


def detail_columns(table: Table, levels: list[int], ignore: Sequence[str] = ()) -> tuple[Details, list[Details]]:
    """The columns about each row's deepest category, and those about each level."""
    shared: Details = {}
    own: list[Details] = [{} for _ in levels]
    described = [column for column in describe(table.columns) if column.name not in ignore]
    for role in (*SINGLE_ROLES, *LIST_ROLES):
        by_level: defaultdict[int | None, list[str]] = defaultdict(list)
        for column in described:
            if column.role == role:
                by_level[column.level].append(column.name)
        plain = by_level.pop(None, [])
        if role in SINGLE_ROLES:
            level_columns(table, role, RENAME)  # Refuses two for one level.
        if len(plain) == len(levels) > 1 and (role in SINGLE_ROLES or _alternate(table, plain)):
            for level, name in zip(levels, plain, strict=True):  # As in: Level 1, Code, Level 2, Code.
                by_level.setdefault(level, [name])
        elif role == "description" and (above := _level_before(table, plain)) is not None:
            by_level.setdefault(above, plain)
        elif plain:
            shared[role] = plain if role in LIST_ROLES else [_only(table, plain, role)]
        for details, level in zip(own, levels, strict=True):
            if level in by_level:
                details[role] = by_level[level]
    return shared, own


def columns_of(*details: Details) -> list[str]:
    return [column for each in details for columns in each.values() for column in columns]


def refuse_unread(table: Table, rows: Rows, layout: Layout) -> None:
    for before, column in pairwise([Column("", None, ""), *describe(table.columns)]):
        words = words_of(column.name)
        if not words or column.name in layout.columns or column.role == "other":
            continue
        values = {number: value for number, record in rows.items() if (value := cell(record, column.name))}
        if REMARK.search(words):
            may_be_depths = layout.is_flat and _ORDER.search(words) and len(values) == len(rows)
            if may_be_depths and (shows_tree(values) or names_depths(values)):
                raise _unread_level(table, column.name)
            continue
        is_words = any(not is_number(value) and not is_code(value) for value in values.values())
        runs_on = _UNNAMED.fullmatch(column.name) and before.role in ("keywords", "not_keywords")
        if (runs_on or _WORD_LIST.search(words)) and is_words and not _are_sentences(values.values()):
            advice = 'Head it "Keywords" or "Not keywords"'
            raise table.error(f'"{column.name}" may hold keywords. {advice}, or "Notes" to leave it out.')
        is_level = (
            column.level is not None
            or ((is_words or layout.is_flat) and not column.role and _LOWER_LEVEL.search(words))
            or (layout.is_flat and not column.role and len(set(values.values())) > 1 and _OTHER_LEVEL.search(words))
            or (layout.is_flat and column.role in ("", "code") and len(values) == len(rows) and shows_tree(values))
            or (layout.is_flat and not column.role and any(_lists_names(row.get(column.name)) for row in rows.values()))
            or (is_words and not column.role and _tells_rows_apart(values, layout))
        )
        if values and is_level:
            raise _unread_level(table, column.name)


def _unread_level(table: Table, column: str) -> InputError:
    return table.error(
        f'"{column}" may hold a level of the taxonomy, and would not be read. Head the levels "Level 1", "Level 2"…'
        ' from the top, or head it "Parent" if it names each row\'s parent, "Level" if it gives each row\'s depth,'
        ' "Code" if it numbers the tree, or "Notes" to leave it out.'
    )


def _tells_rows_apart(values: dict[int, str], layout: Layout) -> bool:
    """Whether rows about one category differ in this column, as they would if it held the level below."""
    by_row = dict(layout.categories)  # The last is the row's deepest.
    seen: defaultdict[object, set[str]] = defaultdict(set)
    for number, category in by_row.items():
        if number in values:
            seen[folded(category.path), category.keywords, category.examples].add(values[number])
    return not _are_sentences(values.values()) and any(len(found) > 1 for found in seen.values())


def _lists_names(value: object) -> bool:
    """A JSON list of words, or an object whose keys hold further objects or lists."""
    if isinstance(value, dict):
        return bool(value) and all(isinstance(inside, dict | list) for inside in value.values())
    return isinstance(value, list) and len(value) > 1 and all(isinstance(name, str) for name in value)


def _are_sentences(values: Iterable[str]) -> bool:
    return all(is_prose(value) and value.endswith(".") for value in values)


def _only(table: Table, columns: list[str], role: str) -> str:
    first, *rivals = usual_columns(columns, [{role}]) or columns
    if rivals:
        raise table.error(f'both "{first}" and "{rivals[0]}" may hold the {role}. {RENAME}')
    return first


def _alternate(table: Table, columns: Sequence[str]) -> bool:
    """Whether these repeat a heading for each level, unlike "Keyword 1" and "Keyword 2" side by side."""
    apart = all(b - a > 1 for a, b in pairwise(map(table.columns.index, columns)))
    return apart or len(set(map(name_key, columns))) == 1


def _level_before(table: Table, columns: Sequence[str]) -> int | None:
    """A lone column between two levels is about the upper one, as in: Level 1, Definition, Level 2."""
    places = {level: table.columns.index(name) for level, name in level_columns(table, "name", RENAME).items()}
    above = [level for level, place in places.items() if len(columns) == 1 and place < table.columns.index(columns[0])]
    return above[-1] if 0 < len(above) < len(places) else None
