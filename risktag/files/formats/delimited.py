"""CSV, TSV and other delimited text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from io import StringIO
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from risktag.errors import InputError
from risktag.fields import Record
from risktag.files.cells import Row, filled, is_code, is_prose, shape
from risktag.files.formats.grids import grid_table
from risktag.files.formats.headers import HEADER_WITHIN, find_header, score
from risktag.files.formats.streams import HEAD_CHARACTERS, read_blocks
from risktag.files.table import Recognise, Table
from risktag.limits import MAX_COLUMNS, MAX_TEXT_BYTES

DELIMITERS = "\t,;|"  # Tab first: a file of one column ties, and its commas are then left alone.
QUOTING_ADVICE = 'Put the whole cell in quotation marks, and double those inside it ("").'
_ID = re.compile(r"[\w-]+")
_INDENTED_NAME = re.compile(r"  +[^\W\d]")
_COMMA_BETWEEN_CELLS = re.compile(r",(?! |\d{3}(?:[ .]|,\d{3}))")  # Not those in "then, at 5,000 feet".
_ENDS_IN_INCHES = re.compile(r"\b[a-z]+ \d\d?(?:\.\d)?$")
_MID_SENTENCE = re.compile(r" [a-z]\S* \S")  # What follows a comma inside a sentence.


def read_delimited(path: Path, recognise: Recognise) -> list[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_BYTES))
    lines = chain.from_iterable(StringIO(block, newline="") for block in read_blocks(path))
    head, characters = [], 0
    for line in islice(lines, HEADER_WITHIN):
        head.append(line)
        if (characters := characters + len(line)) > HEAD_CHARACTERS:
            break
    delimiter = _delimiter(head, recognise)
    is_outline = any(map(_INDENTED_NAME.match, head)) and not any('"' in line for line in head)
    cuts: dict[int, int] = {}
    table = grid_table(str(path), _split(chain(head, lines), delimiter, path, is_outline, cuts), recognise)
    table.records = _uncut(table, table.records, cuts)
    return [table]


class _Fit(NamedTuple):
    """How well a delimiter fits. The best gives a header with known names, and rows that are as wide as it."""

    known: int = 0
    as_wide: int = 0
    width: int = 0
    is_regular: bool = False  # Several columns, in nearly every row.


def _delimiter(head: Sequence[str], recognise: Recognise) -> str:
    fits = {delimiter: _fit(head, delimiter, recognise) for delimiter in DELIMITERS}
    if any(fit.is_regular for fit in fits.values()):  # Then a known word in a whole line is chance.
        fits = {delimiter: fit for delimiter, fit in fits.items() if fit.as_wide}
    return max(fits, key=fits.__getitem__)


def _fit(head: Sequence[str], delimiter: str, recognise: Recognise) -> _Fit:
    rows: list[Row] = []
    with suppress(csv.Error):  # Reported with its row when the file is read.
        rows.extend(row[:MAX_COLUMNS] for row in csv.reader(head, delimiter=delimiter, skipinitialspace=True))
    if not rows:
        return _Fit()
    index = find_header(rows, recognise)
    header, width = rows[index], len(rows[index])
    known, count = score(header, recognise), sum(map(bool, rows))
    as_wide = sum(len(row) == width for row in rows[index:]) if width > 1 else 0
    if not known and index and 2 * as_wide <= count:
        return _Fit()
    # The header of one column, such as "Text", has no comma even if every sentence under it does.
    is_regular = as_wide > 1 and 2 * as_wide > count and (known > 0 or all(len(row) != 1 for row in rows[:index][-1:]))
    return _Fit(known, as_wide, len(filled(header)), is_regular)


def _split(
    lines: Iterable[str], delimiter: str, path: Path, keeps_indents: bool, cuts: dict[int, int]
) -> Iterator[Row]:
    """The rows. `cuts` gets the number of each that a sentence's comma may have cut, with the cell after the comma."""
    line = ""

    def remembered() -> Iterator[str]:
        nonlocal line
        for line in lines:  # noqa: UP028 (the row's own line is looked at below)
            yield line

    # Strict, or a quotation mark left open would swallow the rest of the file.
    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=not keeps_indents, strict=True)
    number = lines_read = 0
    # In a file of one column, only a quotation mark that could mean inches shows a merge, if no other text has lines.
    merged: InputError | None = None
    has_texts_with_lines = False
    try:
        for number, row in enumerate(reader, 1):
            if reader.line_num > lines_read + 1:
                if _swallows_rows(row, delimiter):
                    raise _merge_error(path, number, reader.line_num, QUOTING_ADVICE)
                if (
                    len(row) == 1
                    and _ENDS_IN_INCHES.search(row[0][-50:])
                    and all(map(is_prose, row[0].split("\n")[:-1]))
                ):
                    advice = "Remove the first mark or, if they are one text, end it with a full stop."
                    merged = merged or _merge_error(path, number, reader.line_num, advice)
                else:
                    has_texts_with_lines = True
            elif delimiter == "," and '"' not in line and ", " in line and (cut := _cut_at(line)):
                cuts[number] = cut
            lines_read = reader.line_num
            yield row
    except csv.Error as error:
        cause = f"a quotation mark is out of place ({error})."
        if "limit" in str(error):
            cause = f"a cell is over the limit of {MAX_TEXT_BYTES:,} bytes, or a quotation mark is left open."
        raise InputError(f"{path}, row {number + 1}: {cause} {QUOTING_ADVICE}") from None
    if merged and not has_texts_with_lines:
        raise merged


def _merge_error(path: Path, number: int, last_line: int, advice: str) -> InputError:
    return InputError(
        f"{path}, row {number}: a quotation mark opens here and closes on line {last_line}, so the rows between them"
        f" would become one text. {advice}"
    )


def _cut_at(line: str) -> int | None:
    """The first cell that goes on with the sentence before it, unless the line has a space after other commas too."""
    pairs = enumerate(pairwise(line.split(",")), 1)
    spaced = [(index, before, cell) for index, (before, cell) in pairs if cell.startswith(" ")]
    if not all(" " in before and not is_code(before) for _, before, _ in spaced):
        return None
    return next((index for index, _, cell in spaced if _MID_SENTENCE.match(cell)), None)


def _uncut(table: Table, records: Iterable[tuple[int, Record]], cuts: dict[int, int]) -> Iterator[tuple[int, Record]]:
    """Refuses a row where the end of a sentence fills a column that mostly holds something else."""

    @cache
    def holds_phrases(column: str) -> bool:
        values = table.values(column)
        return len(values) > 1 and 2 * sum(value[:1].islower() and " " in value for value in values) > len(values)

    for number, record in records:
        if cuts and (index := cuts.pop(number, 0)) and index < len(table.columns):
            column = table.columns[index]
            if not holds_phrases(column) and not any(f"{table.where(number)}:" in each for each in table.problems):
                problem = f'a comma seems to cut a text, and to put the rest in "{column}".'
                table.reject(f"{problem} Put the text in quotation marks, or remove the space after the comma.", number)
        yield number, record


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether the lines of a row that has several would be rows like the first, but for two stray quotes."""
    width = len(row)
    lines = list(filter(None, delimiter.join(row).splitlines()))
    if width < 2 or len(lines) < 2:
        return False
    between_cells = _COMMA_BETWEEN_CELLS if delimiter == "," else re.compile(re.escape(delimiter))
    split = [between_cells.split(line) for line in lines]
    rows = [cells for cells in split if len(cells) >= width]
    if len(split[0]) < width or len(split[-1]) < width or 2 * len(rows) <= len(lines):
        return False
    if delimiter == "\t" and all(len(cells) == width and cells[0].strip() for cells in split):
        return True
    has_texts = len(rows) > 2 and all(len(cells) == width and any(map(is_prose, cells)) for cells in rows[:-1])
    return any(_are_ids([cells[column] for cells in rows], has_texts) for column in (0, -1))


def _are_ids(cells: list[str], beside_texts: bool) -> bool:
    """Ids have digits in the same places. Beside several texts, any distinct words will do."""
    if beside_texts and len(set(cells)) == len(cells) and all(_ID.fullmatch(cell) for cell in cells):
        return True
    return all(map(is_code, cells)) and len(set(map(shape, cells))) == 1
