"""A taxonomy with a row for each category, whose place is given by a parent, a depth, a code or a path."""

import re
from collections import defaultdict

from risktag.fields import Record, as_text
from risktag.files.levels import cell, describe, one_line, words_of
from risktag.files.table import Table, did_you_mean, quoted, usual_columns
from risktag.files.taxonomies.categories import Layout, Rows, category, check_size
from risktag.files.taxonomies.columns import NAMES, PARENTS, REMARK, RENAME, columns_of, detail_columns
from risktag.files.taxonomies.nested import PARENT_ROW
from risktag.files.taxonomies.numbering import (
    MARK,
    Parents,
    from_codes,
    from_depths,
    from_indents,
    may_be_tree,
    split_paths,
)
from risktag.limits import MAX_LEVELS
from risktag.taxonomy import PATH_SEPARATOR

NO_PARENT = ("", "0", "-1", "null", "none", "root", "nan")
_PARENT_WORDS = re.compile(
    r"\b(parents?|broader|belongs|under|above|upper|super\w*|ancestors?|part of|component|reports)\b"
)
_KEY_WORDS = re.compile(r"\b(id|uri|iri|url|key|uuid|guid|code|ref)$")

Index = list[dict[str, list[int]]]  # The rows that have each value, for every column that can identify a row.


def by_row(table: Table, rows: Rows, name: str) -> Layout:
    keys = _key_columns(table)
    index = _index(rows, [*keys, name])
    links = _parent_columns(table, rows, index, name, keys)
    codes = [column.name for column in describe(table.columns) if column.role == "code" and column.name in keys]
    only_linking = set(codes) - set(usual_columns(codes, [{"code"}]) or codes[:1]) if links else set()
    parent_like = [column for column in table.columns if _PARENT_WORDS.search(words_of(column))]
    details, _ = detail_columns(table, [], ignore=[*links, *only_linking, *parent_like])
    code = next(iter(details.get("code", ())), None)
    names = {number: cell(record, name) for number, record in rows.items()}
    for number in (number for number, found in names.items() if not found):
        table.reject(f'"{name}" is blank. Fill it in, or remove the row.', number)

    used = [name, *columns_of(details)]
    parents: Parents | None
    if any(PARENT_ROW in record for record in rows.values()):
        parents, how = {number: record.get(PARENT_ROW) for number, record in rows.items()}, "nested"
    elif links:
        parents, how = _from_links(table, rows, index, links), f"parents {quoted(links)}"
        used += [*links, *keys]
    elif paths := _paths(table, rows, index, name, names):
        column, by_number = paths
        categories = [(number, category(path, rows[number], details)) for number, path in by_number.items() if path[-1]]
        return Layout(categories, [*used, column], f'paths "{column}"')
    elif depths := from_depths(table, rows, code):
        column, parents = depths
        used, how = [*used, column], f'levels "{column}"'
    elif parents := from_indents({number: as_text(record.get(name)) for number, record in rows.items()}):
        names, how = {number: MARK.sub("", found) for number, found in names.items()}, "levels from their indents"
    else:
        parents = from_codes({n: cell(record, code) or names[n].partition(" ")[0] for n, record in rows.items()})
        if not parents and may_be_tree({number: cell(record, code) for number, record in rows.items()}):
            raise table.error(f'"{code}" may show levels. Add a "Parent" column, and leave it blank if there are none.')
        how = f'levels from the numbers in "{code or name}"' if parents else "no levels"
    if not parents and (groups := usual_columns(table.columns, [{"category"}])) and groups[0] != name:
        raise table.error(f'both "{groups[0]}" and "{name}" hold categories. Head them "Level 1" and "Level 2".')

    categories = []
    for number, record in rows.items():
        if parents:
            check_size(table, number, len(categories) + 1)
        path = [names[row] for row in _lineage(table, number, parents or {})]
        if all(path):
            categories.append((number, category(path, record, details)))
    return Layout(categories, used, f'names "{name}"; {how}', is_flat=not parents)


def _key_columns(table: Table) -> list[str]:
    return [
        column.name
        for column in describe(table.columns)
        if (column.role == "code" or _KEY_WORDS.search(words_of(column.name)))
        and not _PARENT_WORDS.search(words_of(column.name))
        and not usual_columns([column.name], PARENTS)
    ]


def _index(rows: Rows, columns: list[str]) -> Index:
    index: Index = [defaultdict(list) for _ in columns]
    for number, record in rows.items():
        for found, column in zip(index, columns, strict=True):
            found[cell(record, column).casefold()].append(number)
    return index


def _rows_named(index: Index, value: str) -> list[int]:
    spellings = [value.casefold(), value.removesuffix(".0")]  # pandas writes 7.0 in a column that has blanks.
    return next((rows[spelling] for spelling in spellings for rows in index if spelling and spelling in rows), [])


def _parent_columns(table: Table, rows: Rows, index: Index, name: str, keys: list[str]) -> list[str]:
    """The column that names each row's parent, or those that name its ancestors from the top."""
    if parent := table.usual_column(PARENTS, "parent", RENAME):
        return [parent]
    found = []
    for column in describe(table.columns):
        words = words_of(column.name)
        is_named_so = _PARENT_WORDS.search(words) and column.role in ("", "code")
        if column.name in (name, *keys) or (not is_named_so and (column.role or REMARK.search(words))):
            continue
        values = {number: value for number, record in rows.items() if (value := cell(record, column.name))}
        to_others = [value for number, value in values.items() if _rows_named(index, value) not in ([], [number])]
        says_parent = re.search("parent|broader", words) and any(v.casefold() not in NO_PARENT for v in values.values())
        if is_named_so and (to_others or says_parent):
            found.append(column.name)
        elif to_others and _points_upwards(values, index, len(rows)):
            raise table.error(
                f'"{column.name}" names other rows, so it may hold their parents. Head it "Parent" if it does, or'
                ' "Related" to leave it out.'
            )
    by_id = [column for column in found if _KEY_WORDS.search(words_of(column))]
    return by_id if len(by_id) == 1 else found


def _points_upwards(values: dict[int, str], index: Index, row_count: int) -> bool:
    """Whether the values name other rows, and some rows have none."""
    links = {n: _rows_named(index, value) for n, value in values.items() if value.casefold() not in NO_PARENT}
    if len(links) == row_count or any(found in ([], [number]) for number, found in links.items()):
        return False
    if not all(values[number].isdecimal() for number in links):
        return True
    # Small numbers, such as ratings, match ids by chance. A real parent has a child on the next row.
    parents = {found[0] for found in links.values()}
    return len(parents) > 1 and all(links.get(parent + 1) == [parent] for parent in parents)


def _reference(record: Record, column: str) -> str:
    """In JSON, a parent may be an object with its id or name."""
    value = record.get(column)
    if isinstance(value, dict):
        return cell(value, next(iter(usual_columns(list(value), ({"id"}, {"code"}, *NAMES))), None))
    return cell(record, column)


def _from_links(table: Table, rows: Rows, index: Index, links: list[str]) -> Parents:
    parents: Parents = {}
    for number, record in rows.items():
        values = [value for column in links if (value := _reference(record, column))]
        wanted = next((value for value in reversed(values) if _rows_named(index, value) != [number]), "")
        found = _rows_named(index, wanted)
        if len(found) > 1 and len(links) > 1:  # The ancestors above it tell namesakes apart.
            above = values[: values.index(wanted)]
            found = [row for row in found if [v for c in links if (v := cell(rows[row], c))][: len(above)] == above]
        if len(found) > 1:
            table.reject(f'the parent "{wanted}" may be {table.unit} {found[0]} or {found[1]}. Use ids.', number)
        elif not found and wanted.casefold() not in NO_PARENT:
            nearest = did_you_mean(wanted, (value for values_of in index for value in values_of))
            table.reject(f'no row has the id "{wanted}". Add it, or leave "{links[-1]}" blank.{nearest}', number)
        parents[number] = found[0] if len(found) == 1 else None
    return parents


def _paths(
    table: Table, rows: Rows, index: Index, name: str, names: dict[int, str]
) -> tuple[str, dict[int, list[str]]] | None:
    """The column that holds whole paths, which may be the name's own, and each row's path."""
    for column in [name, *(other for other in table.columns if re.search(r"path|hierarchy|breadcrumb", other.lower()))]:
        cells = {number: _path_cell(record, column) for number, record in rows.items()}
        if paths := split_paths(cells, is_path_column=column != name or "path" in name.lower()):
            # A path beside a name may be made of ids, and may stop at the parent.
            for number, steps in paths.items() if column != name else ():
                path = [names[found[0]] if (found := _rows_named(index, step)) else step for step in steps if step]
                is_whole = path and path[-1].casefold() == names[number].casefold()
                paths[number] = path if is_whole else [*path, names[number]]
            return column, paths
    return None


def _path_cell(record: Record, column: str) -> str:
    """In JSON, a path may be a list of names."""
    value = record.get(column)
    return PATH_SEPARATOR.join(map(one_line, value)) if isinstance(value, list) else one_line(value)


def _lineage(table: Table, number: int, parents: Parents) -> list[int]:
    lineage = [number]
    while (above := parents.get(lineage[0])) is not None:
        if len(lineage) == MAX_LEVELS:
            raise table.error(f"its parents form a loop, or pass the limit of {MAX_LEVELS} levels.", number)
        lineage.insert(0, above)
    return lineage
