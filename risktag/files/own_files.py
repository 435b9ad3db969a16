"""Recognises the files that risktag itself writes, and undoes what writing them did to their cells."""

from collections.abc import Iterable, Iterator, Sequence

from risktag.fields import Record, as_text
from risktag.files.table import Table, name_key
from risktag.text.markup import escaped

# A review sheet's columns. A text too long for one cell goes on in further ones.
SUGGESTIONS = ("Suggestion 1", "Suggestion 2", "Suggestion 3")
CONTINUED = "Text, continued"
# Columns of the labels that a language model gave, and of the answers from a review.
LABELLED_BY_MODEL = "labelled_by_model"
QUEUE = "review_queue"
ANSWERS_FORMAT = "answers_format"  # The column that marks the web page's answers file, and holds its version.
ANSWERS_VERSION = 1
FORMULA_STARTS = frozenset("=+-@\t\r")  # In a CSV file, a cell that starts with one gets an apostrophe before it.


def is_review_sheet(columns: Sequence[str]) -> bool:
    return SUGGESTIONS[0] in columns and "Text" in columns


def fixed_columns(columns: Sequence[str]) -> tuple[str, str, str] | None:
    """The id, text and label columns of a review sheet or an answers file, whatever other columns were kept in it."""
    if is_review_sheet(columns):
        return "Id", "Text", "Category"
    return ("id", "text", "label") if ANSWERS_FORMAT in columns else None


def is_results(columns: Sequence[str]) -> bool:
    """Whether these are a model's results, even with some columns removed."""
    keys = set(map(name_key, columns))
    has_scores = bool(keys & {"level1score", "candidates"}) and bool(keys & {"status", "model", "evidence"})
    return has_scores or keys >= {"status", "model", "evidence"} or keys >= {"status", "path", "texthash"}


def restore(table: Table) -> None:
    """Makes the table give its ids and texts as they were before risktag wrote them."""
    columns = table.columns
    if is_review_sheet(columns):
        parts = ["Text", *(column for column in columns if column.startswith(CONTINUED))]
        table.records = ((number, _whole_text(row, parts)) for number, row in table.records)
        return
    if ANSWERS_FORMAT in columns:
        table.records = _of_known_version(table, table.records)
    is_csv = table.header and not table.part
    if is_csv and (is_results(columns) or {LABELLED_BY_MODEL, QUEUE, ANSWERS_FORMAT}.intersection(columns)):
        table.records = ((number, _without_apostrophes(row)) for number, row in table.records)


def defused(cell: str) -> str:
    """A cell for a CSV file that risktag will read again: never a formula, and `undefused` gives it back exactly."""
    return f"'{cell}" if cell.lstrip("'")[:1] in FORMULA_STARTS else cell


def undefused(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell.lstrip("'")[:1] in FORMULA_STARTS else cell


def _of_known_version(table: Table, records: Iterable[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
    for number, row in records:
        version = as_text(row.get(ANSWERS_FORMAT))
        if version not in ("", str(ANSWERS_VERSION)):
            raise table.error(f"the answers are in a newer format ({version}). Upgrade risktag.", number)
        yield number, row


def _whole_text(row: Record, parts: Sequence[str]) -> Record:
    # People read a sheet, so it holds plain text, which must not be stripped a second time.
    return {**row, "Text": escaped("".join(as_text(row.get(part)) for part in parts).replace("\r\n", "\n"))}


def _without_apostrophes(row: Record) -> Record:
    return {name: undefused(as_text(cell)) for name, cell in row.items()}
