"""Turns a tree of JSON objects, or MISP's machine tags, into a row for each category."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from risktag.fields import Record, as_text
from risktag.files.formats.json_documents import TOP, read_document
from risktag.files.formats.opening import all_tables
from risktag.files.formats.streams import read_whole
from risktag.files.levels import describe, words_of
from risktag.files.table import Table, name_key, usual_columns
from risktag.files.taxonomies import skos
from risktag.files.taxonomies.categories import Rows, check_size
from risktag.files.taxonomies.columns import NAMES, REMARK, recognise
from risktag.limits import MAX_LEVELS

PARENT_ROW = "\0parent"  # The key of a row's parent's number. No file's column has this name.
LONGEST_NAME_WORDS = 15  # MISP's "expanded" is usually a name, but some taxonomies put a definition there.
_CHILDREN = re.compile(
    r"child\w*|sub(?!ject)\w*|narrower|items|nodes|entry|entries|values|concepts|taxonomy|tree|(level|l|tier)\d\w*"
    r"|\w*(categories|types|classes|groups|risks|events|topics|activities)"
)


def read(path: Path) -> Table | None:
    """A table for a JSON document that is no list of records. None leaves it to the usual reader."""
    text = read_whole(path)
    if '"@context"' in text or "skos/core#" in text:
        return skos.read(path)
    document = read_document(path)
    if isinstance(document, dict) and {"namespace", "predicates"} <= document.keys():
        return _table(path, _machine_tags(document))
    if isinstance(document, list):
        is_names = document and all(isinstance(item, str) for item in document)
        return _table(path, [{"name": name} for name in document]) if is_names else None
    if not isinstance(document, dict) or not document:
        return None
    with all_tables(path, recognise) as tables:
        if any(recognise(table.columns) or table.part not in ("", TOP) for table in tables):
            return None
    # Names as keys, perhaps inside a wrapper such as {"version": 2, "taxonomy": {…}}.
    inside = [value for key, value in document.items() if key.islower() and _holds_children(key, value)]
    if len(inside) != 1 and not all(isinstance(value, dict | list | str | None) for value in document.values()):
        return None
    return _table(path, list(_nodes(inside[0] if len(inside) == 1 else document)))


def flatten(table: Table, rows: Rows) -> Rows:
    """The rows as they are, unless they hold their children. Then the table gets a row for each of those too."""
    has_children = any(
        _holds_children(key, value) or _holds_nodes(key, value) for row in rows.values() for key, value in row.items()
    )
    names_at_levels = [column.name for column in describe(table.columns) if column.role == "name"]
    has_plain_levels = sum(all(isinstance(row.get(name), str) for row in rows.values()) for name in names_at_levels) > 1
    if not has_children or has_plain_levels:
        return rows
    if linked := _linked(rows):
        table.columns = [column for column in table.columns if not _holds_children(column, [])]
        return linked
    flat: Rows = {}

    def add(node: Record, parent: int | None, depth: int) -> None:
        number = len(flat) + 1
        check_size(table, number, number)
        if depth > MAX_LEVELS:
            raise table.error(f"the categories are more than {MAX_LEVELS} levels deep, which is the limit.", 0)
        name = _name_field(node)
        own = {key: value for key, value in node.items() if key != name and not _holds_children(key, value)}
        for key in (key for key, value in own.items() if _holds_nodes(key, value)):
            raise table.error(f'"{key}" may hold categories. Name it "children", or "notes" to leave it out.', 0)
        flat[number] = own | {"name": node.get(name or ""), PARENT_ROW: parent}
        for child in _children(node):
            add(child, number, depth + 1)

    tops = list(rows.values())
    for node in _children(tops[0]) if table.part == TOP and len(tops) == 1 else tops:  # A lone root is the title.
        add(node, None, 1)
    table.columns = list(dict.fromkeys(key for row in flat.values() for key in row if key != PARENT_ROW))
    table.unit = "record"
    return flat


def _linked(rows: Rows) -> Rows | None:
    """The rows with their parents, if each lists only the ids of its children, and those have rows of their own."""
    by_id = {
        as_text(row[key]): n for n, row in rows.items() for key in usual_columns(list(row), [{"id", "code", "uri"}])
    }
    children = [(number, child) for number, row in rows.items() for child in _children(row)]
    if not children or not all(len(child) == 1 and as_text(child.get("name")) in by_id for _, child in children):
        return None
    parents = {by_id[as_text(child["name"])]: number for number, child in children}
    return {number: {**row, PARENT_ROW: parents.get(number)} for number, row in rows.items()}


def _table(path: Path, nodes: list[Record]) -> Table:
    columns = list(dict.fromkeys(key for node in nodes for key in node))
    return Table(str(path), columns, enumerate(nodes, 1), "record")


def _name_field(node: Record) -> str | None:
    texts = [key for key, value in node.items() if isinstance(value, str | int) and value != ""]
    at_a_level = [key for key in texts if re.fullmatch(r"(level|l|tier)\d(name)?|sub(category|type)", name_key(key))]
    return next(iter(usual_columns(texts, (*NAMES, {"text", "value"})) or at_a_level), None)


def _holds_children(key: str, value: object) -> bool:
    return (
        isinstance(value, list | dict) and bool(_CHILDREN.fullmatch(name_key(key))) and not REMARK.search(words_of(key))
    )


def _holds_nodes(key: str, value: object) -> bool:
    """Whether a field with no known meaning is a list of named objects."""
    if not isinstance(value, list) or not any(isinstance(item, dict) and _name_field(item) for item in value):
        return False
    return not describe([key])[0].role and not REMARK.search(words_of(key))


def _children(node: Record) -> list[Record]:
    return [child for key, value in node.items() if _holds_children(key, value) for child in _nodes(value)]


def _nodes(value: Any) -> Iterator[Record]:
    """Children as objects, from a list of objects or names, or from an object whose keys are their names."""
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict) and _has_names_as_keys(item):
                yield from _nodes(item)
            else:
                yield item if isinstance(item, dict) else {"name": item}
        return
    for name, inside in value.items():
        if isinstance(inside, dict) and _name_field(inside) and _is_details(inside):
            yield {"code": name} | inside
        elif isinstance(inside, dict) and _is_details(inside):
            yield {"name": name} | inside
        else:
            yield {"name": name, "children" if isinstance(inside, list | dict) else "description": inside}


def _has_names_as_keys(fields: Record) -> bool:
    are_names = all(isinstance(value, list | dict) or not key.islower() for key, value in fields.items())
    return bool(fields) and are_names and not _name_field(fields) and not _is_details(fields)


def _is_details(fields: Record) -> bool:
    has_role = any(column.role not in ("", "other") for column in describe(list(fields)))
    return has_role or "name" in fields or any(key.islower() and _holds_children(key, fields[key]) for key in fields)


def _machine_tags(document: dict[str, Any]) -> list[Record]:
    def objects(items: object) -> list[dict[str, Any]]:
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []

    def node(item: dict[str, Any], tag: str) -> dict[str, Any]:
        name, description = as_text(item.get("expanded")), as_text(item.get("description"))
        if not name or len(name.split()) > LONGEST_NAME_WORDS:
            name, description = as_text(item.get("value")).replace("-", " "), f"{name} {description}"
        return {"name": name, "code": tag, "description": description, "examples": item.get("examples"), "children": []}

    namespace = document["namespace"]
    predicates = {as_text(item.get("value")): item for item in objects(document["predicates"])}
    nodes = {value: node(item, f"{namespace}:{value}") for value, item in predicates.items()}
    for group in objects(document.get("values")):
        value = as_text(group.get("predicate"))
        parent = nodes.setdefault(value, node({"value": value}, f"{namespace}:{value}"))
        parent["children"] += [
            node(item, f'{parent["code"]}="{item.get("value")}"') for item in objects(group.get("entry"))
        ]
    return list(nodes.values())
