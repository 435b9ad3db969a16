"""Makes categories from cells, and merges the rows that are about the same one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from risktag.fields import Record, as_text
from risktag.files.levels import cell, folded, one_line
from risktag.files.table import Table
from risktag.limits import MAX_CATEGORIES
from risktag.taxonomy import Category
from risktag.text.markup import already_plain, plain_text

BULLET = re.compile(r"^\s*(?:[•▪◦·]\s*|(?:[-–*]|\(?(?:\d{1,2}|[a-z])[.)])\s+)")
_NOT = re.compile(r"\b(?:AND )?NOT\b:? (?=\W*[A-Z]?[a-z])|^(?i:not): ?|^!(?=\w)")  # "NOT SIGNED" is a keyword.

Rows = dict[int, Record]  # By their numbers.
Details = dict[str, list[str]]  # The columns of the code, description, keywords, not_keywords and examples.


class Layout(NamedTuple):
    """What was made of a table."""

    categories: list[tuple[int, Category]]  # Each with the number of its row. Paths may repeat.
    columns: list[str]  # Those that were read.
    summary: str
    is_flat: bool = False


def category(names: Sequence[str], record: Record, details: Details) -> Category:
    def values(role: str) -> list[object]:
        cells = (record.get(column) for column in details.get(role, ()))
        return [value for each in cells for value in (each if isinstance(each, list) else [each])]

    keywords, negated = _for_and_against(values("keywords"))
    return Category(
        tuple(names),
        code=cell(record, next(iter(details.get("code", ())), None)),
        description=" ".join(filter(None, map(one_line, values("description")))),
        keywords=keywords,
        not_keywords=_joined(_keywords(_pieces(values("not_keywords"))), negated),
        examples=_examples(values("examples")),
    )


def merge(table: Table, rows: Iterable[tuple[int, Category]]) -> list[Category]:
    """One category for each path, however it is typed, with all that its rows say about it."""
    merged: dict[tuple[str, ...], Category] = {}
    owners: dict[str, tuple[str, ...]] = {}
    for number, new in rows:
        key = folded(new.path)
        for depth in range(1, len(key) + 1):
            if key[:depth] not in merged:
                parent = merged[key[: depth - 1]].path if depth > 1 else ()
                merged[key[:depth]] = Category((*parent, new.path[depth - 1]))
        check_size(table, number, len(merged))
        old = merged[key]
        if new.code and old.code not in ("", new.code):
            table.reject(f'"{old}" has two codes, "{old.code}" and "{new.code}". Keep one.', number)
        elif new.code and owners.setdefault(new.code, key) != key:
            problem = f'"{old}" and "{merged[owners[new.code]]}" share the code "{new.code}".'
            table.reject(f"{problem} Change one. A spreadsheet keeps 1.10 only in a cell set to Text.", number)
        repeated = new.description in old.description
        merged[key] = replace(
            old,
            code=old.code or new.code,
            description=old.description if repeated else f"{old.description} {new.description}".strip(),
            keywords=_joined(old.keywords, new.keywords),
            not_keywords=_joined(old.not_keywords, new.not_keywords),
            examples=_joined(old.examples, new.examples),
        )
    return list(merged.values())


def check_size(table: Table, number: int, size: int) -> None:
    if size > MAX_CATEGORIES:
        raise table.error(f"the taxonomy has more than {MAX_CATEGORIES:,} categories, which is the limit.", number)


def _joined(old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(old + new)) if new else old


def _for_and_against(values: list[object]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """As in a search, "NOT typo" and "-typo" speak against. A dash that starts each line or item is a bullet."""
    pieces = _pieces(values)
    has_bullets = all(piece[0] == "-" for piece in pieces) or any("\n-" in as_text(value) for value in values)
    wanted: list[str] = []
    negated: list[str] = []
    for piece in pieces:
        is_minus = not has_bullets and re.match(r"-[^\W\d]", piece)
        first, *others = ["", piece] if is_minus else _NOT.split(piece)
        wanted.append(first)
        negated += others
    return _keywords(wanted), _keywords(negated)


def _pieces(values: list[object]) -> list[str]:
    text = ";".join(plain_text(as_text(value)) for value in values)
    return [" ".join(piece.split()) for piece in re.split(r"[;,|•\n]", text) if piece.strip()]


def _keywords(pieces: list[str]) -> tuple[str, ...]:
    words = (piece.strip("-* ") for piece in pieces)
    unlisted = (re.sub(r"""^\[?['"](.*)['"]\]?$|^\[\]$""", r"\1", word) for word in words)  # As in ['a', 'b'].
    return tuple(dict.fromkeys(word for word in unlisted if one_line(word)))


def _examples(values: list[object]) -> tuple[str, ...]:
    texts = (value.get("text") if isinstance(value, dict) else value for value in values)
    lines = (BULLET.sub("", line).strip() for text in texts for line in plain_text(as_text(text)).splitlines())
    return tuple(dict.fromkeys(already_plain(line) for line in lines if one_line(line)))
