"""Finds a tree in a list that has no parent column: in its depths, its codes or its paths."""

import re
from collections import Counter
from itertools import pairwise

from risktag.files.cells import is_code
from risktag.files.levels import cell, words_of
from risktag.files.table import Table
from risktag.files.taxonomies.categories import Rows
from risktag.taxonomy import PATH_SEPARATOR

OTHER_SEPARATORS = (">>", "->", "→", "»", "›", ">", "::", "\\", "|", "/", ":", " - ")
MARK = re.compile(r"^\s*[-*•+] +")
_DEPTH_HEADING = re.compile(
    r"((hierarchy|taxonomy|category|tree|outline|indent|risk) )?(level|lvl|tier|depth)( no| number)?"
)
_DEPTH = re.compile(r"(?:level|lvl|tier|l|t)?\W*(\d{1,2})(?:\.0)?", re.IGNORECASE)

Parents = dict[int, int | None]  # From the number of each row to that of its parent.


def from_depths(table: Table, rows: Rows, code: str | None) -> tuple[str, Parents] | None:
    """The column that gives each row's depth, such as 2 or "Tier 2", and the tree that follows from it."""
    for column in (name for name in table.columns if _DEPTH_HEADING.fullmatch(words_of(name))):
        found = {number: _DEPTH.fullmatch(cell(record, column)) for number, record in rows.items()}
        depths = {number: int(match[1]) for number, match in found.items() if match}
        if len(set(depths.values())) < 2:
            continue
        if len(depths) == len(rows):
            codes = {number: cell(record, code) for number, record in rows.items()}
            may_be_rating = words_of(column).startswith("risk") and all(m and m[0][0].isdigit() for m in found.values())
            if parents := _by_prefix(codes, depths) or (None if may_be_rating else _by_order(depths)):
                return column, parents
        raise table.error(
            f'"{column}" seems to give each row\'s level, but neither the codes nor the order show its parent. Add a'
            ' "Parent" column, put each row under its parent, or head this one "Rating" to leave it out.'
        )
    return None


def shows_tree(values: dict[int, str]) -> bool:
    """Whether a column of any name reads like the depths of an outline (1, 2, 2, 1, 2), or its numbers (1, 1.1)."""
    depths = {number: int(match[1]) for number, value in values.items() if (match := _DEPTH.fullmatch(value))}
    if not depths or len(depths) < len(values):
        return all(map(is_code, values.values())) and bool(from_codes(values))
    order = list(depths.values())
    ends_in_a_leaf = min(order) <= 1 and order[-1] > min(order)
    tops_have_children = all(above != min(order) or below > above for above, below in pairwise(order))
    return ends_in_a_leaf and tops_have_children and order.count(min(order)) > 1 and bool(_by_order(depths))


def from_codes(codes: dict[int, str]) -> Parents | None:
    """The tree in codes such as 1, 1.1 and 1.2, or A, A1 and A11. Running numbers such as 1, 10 and 11 are none."""
    stems = {number: re.sub(r"(?:[.\-_]0+)*[.)]?$", "", code[:100]) for number, code in codes.items()}
    joined = "".join(stems.values())
    are_letters = not re.search(r"[\d.]", joined)
    if are_letters and not joined.isupper():
        return None
    if _are_padded(list(stems.values())):
        stems = {number: stem.rstrip("0") for number, stem in stems.items()}
    rows = {stem: number for number, stem in stems.items() if stem}
    parents = {number: _longest_prefix(stem, rows, ".-_/") for number, stem in stems.items()}
    if any(parents.values()):
        return None if are_letters and 2 * sum(map(bool, parents.values())) < len(stems) else parents
    parents = {number: _longest_prefix(stem, rows) for number, stem in stems.items()}
    # With no separator, each child must come right under its parent or a relative, and most rows must be children.
    above = dict(zip(list(stems)[1:], stems.values(), strict=False))
    children = {number: parent for number, parent in parents.items() if parent}
    in_order = all(above.get(number, "").startswith(stems[parent]) for number, parent in children.items())
    is_running = {re.sub(r"^\D+", "", stem) for stem in rows} == {str(n + 1) for n in range(len(rows))}
    is_tree = in_order or len(_counted_branches(stems)) > 1
    return parents if is_tree and 2 * len(children) >= len(stems) and not is_running else None


def may_be_tree(codes: dict[int, str]) -> bool:
    """Whether codes that are out of order, such as 1, 2, 11, 12 or F, S, FC, SO, may be a tree sorted by level."""
    shortest = min(map(len, codes.values()), default=0)
    longer = [code[:100] for code in codes.values() if len(code) > shortest]
    rows = {code: number for number, code in codes.items()}
    if not shortest or 2 * len(longer) < len(codes) or not all(_longest_prefix(code, rows) for code in longer):
        return False
    return all(code.isalpha() and code.isupper() for code in rows) or bool(_counted_branches(codes))


def _counted_branches(codes: dict[int, str]) -> list[int]:
    """The rows whose codes others extend, provided that each one's children count 1, 2, 3 with no gap."""
    rows = {code: number for number, code in codes.items()}
    endings: dict[int, set[str]] = {}
    for code in rows:
        if parent := _longest_prefix(code[:100], rows):
            endings.setdefault(parent, set()).add(code.removeprefix(codes[parent]).lstrip("0"))
    are_counted = all(found == {str(n + 1) for n in range(len(found))} for found in endings.values())
    return list(endings) if are_counted else []


def names_depths(values: dict[int, str]) -> bool:
    """Whether the values spell out several levels, as "Level 1" and "L2" do."""
    are_levels = all(_DEPTH.fullmatch(value) and value[0].isalpha() for value in values.values())
    return are_levels and len(set(values.values())) > 1


def from_indents(names: dict[int, str]) -> Parents | None:
    """The tree in an outline. One space before a name, or spaces on both sides of it, is only careless typing."""
    expanded = {number: name.expandtabs() if name == name.rstrip() else name.strip() for number, name in names.items()}
    # A bullet puts a name under the one before it that has none.
    indents = {n: (len(name) - len(name.lstrip())) // 2 + bool(MARK.match(name)) for n, name in expanded.items()}
    parents: Parents = {}
    branch: list[int] = []
    for number, indent in indents.items():
        branch = [above for above in branch if indents[above] < indent]
        parents[number] = branch[-1] if branch else None
        branch.append(number)
    return parents if any(parents.values()) else None


def split_paths(cells: dict[int, str], is_path_column: bool) -> dict[int, list[str]] | None:
    """Each cell as a path. A name may hold a slash, so other separators than " > " need the list to bear them out."""
    if any(PATH_SEPARATOR in text for text in cells.values()):
        return {number: text.split(PATH_SEPARATOR) for number, text in cells.items()}
    if any("://" in text for text in cells.values()):
        return None
    for separator in OTHER_SEPARATORS:
        paths = {
            n: [name.strip() for name in text.removeprefix(separator).split(separator)] for n, text in cells.items()
        }
        whole = {tuple(path) for path in paths.values()}
        parents = Counter(path[:-1] for path in whole if len(path) > 1)
        if not parents or not all(all(path) for path in whole if len(path) > 1):
            continue
        is_plain_sign = ">" in separator or all(text.startswith(separator) for text in cells.values())
        are_listed = all(parent in whole for parent in parents) and (is_path_column or parents.total() > 1)
        are_listed = are_listed or (is_plain_sign and any(parent in whole for parent in parents))
        are_shared = max(parents.values()) > 1 and (
            is_path_column or (">" in separator and len(whole) == parents.total())
        )
        if are_listed or are_shared:
            return paths
    return None


def _are_padded(codes: list[str]) -> bool:
    """As 100, 110, 120 and 200 are. Codes that rise in even steps are only running numbers."""
    if not all(code.isdecimal() and len(code) == len(codes[0]) and code[0] != "0" for code in codes):
        return False
    steps = {int(below) - int(above) for above, below in pairwise(codes)}
    return len(steps) > 1 and sum(code.endswith("00") and len(code.rstrip("0")) == 1 for code in codes) > 1


def _longest_prefix(code: str, rows: dict[str, int], separators: str = "") -> int | None:
    ends = (end for end in range(len(code) - 1, 0, -1) if not separators or code[end] in separators)
    return next((rows[code[:end]] for end in ends if code[:end] in rows), None)


def _by_prefix(codes: dict[int, str], depths: dict[int, int]) -> Parents | None:
    top = min(depths.values())
    # Codes of one length are filled up with zeros, as in 100, 110 and 111.
    for stems in (codes, {number: code.rstrip("0.-") for number, code in codes.items()}):
        at_depth: dict[int, dict[str, int]] = {}
        for number, stem in stems.items():
            at_depth.setdefault(depths[number], {})[stem] = number
        parents = {n: _longest_prefix(stem[:100], at_depth.get(depths[n] - 1, {})) for n, stem in stems.items()}
        if all(parent or depths[number] == top for number, parent in parents.items()):
            return parents
    return None


def _by_order(depths: dict[int, int]) -> Parents | None:
    """Each row is under the last one of the level above."""
    top, order = min(depths.values()), list(depths.values())
    if order == sorted(order) and any(order.count(depth) > 1 for depth in range(top, max(order))):
        return None  # The rows are sorted by level, so their order says nothing.
    parents: Parents = {}
    branch: list[int] = []
    for number, depth in depths.items():
        if depth - top > len(branch):
            return None
        branch = branch[: depth - top]
        parents[number] = branch[-1] if branch else None
        branch.append(number)
    return parents
