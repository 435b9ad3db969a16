"""Picks the table to read among a workbook's sheets or a JSON document's lists. None with data is passed over."""

import re
from collections.abc import Callable
from pathlib import Path

from risktag.errors import InputError
from risktag.files.cells import filled
from risktag.files.table import Recognise, Table, did_you_mean, name_key, quoted

# Whether a table could hold data like the chosen one, although its columns have few known names.
IsRival = Callable[[Table, Table], bool]

# Sheets and lists with these names explain the data, or hang on to one record.
_ASIDE = re.compile(
    r"about|cover\w*|(data)?dictionary|definitions|glossary|guid(e|ance)|help|instructions?|key|legend|lists|lookups?"
    r"|readme|changelog|versions?(history)?|taxonomy|categories|attachments|comments|errors|history|links|messages"
    r"|notes|tags|updates|warnings|columns|fields"
)
# A sheet with one of these names may as well list incidents, unless its columns are those of a change log.
_LOG = re.compile(r"errors|history|messages|updates")
_CHANGE_LOG = re.compile(r"^v\d|version|revision|author|change|modifi|edit|update|value|^(notes?|comments?|actions?)$")
RECORDS = re.compile(
    r"categories|taxonomy|data|entries|events|incidents|issues|items|losses|records|results?|rows|tickets|values?"
    r"|cases|complaints|docs|documents|hits"
)


def choose(tables: list[Table], path: Path, part: str, recognise: Recognise, is_rival: IsRival | None) -> Table:
    with_columns = [table for table in tables if table.columns]
    if not with_columns:
        if tables and tables[0].problems:
            return tables[0]
        raise InputError(f"{path}: the file has no rows.")
    chosen = _named(with_columns, path, part) if part else _only_one(with_columns, path, recognise, is_rival)
    if others := [table.part for table in with_columns if table is not chosen and not table.is_wrapper]:
        chosen.passed_over.append(f"{'sheet' if chosen.header else 'list'} {quoted(others)}")
    return chosen


def _named(tables: list[Table], path: Path, part: str) -> Table:
    for table in tables:
        if table.part.strip().casefold() == part.strip().casefold():
            return table
    parts = [table.part for table in tables]
    raise InputError(f'{path}: no sheet or list is named "{part}". It has {quoted(parts)}.{did_you_mean(part, parts)}')


def _only_one(tables: list[Table], path: Path, recognise: Recognise, is_rival: IsRival | None) -> Table:
    def score(table: Table) -> int:
        return recognise(table.columns)

    def holds_the_records(table: Table, wrapper: Table) -> bool:
        is_named_so = RECORDS.fullmatch(name_key(table.part.rpartition(".")[2]))
        if is_named_so and (score(table) or table.prose_columns()):
            return True
        return not table.is_wrapper and score(table) >= score(wrapper) and not is_aside(table.part)

    if tables[0].is_wrapper and any(holds_the_records(table, tables[0]) for table in tables):
        tables = tables[1:]
    if any(table.sample and score(table) for table in tables):
        tables = [table for table in tables if table.sample or table.is_wrapper]
    tables = [table for table in tables if not _is_legend(table, tables)] or tables
    best = max(tables, key=lambda table: (score(table), not is_aside(table.part), len(table.columns)))
    if not score(best):
        return best  # The reader says which column it misses.

    def may_hold_data(table: Table) -> bool:
        # One known word on a cover sheet does not make it a rival.
        if table is best or score(table) >= 2:
            return True
        if is_aside(table.part) and not is_aside(best.part) and not _may_log_incidents(table):
            return False
        return score(table) == score(best) or _is_alike(table, best) or bool(is_rival and is_rival(table, best))

    first, *rivals = filter(may_hold_data, tables)
    if rivals:
        names = f'both "{first.part}" and "{rivals[0].part}"' if len(rivals) == 1 else None
        raise InputError(
            f"{path}: {names or 'all of ' + quoted(table.part for table in (first, *rivals))} may hold the data. "
            f'Choose one, as in "{path}#{rivals[0].part}".'
        )
    return first


def is_aside(part: str) -> bool:
    return bool(_ASIDE.fullmatch(name_key(part.rpartition(".")[2])))


def _may_log_incidents(table: Table) -> bool:
    """In JSON, such lists are the export's own."""
    is_log = table.header and _LOG.fullmatch(name_key(table.part))
    return bool(is_log) and not any(_CHANGE_LOG.search(name_key(column)) for column in table.columns)


def _is_legend(table: Table, tables: list[Table]) -> bool:
    """A legend has a row for each column of another table, and names it in one of its first cells."""
    rows = [{name_key(cell[:200]) for cell in filled(list(record.values())[:3])} for record in table.sample]
    for other in tables:
        columns = set(map(name_key, other.columns)) - {""} - set(map(name_key, table.columns))
        naming = sum(bool(row & set(map(name_key, filter(None, other.columns)))) for row in rows)
        if other is not table and naming >= 2 and 2 * naming >= len(rows) and any(row & columns for row in rows):
            return True
    return False


def _is_alike(table: Table, chosen: Table) -> bool:
    """As the sheets for two quarters are, when a column has been renamed in one."""
    own, wanted = ({name_key(name) for name in each.columns if name} for each in (table, chosen))
    return len(own) >= len(wanted) and 2 * len(own & wanted) > len(wanted)
