"""The incidents in a private SQLite database, to search, filter, sort and total.

It holds only what can be made again. SQLite unlinks its temporary file on opening it, so nothing is left behind.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from threading import Lock
from typing import Any, NamedTuple

import orjson
from xxhash import xxh32_intdigest

from model_builder.review.selection import AMOUNT, DOUBT, RANDOM
from risktag.amounts import decimal_marks, parse_amount
from risktag.errors import InputError
from risktag.fields import as_text
from risktag.files.writers import as_cell, json_lines
from risktag.messages import text_hash
from risktag.model import Model
from risktag.text.markup import already_plain

# In place of a category's index.
NO_CATEGORY = -1
NOT_AN_INCIDENT = -2

ORDERS = {"": "row", DOUBT: "doubt DESC, row", AMOUNT: "amount DESC, row", RANDOM: "shuffle, row"}
ROWS_AT_ONCE = 1000
SHORTEST_PREFIX = 3  # A shorter word starts too many others, so it is searched for whole.

# `incidents` is narrow, so that a scan of all of it is quick. The three tables share their row numbers.
SCHEMA = """
    PRAGMA cache_size = -65536;  -- In KiB.
    CREATE TABLE incidents (
        row INTEGER PRIMARY KEY, key TEXT UNIQUE, id TEXT, category INTEGER, status TEXT, decided_by TEXT,
        doubt REAL, amount REAL, shuffle INTEGER, has_text INTEGER, learnt INTEGER, who TEXT, answered_at REAL
    );
    CREATE INDEX by_id ON incidents (id);
    CREATE INDEX by_doubt ON incidents (doubt DESC);
    CREATE INDEX by_amount ON incidents (amount DESC);
    CREATE INDEX by_shuffle ON incidents (shuffle);
    CREATE INDEX by_answer ON incidents (who, answered_at) WHERE who IS NOT NULL;
    CREATE INDEX for_totals ON incidents (category, status, decided_by, amount);
    CREATE TABLE results (row INTEGER PRIMARY KEY, result BLOB);
    CREATE VIRTUAL TABLE search USING fts5(text, details, tokenize = 'unicode61 remove_diacritics 2');
"""


class Row(NamedTuple):
    key: str  # The id, unless a file repeats it.
    result: dict[str, Any]  # With its correction, if it has one.
    text: str | None  # None in live mode, where texts stay in Kafka.


class Total(NamedTuple):
    category: int
    status: str
    decided_by: str
    incidents: int
    amount: float
    with_amount: int


@dataclass(frozen=True)
class Filter:
    search: str = ""
    categories: Sequence[int] | None = None
    status: str = ""
    decided_by: str = ""


class Index:
    """Safe to share between threads."""

    def __init__(self, model: Model, amount_field: str | None) -> None:
        self._taxonomy, self._amount_field = model.taxonomy, amount_field
        self._decimal_mark: str | None = None  # Until an amount such as "1.250,50" shows it.
        self._learnt = set(model.manifest.labelled_texts)
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(SCHEMA)
        self._lock = Lock()
        # The names under `fields` and `also` in any result so far. A dictionary keeps their order.
        self.kept: dict[str, None] = {}
        self.dimensions: dict[str, None] = {}

    def put(self, rows: Iterable[Row]) -> None:
        """Adds each row, or replaces the one with its key."""
        latest = {row.key: row for row in rows}
        with self._lock, self._database as database:
            query = "SELECT key, row FROM incidents WHERE key IN (SELECT value FROM json_each(?))"
            known = dict(database.execute(query, [_json(latest)]))
            (last,) = database.execute("SELECT ifnull(max(row), 0) FROM incidents").fetchone()
            self._note_fields([row.result for row in latest.values()])
            incidents, results, words = [], [], []
            for new_number, (key, result, text) in enumerate(latest.values(), last + 1):
                number = known.get(key, new_number)
                incidents.append([number, key, *self._columns(result)])
                results.append([number, json_lines([result])])
                words.append([number, text, _details(result)])
            if incidents:
                database.executemany(f"REPLACE INTO incidents VALUES ({_marks(incidents[0])})", incidents)
                database.executemany("REPLACE INTO results VALUES (?, ?)", results)
                database.executemany("DELETE FROM search WHERE rowid = ?", zip(known.values()))
                database.executemany("INSERT INTO search (rowid, text, details) VALUES (?, ?, ?)", words)

    def remove(self, keys: Iterable[str]) -> None:
        with self._lock, self._database as database:
            for key in keys:
                if known := database.execute("SELECT row FROM incidents WHERE key = ?", [key]).fetchone():
                    for table in "incidents", "results", "search":
                        database.execute(f"DELETE FROM {table} WHERE rowid = ?", known)

    def get(self, key: str) -> Row | None:
        return next(iter(self._rows("key = ?", [key])), None)

    def with_id(self, incident_id: str) -> list[Row]:
        return self._rows("id = ?", [incident_id])

    def count(self, wanted: Filter) -> int:
        condition, values = _condition(wanted)
        count: int = self._query(f"SELECT count(*) FROM incidents WHERE {condition}", values)[0][0]
        return count

    def page(self, wanted: Filter, order: str, offset: int, limit: int) -> list[Row]:
        return self._rows(*_condition(wanted), ORDERS[order], offset, limit)

    def all_rows(self, wanted: Filter, order: str = "") -> Iterator[Row]:
        """A batch at a time, so that pages are served meanwhile."""
        numbers = self._numbers(*_condition(wanted), ORDERS[order])
        for start in range(0, len(numbers), ROWS_AT_ONCE):
            yield from self._load(numbers[start : start + ROWS_AT_ONCE])

    def unanswered_texts(self) -> Iterator[tuple[str, str]]:
        """The key and text of each incident that has no answer."""
        query = """SELECT row, key, text FROM incidents CROSS JOIN search ON search.rowid = row
                   WHERE row > ? AND who IS NULL ORDER BY row LIMIT ?"""
        last = 0
        while batch := self._query(query, [last, ROWS_AT_ONCE]):
            last = batch[-1][0]
            yield from ((key, already_plain(text)) for _, key, text in batch)

    def first_unanswered(self, order: str, passed_over: Iterable[str]) -> Row | None:
        """A sample to measure with also leaves out the texts whose labels the model has learnt."""
        condition = "who IS NULL AND has_text AND key NOT IN (SELECT value FROM json_each(?))"
        if order == RANDOM:
            condition += " AND NOT learnt"
        return next(iter(self._rows(condition, [_json(passed_over)], ORDERS[order], limit=1)), None)

    def last_answered_by(self, who: str) -> Row | None:
        return next(iter(self._rows("who = ?", [who], "answered_at DESC", limit=1)), None)

    def count_answers(self) -> int:
        count: int = self._query("SELECT count(*) FROM incidents WHERE who IS NOT NULL")[0][0]
        return count

    def totals(self) -> list[Total]:
        groups = "category, status, decided_by"
        query = f"SELECT {groups}, count(*), total(amount), count(amount) FROM incidents GROUP BY {groups}"
        return [Total(*total) for total in self._query(query)]

    def amount_of(self, result: dict[str, Any]) -> float | None:
        """None when it is blank or no number. The overview says how many are."""
        with suppress(InputError):
            amount = parse_amount(result.get("fields", {}).get(self._amount_field), self._decimal_mark or ".")
            if amount is not None and isfinite(amount):
                return float(amount)
        return None

    def _note_fields(self, results: Sequence[dict[str, Any]]) -> None:
        for result in results:
            self.kept |= dict.fromkeys(result.get("fields", ()))
            self.dimensions |= dict.fromkeys(result.get("also", ()))
        if self._decimal_mark is None:
            marks = decimal_marks(result.get("fields", {}).get(self._amount_field) for result in results)
            self._decimal_mark = min(marks) if len(marks) == 1 else None

    def _columns(self, result: dict[str, Any]) -> list[object]:
        """Those of `incidents`, from `id` on."""
        correction = result.get("correction")
        return [
            result["id"],
            self._category(result),
            result["status"],
            result["decided_by"],
            _doubt(result),
            self.amount_of(result),
            xxh32_intdigest(result["id"].encode()),  # A random order that is the same after a restart.
            result["text_hash"] != text_hash(""),
            result["text_hash"] in self._learnt,
            correction["who"] if correction else None,
            datetime.fromisoformat(correction["when"]).timestamp() if correction else None,
        ]

    def _category(self, result: dict[str, Any]) -> int:
        """The deepest category of the path that this taxonomy has. The workers' model may have another."""
        for step in reversed(result["path"]):
            if step["code"] in self._taxonomy.by_code:
                return self._taxonomy.by_code[step["code"]]
        return NOT_AN_INCIDENT if is_no_incident(result) else NO_CATEGORY

    def _rows(
        self, condition: str, values: Sequence[object], order: str = "row", offset: int = 0, limit: int = -1
    ) -> list[Row]:
        return self._load(self._numbers(condition, values, order, offset, limit))

    def _numbers(
        self, condition: str, values: Sequence[object], order: str, offset: int = 0, limit: int = -1
    ) -> list[int]:
        query = f"SELECT row FROM incidents WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
        return [number for (number,) in self._query(query, [*values, limit, offset])]

    def _load(self, numbers: list[int]) -> list[Row]:
        query = """SELECT incidents.key, result, text FROM json_each(?) AS wanted
                   CROSS JOIN incidents ON incidents.row = wanted.value
                   CROSS JOIN results ON results.row = wanted.value
                   CROSS JOIN search ON search.rowid = wanted.value"""
        found = self._query(query, [_json(numbers)])
        return [Row(key, orjson.loads(result), text and already_plain(text)) for key, result, text in found]

    def _query(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()


def is_no_incident(result: dict[str, Any]) -> bool:
    """Whether a person has said so."""
    return "correction" in result and not result["path"] and not result["correction"]["category_missing"]


def _doubt(result: dict[str, Any]) -> float:
    """Paths that stop short come first, then labelled results, each by the best path's score. Answers come last."""
    if "correction" in result:
        return -1
    score: float = result["candidates"][0]["path"][-1]["score"] if result["candidates"] else 0
    return 1 - score if result["status"] == "labelled" else 2 - score


def _condition(wanted: Filter) -> tuple[str, list[object]]:
    conditions: dict[str, object] = {}
    if words := wanted.search.replace("\0", " ").replace('"', " ").split():
        # Quoted, so that nothing in a word is read as FTS5's query language. The star matches any ending.
        conditions["row IN (SELECT rowid FROM search WHERE search MATCH ?)"] = " ".join(
            f'"{word}"' if len(word) < SHORTEST_PREFIX and word.isascii() else f'"{word}"*'
            for word in dict.fromkeys(words)
        )
    if wanted.categories is not None:
        conditions["category IN (SELECT value FROM json_each(?))"] = _json(wanted.categories)
    if wanted.status:
        conditions["status = ?"] = wanted.status
    if wanted.decided_by:
        conditions["decided_by = ?"] = wanted.decided_by
    return " AND ".join(conditions) or "TRUE", list(conditions.values())


def _details(result: dict[str, Any]) -> str:
    """What search covers beside the text."""
    kept = (as_text(as_cell(value)) for value in result.get("fields", {}).values())
    return "\n".join([result["id"], *result["evidence"], *kept])


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _json(items: Iterable[object]) -> str:
    return orjson.dumps(list(items)).decode()
