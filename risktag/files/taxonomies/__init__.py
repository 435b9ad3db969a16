"""Reads a taxonomy in any of the layouts that it is kept or published in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from risktag.errors import InputError
from risktag.files.formats.opening import decoding, locate, open_table, refusing
from risktag.files.formats.streams import ending_of
from risktag.files.levels import level_columns
from risktag.files.table import Table, counted
from risktag.files.taxonomies import nested, outlines, skos
from risktag.files.taxonomies.by_level import by_level
from risktag.files.taxonomies.by_row import by_row
from risktag.files.taxonomies.categories import Rows, merge
from risktag.files.taxonomies.columns import NAMES, RENAME, recognise, refuse_unread
from risktag.limits import MAX_CATEGORIES
from risktag.taxonomy import Taxonomy

BUILT_IN = ("basel", "basel-business-lines", "causes")
MAX_ROWS = 20 * MAX_CATEGORIES  # A category may have a row for each of its keywords or examples.


def built_in_file(source: str | Path) -> Path | None:
    name = str(source).lower()
    return Path(__file__).parents[1] / "data" / f"{name}.csv" if name in BUILT_IN else None


def read_taxonomy(source: str | Path) -> Taxonomy:
    """The taxonomy in a file, or the built-in one of that name."""
    built_in = built_in_file(source)
    with _open(built_in or source) as table:
        rows = nested.flatten(table, _all_rows(table))
        if levels := level_columns(table, "name", RENAME):
            layout = by_level(table, rows, levels)
        elif name := table.usual_column(NAMES, "name", RENAME):
            layout = by_row(table, rows, name)
        else:
            raise table.missing("holds categories", 'Head them "Level 1", "Level 2"…, or "Id", "Parent" and "Name".')
        refuse_unread(table, rows, layout)
        categories = merge(table, layout.categories)
    try:
        taxonomy = Taxonomy(categories)
    except InputError as error:
        raise table.error(error, 0) from None
    if not built_in:
        size = f"{len(taxonomy):,} categories on {counted(taxonomy.depth, 'level')}"
        table.report(f"{layout.summary}; {counted(len(rows), table.unit)}; {size}", layout.columns)
    return taxonomy


@contextmanager
def _open(source: str | Path) -> Iterator[Table]:
    """Layouts that have no header or no records become a table too."""
    path, part = locate(source)
    readers = {".txt": outlines.read, ".json": nested.read, **dict.fromkeys(skos.FORMATS, skos.read)}
    reader = None if part or path.is_dir() else readers.get(ending_of(path))
    with decoding(path):
        table = reader(path) if reader else None
    with refusing(table) if table else open_table(source, recognise) as opened:
        yield opened


def _all_rows(table: Table) -> Rows:
    rows: Rows = {}
    for number, record in table.records:
        if len(rows) == MAX_ROWS:
            raise table.error(f"the taxonomy has more than {MAX_ROWS:,} rows, which is the limit.", number)
        rows[number] = record
    return rows
