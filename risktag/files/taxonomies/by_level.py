"""A taxonomy with a column for each level."""

import re
from collections.abc import Iterator

from risktag.fields import Record, as_text
from risktag.files.levels import cell, folded, one_line, words_of
from risktag.files.table import Table, quoted
from risktag.files.taxonomies.categories import BULLET, Details, Layout, Rows, category
from risktag.files.taxonomies.columns import columns_of, detail_columns
from risktag.taxonomy import Category
from risktag.text.markup import already_plain, plain_text

_UNFINISHED = re.compile(r"(?:[,&/(-]|\b(?:and|or|of|to|in|for|the|by|with))$", re.IGNORECASE)
_PLURAL_HEADING = re.compile(r"\b(examples|activities)\b")
_CONJUNCTION = re.compile(r"[&(]|\b(?:and|or|etc)\b", re.IGNORECASE)


def by_level(table: Table, rows: Rows, levels: dict[int, str]) -> Layout:
    for expected, level in enumerate(levels, min(levels)):
        if level != expected:
            raise table.missing(f"holds level {expected}", "Number the levels without a gap.")
    shared, own = detail_columns(table, list(levels))
    categories = list(_categories(table, rows, levels, shared, own))
    columns = [*levels.values(), *columns_of(shared, *own)]
    return Layout(categories, columns, f"levels {quoted(levels.values())}", is_flat=len(levels) == 1)


def _categories(
    table: Table, rows: Rows, levels: dict[int, str], shared: Details, own: list[Details]
) -> Iterator[tuple[int, Category]]:
    columns = list(levels.values())
    lowest = columns[-1]
    has_lists = bool(_PLURAL_HEADING.search(words_of(lowest))) or any(
        _is_surely_list(record.get(lowest)) for record in rows.values()
    )
    parents = [cell(record, columns[-2]) for record in rows.values() if len(columns) > 1 and cell(record, lowest)]
    never_branches = bool(parents) and all(parents) and len(set(parents)) == len(parents)
    above: list[str] = []
    for number, record in rows.items():
        names = [cell(record, column) for column in columns]
        while names and not names[-1]:
            names.pop()
        if not names:
            if any(cell(record, column) for column in columns_of(shared, *own)):
                table.reject("the row has details but no category. Fill in its name, or remove it.", number)
            else:
                table.skip("no category", number)
            continue
        if (gap := _fill_from_above(names, above)) is not None:
            problem = f'"{names[-1]}" has no level-{list(levels)[gap]} parent.'
            table.reject(f'{problem} Fill in "{columns[gap]}", or move it up a level.', number)
            continue
        above = names
        listed = _listed(table, number, record, lowest, has_lists) if len(names) == len(columns) > 1 else []
        if listed:  # The row's details are then about their parent.
            names = names[:-1]
        elif never_branches and len(names) == len(columns) and _may_be_list(names[-1]):
            problem = f'"{lowest}" may hold one category or several: "{names[-1]}".'
            table.reject(f'{problem} Give each its own row, or join the parts of one name with "and".', number)
        for depth in range(len(names)):
            yield number, category(names[: depth + 1], record, own[depth])
        yield number, category(names, record, {role: each for role, each in shared.items() if role not in own[depth]})
        if listed:
            codes = as_text(record.get(own[-1]["code"][0])).replace(";", " ").split() if "code" in own[-1] else []
            if codes and len(codes) != len(listed):
                table.reject(
                    f'"{lowest}" lists {len(listed)} categories, with {len(codes)} codes. Give each a row.', number
                )
            for index, name in enumerate(listed):
                yield number, Category((*names, name), code=codes[index] if len(codes) == len(listed) else "")


def _fill_from_above(names: list[str], above: list[str]) -> int | None:
    """A blank or merged cell stands for the one above it, within a branch. Returns the first that cannot."""
    for depth, name in enumerate(names):
        if not name:
            if depth >= len(above) or folded(names[:depth]) != folded(above[:depth]):
                return depth
            names[depth] = above[depth]
    return None


def _listed(table: Table, number: int, record: Record, column: str, has_lists: bool) -> list[str]:
    """The categories of a cell that lists several. Empty for a single name, even if it is wrapped over lines."""
    value = record.get(column)
    items = _items(value)
    if len(items) < 2 and not isinstance(value, list):
        return []
    if has_lists:
        return items
    if "\n" in as_text(value):
        problem = f'"{column}" may hold one category or two: "{items[0]}" and "{items[1]}".'
        table.reject(f"{problem} Remove the line break, or give each its own row.", number)
    return []


def _may_be_list(name: str) -> bool:
    """Names have commas too, so this counts only where no parent has a second row."""
    parts = re.split(r", |; | ?\| ?", name)
    are_names = len(parts) > 2 or (len(parts) == 2 and all(part[:1].isupper() for part in parts))
    return are_names and not _CONJUNCTION.search(name)


def _is_surely_list(value: object) -> bool:
    items = _items(value)
    return isinstance(value, list) or len(items) > 2 or (len(items) > 1 and bool(BULLET.match(as_text(value))))


def _items(value: object) -> list[str]:
    if isinstance(value, list):
        return list(filter(None, map(one_line, value)))
    text = plain_text(as_text(value))
    lines = [line.strip() for line in re.split(r"\n|(?=•)", text) if line.strip()]
    if len(lines) == 1:
        parts = [part.strip() for part in re.split(r"[;|]", text) if part.strip()]
        lines = parts if len(parts) > 2 or all(part[0].isupper() for part in parts) else lines
        return [one_line(already_plain(line)) for line in lines] if len(lines) > 1 and text[0].isupper() else [text]
    has_bullets = bool(lines and BULLET.match(lines[0]))
    items: list[str] = []
    for line in lines:
        if has_bullets:
            starts_item = bool(BULLET.match(line))
        else:
            starts_item = not items or not (_UNFINISHED.search(items[-1]) or _goes_on(line, lines[0]))
        items.append(BULLET.sub("", line) if starts_item else f"{items.pop()} {line}")
    return [one_line(already_plain(item.rstrip(";"))) for item in items if one_line(item.rstrip(";"))]


def _goes_on(line: str, first: str) -> bool:
    return line[0] in "(&/" or (line[0].islower() and first[0].isupper())
