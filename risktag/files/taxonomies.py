"""Reads a taxonomy, laid out with a column for each level or with id and parent columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from risktag.errors import InputError
from risktag.fields import Record, as_text
from risktag.files.formats.opening import open_table
from risktag.files.levels import cell, describe, folded, level_columns
from risktag.files.table import Table, usual_columns
from risktag.limits import MAX_CATEGORIES, MAX_LEVELS
from risktag.taxonomy import PATH_SEPARATOR, Category, Taxonomy
from risktag.text.markup import plain_text

BASEL = Path(__file__).parent / "data" / "basel.csv"
NAMES = ({"name", "categoryname", "riskname"}, {"category", "label", "path"}, {"title", "risk", "eventtype"})
PARENTS = ({"parentid", "parentcode", "parentref"}, {"parent", "parentname", "parentcategory"})
DETAILS = ("code", "description", "keywords", "not_keywords")
RENAME = "Rename or remove one."

Details = dict[str, str]  # The column for each of DETAILS.
Numbered = Iterator[tuple[int, Category]]


def read_taxonomy(source: str | Path) -> Taxonomy:
    """The taxonomy in a file, or the built-in one if `source` is "basel"."""
    with open_table(BASEL if str(source).lower() == "basel" else source, _recognise) as table:
        if levels := level_columns(table, "name", RENAME):
            categories = _merge(table, _by_level(table, levels))
        elif name := table.usual_column(NAMES, "name", RENAME):
            parent = table.usual_column(PARENTS, "parent", RENAME)
            categories = _merge(table, _by_parent(table, name, parent) if parent else _by_path(table, name))
        else:
            raise table.missing("holds categories", 'Head them "Level 1", "Level 2"…, or "Id", "Parent" and "Name".')
    try:
        return Taxonomy(categories)
    except InputError as error:
        raise table.error(error, 0) from None


def _recognise(columns: Sequence[str]) -> int:
    described = describe(columns)
    levels = sum(column.role == "name" for column in described)
    if not levels and not usual_columns(columns, NAMES):
        return 0
    # A sheet of incidents in the same workbook has an id, a title and a description too, so those count for nothing.
    return 1 + levels + bool(usual_columns(columns, PARENTS)) + sum(c.role == "keywords" for c in described)


def _by_level(table: Table, levels: dict[int, str]) -> Numbered:
    for expected, level in enumerate(levels, min(levels)):
        if level != expected:
            raise table.missing(f"holds level {expected}", "Number the levels without a gap.")
    shared, own = _detail_columns(table, list(levels))
    above: list[str] = []
    for number, record in table.records:
        names = [cell(record, column) for column in levels.values()]
        while names and not names[-1]:
            names.pop()
        if not names:
            if any(cell(record, column) for details in (shared, *own) for column in details.values()):
                raise table.error("the row has details but no category. Fill in its name, or remove it.", number)
            continue
        for i, name in enumerate(names):
            if name:
                continue
            # A blank or merged cell stands for the one above it, as long as the branch is the same.
            if i >= len(above) or folded(names[:i]) != folded(above[:i]):
                level, column = list(levels.items())[i]
                problem = f'"{names[-1]}" has no level-{level} parent. Fill in "{column}", or move it up a level.'
                raise table.error(problem, number)
            names[i] = above[i]
        above = names
        for i in range(len(names)):
            yield number, _category(names[: i + 1], record, own[i])
        yield number, _category(names, record, {k: v for k, v in shared.items() if k not in own[len(names) - 1]})


def _by_path(table: Table, name: str) -> Numbered:
    if (groups := usual_columns(table.columns, [{"category"}])) and groups[0] != name:
        raise table.error(f'both "{groups[0]}" and "{name}" hold categories. Head them "Level 1" and "Level 2".')
    details, _ = _detail_columns(table, [])
    for number, record in table.records:
        names = _name(table, number, record, name).split(PATH_SEPARATOR)
        yield number, _category(names, record, details)


def _by_parent(table: Table, name: str, parent: str) -> Numbered:
    links = [c.name for c in describe(table.columns) if c.role == "code" and not usual_columns([c.name], PARENTS)]
    # With both an id and a code, the id only links rows.
    codes = usual_columns(links, [{"code"}]) or links[:1]
    details, _ = _detail_columns(table, [], ignore=[parent, *(set(links) - set(codes))])
    records: dict[int, Record] = {}
    for number, record in table.records:
        records[number] = record
        _check_size(table, number, len(records))
    known: list[dict[str, list[int]]] = [{} for _ in (*links, name)]
    for number, record in records.items():
        for rows, column in zip(known, (*links, name), strict=True):
            rows.setdefault(cell(record, column).casefold(), []).append(number)

    def parent_of(number: int) -> int | None:
        wanted = cell(records[number], parent)
        keys = [wanted.casefold(), wanted.removesuffix(".0")]  # pandas writes 7.0 in a column that has blanks.
        found = next((rows[key] for key in keys for rows in known if key and key in rows), [])
        if len(found) > 1:
            raise table.error(f'the parent "{wanted}" may be {table.unit} {found[0]} or {found[1]}. Use ids.', number)
        if not found and wanted.casefold() not in ("", "0", "null", "none", "root"):
            raise table.error(f'no row has the id "{wanted}". Add it, or leave "{parent}" blank.', number)
        return found[0] if found and found != [number] else None

    for number, record in records.items():
        lineage = [number]
        while (above := parent_of(lineage[0])) is not None:
            if len(lineage) == MAX_LEVELS:
                raise table.error(f"its parents form a loop, or pass the limit of {MAX_LEVELS} levels.", number)
            lineage.insert(0, above)
        yield number, _category([_name(table, row, records[row], name) for row in lineage], record, details)


def _detail_columns(table: Table, levels: list[int], ignore: Sequence[str] = ()) -> tuple[Details, list[Details]]:
    """The columns about each row's deepest category, and those about each level."""
    shared: Details = {}
    own: list[Details] = [{} for _ in levels]
    for role in DETAILS:
        by_level = level_columns(table, role, RENAME)
        plain = [c.name for c in describe(table.columns) if (c.role, c.level) == (role, None) and c.name not in ignore]
        if len(plain) == len(levels) > 1:  # As in: Level 1, Code, Level 2, Code.
            by_level = dict(zip(levels, plain, strict=True)) | by_level
        elif role == "description" and (between := _between_levels(table, plain)):
            by_level = between | by_level
        elif plain:
            shared[role], *rivals = usual_columns(plain, [{role}]) or plain
            if rivals:
                raise table.error(f'both "{shared[role]}" and "{rivals[0]}" may hold the {role}. {RENAME}')
        for details, level in zip(own, levels, strict=True):
            if level in by_level:
                details[role] = by_level[level]
    return shared, own


def _between_levels(table: Table, columns: Sequence[str]) -> dict[int, str]:
    """A lone column between two levels is about the upper one, as in: Level 1, Definition, Level 2."""
    places = {level: table.columns.index(name) for level, name in level_columns(table, "name", RENAME).items()}
    above = [level for level, place in places.items() if len(columns) == 1 and place < table.columns.index(columns[0])]
    return {above[-1]: columns[0]} if 0 < len(above) < len(places) else {}


def _name(table: Table, number: int, record: Record, column: str) -> str:
    if not (name := cell(record, column)):
        raise table.error(f'"{column}" is blank. Fill it in, or remove the row.', number)
    return name


def _category(names: Sequence[str], record: Record, details: Details) -> Category:
    code, description = cell(record, details.get("code")), cell(record, details.get("description"))
    keywords, not_keywords = (_keywords(record.get(details[role]) if role in details else None) for role in DETAILS[2:])
    return Category(tuple(names), code, description, keywords, not_keywords)


def _keywords(value: object) -> tuple[str, ...]:
    text = plain_text(";".join(map(as_text, value)) if isinstance(value, list) else as_text(value))
    words = (" ".join(word.split()).strip("-•* ") for word in re.split(r"[;,|\n]", text))
    return tuple(dict.fromkeys(filter(None, words)))


def _merge(table: Table, rows: Numbered) -> list[Category]:
    """One category for each path, however it is typed, with all that its rows say about it."""
    merged: dict[tuple[str, ...], Category] = {}
    owners: dict[str, tuple[str, ...]] = {}
    for number, new in rows:
        key = folded(new.path)
        for depth in range(1, len(key) + 1):
            if key[:depth] not in merged:
                parent = merged[key[: depth - 1]].path if depth > 1 else ()
                merged[key[:depth]] = Category((*parent, new.path[depth - 1]))
        _check_size(table, number, len(merged))
        old = merged[key]
        if new.code and old.code not in ("", new.code):
            raise table.error(f'"{old}" has two codes, "{old.code}" and "{new.code}". Keep one.', number)
        if new.code and owners.setdefault(new.code, key) != key:
            problem = f'"{old}" and "{merged[owners[new.code]]}" share the code "{new.code}".'
            raise table.error(f"{problem} Change one. A spreadsheet keeps 1.10 only in a cell set to Text.", number)
        repeated = new.description in old.description
        merged[key] = replace(
            old,
            code=old.code or new.code,
            description=old.description if repeated else f"{old.description} {new.description}".strip(),
            keywords=tuple(dict.fromkeys(old.keywords + new.keywords)),
            not_keywords=tuple(dict.fromkeys(old.not_keywords + new.not_keywords)),
        )
    return list(merged.values())


def _check_size(table: Table, number: int, size: int) -> None:
    if size > MAX_CATEGORIES:
        raise table.error(f"the taxonomy has more than {MAX_CATEGORIES:,} categories, which is the limit.", number)
