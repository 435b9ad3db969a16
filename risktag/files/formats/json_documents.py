"""Tables from a JSON document, read as a stream so that its size does not matter."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from risktag.errors import InputError
from risktag.files.cells import is_prose
from risktag.files.formats.choosing import RECORDS, is_aside
from risktag.files.formats.grids import grid_table
from risktag.files.formats.objects import Records, fill
from risktag.files.formats.streams import BLOCK_CHARACTERS, open_text, too_long
from risktag.files.table import Recognise, Table, name_key
from risktag.limits import MAX_RECORD_CHARACTERS

TOP = "top"  # The name, after "#", of the object at the top of a document.
MAX_NESTING = 100
EVENTS_AT_ONCE = 24  # Skipped with no Python code between them. So many of the longest texts are within the limit.
_TEXTS = re.compile(r"texts|descriptions|narratives")


class _Source:
    """The document as UTF-8 for the parser. It stops a record that never ends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unfinished = 0  # Characters read since the reader last set this to 0.

    def read(self, size: int) -> bytes:
        # The parser starts a long value again with each block, so the blocks grow with it.
        text = self._file.read(size and max(size, self.unfinished))
        self.unfinished += len(text)
        if self.unfinished > 2 * MAX_RECORD_CHARACTERS:
            raise too_long(str(self.path))
        return text.encode()

    def parse(self, prefix: str | None = None) -> Iterator[Any]:
        """The values at a prefix or, without one, the parser's events."""
        import ijson

        options = {"use_float": True, "multiple_values": True, "buf_size": BLOCK_CHARACTERS}
        with open_text(self.path) as self._file:
            try:
                yield from ijson.parse(self, **options) if prefix is None else ijson.items(self, prefix, **options)
            except ijson.JSONError as error:
                cause, *excerpt = str(error).splitlines()
                near = f" near {excerpt[0].strip()!r}" if excerpt and excerpt[0].strip() else ""
                raise InputError(f"{self.path}: not JSON{near} ({cause.rstrip('.')}).") from None


def read_json(path: Path, recognise: Recognise) -> list[Table]:
    """A table for each list of records, however it is wrapped, and one for the object at the top."""
    top, lists, is_single = _survey(path)
    if "" in lists:
        return [_list_table(path, "", lists[""], recognise)]
    if not is_single:  # Objects one after another: each a record, or each a page of them.
        pages = [_list_table(path, name, kind, recognise) for name, kind in lists.items() if kind == "start_map"]
        return [_table(path, TOP, _values(path, "")), *pages]
    if lists.get("columns") == "string" and lists.get("data") == "start_array":  # As pandas and many APIs write it.
        names = list(_values(path, "columns.item"))
        return [_table(path, "data", (dict(zip(names, row, strict=False)) for row in _values(path, "data.item")))]
    tables = [_list_table(path, name, kind, recognise) for name, kind in lists.items() if kind.startswith("start")]
    in_columns = {name.rpartition(".")[2]: name for name, kind in lists.items() if not kind.startswith("start")}
    # One incident may give its text as a list of paragraphs.
    is_one_record = any(name_key(name) in ("id", "key", "title") and name not in lists for name in top)
    if recognise(list(in_columns)) and ("id" in in_columns or not is_one_record) and _are_siblings(in_columns.values()):
        return [*tables, _table(path, TOP, _from_columns(path, in_columns))]
    if top and set(top.values()) == {"start_map"} and not tables:
        return [_table(path, TOP, _from_keys(read_document(path), recognise))]
    if not tables:
        record = _table(path, TOP, _values(path, ""))
        return [record, *_lists_of_texts(path, record, recognise)]
    # Reading it would load the lists too, so that waits until it is chosen.
    wrapper = Table(str(path), list(top), (), "record", part=TOP, is_wrapper=True)
    wrapper.records = _objects(wrapper, _values(path, ""))
    return [wrapper, *tables]


def _lists_of_texts(path: Path, record: Table, recognise: Recognise) -> Iterator[Table]:
    """The lists of a lone object that may be records: those named so, and texts beside another list as long."""
    fields = record.sample[0] if record.sample else {}
    lists = {name: value for name, value in fields.items() if isinstance(value, list) and not is_aside(name)}
    has_id = any(name_key(name) in ("id", "key") for name in fields)
    for name, texts in lists.items():
        if len(texts) < 2 or not any(map(is_prose, texts)):
            continue
        if RECORDS.fullmatch(name_key(name)) or _TEXTS.fullmatch(name_key(name)):
            yield _table(path, name, ({"text": text} for text in texts))
        elif recognise([name]) and not has_id:
            columns = {other: values for other, values in lists.items() if len(values) == len(texts)}
            if len(columns) > 1:
                yield _table(path, name, _from_columns(path, {other: other for other in columns}))
            else:
                record.cautions.append(f'"{name}" is read as one text. If it lists incidents, rename it "incidents".')


def read_document(path: Path) -> Any:
    """The first value of the file, whole."""
    return next(_Source(path).parse(""), None)


def _survey(path: Path) -> tuple[dict[str, str], dict[str, str], bool]:
    """The first event of each top-level field and of each outermost list's items, and whether there is one document."""
    source = _Source(path)
    top: dict[str, str] = {}
    lists: dict[str, str] = {}
    events = source.parse()
    has_begun = False
    for prefix, event, _ in events:
        source.unfinished = 0
        if not prefix and event == "start_map":
            if has_begun:
                return top, lists, False
            has_begun = True
        elif prefix.count(".") > MAX_NESTING:
            raise InputError(f"{path}: the JSON is nested more than {MAX_NESTING} deep, which is the limit.")
        elif prefix and event != "map_key" and "." not in prefix:
            top.setdefault(prefix, event)
        if event == "start_array" and (kind := next(events)[1]) != "end_array":
            lists[prefix] = kind
            if not prefix:  # A bare list is all there is, so the rest need not be looked at.
                break
            while (prefix, "end_array", None) not in islice(events, EVENTS_AT_ONCE):
                source.unfinished = 0
    return top, lists, True


def _values(path: Path, prefix: str) -> Iterator[Any]:
    source = _Source(path)
    if "." in prefix:  # Other lists may come first, and the survey has seen that every value ends.
        source.unfinished = -(2**62)
        yield from source.parse(prefix)
    else:
        for value in source.parse(prefix):
            source.unfinished = 0
            yield value


def _list_table(path: Path, name: str, kind: str, recognise: Recognise) -> Table:
    values = _values(path, f"{name}.item" if name else "item")
    if kind == "start_array":
        return grid_table(str(path), ([_or_blank(cell) for cell in _as_list(row)] for row in values), recognise, name)
    return _table(path, name, ({"text": text} for text in values) if kind == "string" else values)


def _as_list(row: object) -> list[Any]:
    return row if isinstance(row, list) else [row]


def _or_blank(cell: object) -> object:
    return "" if cell is None else str(cell) if isinstance(cell, list | dict) else cell


def _table(path: Path, part: str, values: Iterable[Any]) -> Table:
    table = Table(str(path) if part in ("", TOP) else f"{path}#{part}", [], (), "record", part=part)
    return fill(table, _objects(table, values))


def _objects(table: Table, values: Iterable[Any]) -> Records:
    for number, value in enumerate(values, 1):
        if type(value) is dict:
            yield number, value
        else:
            table.reject("not a JSON object.", number)


def _are_siblings(prefixes: Iterable[str]) -> bool:
    return len({prefix.rpartition(".")[0] for prefix in prefixes}) == 1


def _from_columns(path: Path, prefixes: dict[str, str]) -> Iterator[dict[str, Any]]:
    """From a list for each column: {"text": ["…", "…"], "label": [0, 1]}."""
    names, ended = list(prefixes), object()
    for row in zip_longest(*(_values(path, f"{prefix}.item") for prefix in prefixes.values()), fillvalue=ended):
        if ended in row:
            raise InputError(
                f'{path}: its lists seem to be columns, but "{names[row.index(ended)]}" is shorter than the others.'
                " Write a list of objects, one for each record."
            )
        yield dict(zip(names, row, strict=True))


def _from_keys(document: dict[str, dict[str, Any]], recognise: Recognise) -> list[dict[str, Any]]:
    """From an object of objects: records by their ids, or columns whose cells have keys, as pandas writes them."""
    inner = list(dict.fromkeys(key for value in document.values() for key in value))
    if recognise(list(document)) > recognise(inner):
        return [{name: cells.get(key) for name, cells in document.items()} for key in inner]
    if not recognise(inner) or len(document) == 1:
        return [document]
    has_ids = any(name_key(name) == "id" for name in inner)
    return [record if has_ids else {"key": key} | record for key, record in document.items()]
