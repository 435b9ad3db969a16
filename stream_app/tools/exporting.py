"""Exports the current results from the labelled topic to a file."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from risktag.corrections import Json
from risktag.files.results import write_results
from risktag.files.writers import output_format
from stream_app.kafka import exact_json
from stream_app.kafka.admin import connect, offsets_of, require_topics
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.records import Record
from stream_app.tools.reading import read_records
from stream_app.tools.results import DECISION_COLUMNS, read_result

# An id is in two partitions only if partitions were added to the topic. Then the later message wins.
KEEP_LAST = """
    INSERT INTO latest VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
    SET part = excluded.part, published = excluded.published, result = excluded.result
    WHERE excluded.part = part OR excluded.published >= published
"""


def export_results(cluster: Cluster, out: Path, force: bool = False) -> int:
    """Writes the result of each live incident, in the order of the ids. Returns their number."""
    output_format(out)  # Refuses a wrong ending before the topic is read.
    topic = cluster.topics.labelled
    with connect(cluster) as admin:
        require_topics(admin, topic)
        offsets = offsets_of(admin, topic)
    with closing(sqlite3.connect("")) as table:  # A temporary file, so that memory does not grow with the topic.
        table.execute("CREATE TABLE latest (id BLOB PRIMARY KEY, part INTEGER, published INTEGER, result BLOB)")
        table.executemany(KEEP_LAST, _rows(read_records(cluster, topic, offsets)))

        def results() -> Iterator[Json]:
            rows = table.execute("SELECT result FROM latest WHERE result IS NOT NULL ORDER BY id")
            return (exact_json.loads(result) for (result,) in rows)

        depth = 1
        kept: dict[str, None] = {}  # A set that keeps its order.
        also: dict[str, None] = {}
        for result in results():
            paths = [result["path"], *(candidate["path"] for candidate in result["candidates"])]
            depth = max(depth, *map(len, paths))
            kept |= dict.fromkeys(result.get("fields", ()))
            also |= dict.fromkeys(result.get("also", ()))
        return write_results(out, results(), depth, list(kept), force=force, computed=DECISION_COLUMNS, also=list(also))


def _rows(messages: Iterable[Record]) -> Iterator[tuple[bytes | None, int, int, bytes | None]]:
    for message in messages:
        if message.value is None:
            yield message.key, message.partition, message.timestamp, None
        elif result := read_result(message):
            yield message.key, message.partition, message.timestamp, exact_json.dumps(result)
