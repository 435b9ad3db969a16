"""Knows, by its id and text, a row that is no incident of its own."""

import re
from itertools import takewhile
from math import isclose

from risktag.fields import Fields, Record, as_text
from risktag.files.cells import filled, is_code, is_prose
from risktag.files.table import Table

LONGEST_TOTAL = 80

_INSTRUCTION = re.compile(
    r"\W*(please )?(briefly )?(describe|enter|explain|fill in|give|provide|summari[sz]e|write|free text|e\.g\."
    r"|(a )?(brief|short) (description|summary)|what happened|mandatory|required)(?!\w)",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(grand |overall |sub-? ?)?(totals?|sum)\b", re.IGNORECASE)
_OF_MANY = re.compile(r"\b(losses|events|incidents|amounts|quarter|year|month|period)\b", re.IGNORECASE)


def check_first_row(table: Table, fields: Fields) -> None:
    """Refuses a second header, which need not have a known name, and a template's row of guidance."""
    if not table.header or len(table.sample) < 2:
        return
    first, *others = table.sample
    cells = filled(list(first.values()))
    has_only_names = not any(is_prose(cell) or any(map(str.isdigit, cell)) for cell in cells)
    if fields.id_field and has_only_names and len(cells) == len(filled(table.columns)):
        ids = [filled([record.get(fields.id_field)]) for record in others]
        if sum(is_code(cell[0]) for cell in ids if cell) >= max(1 if len(cells) > 2 else 2, len(ids) - 1):
            problem = f'the row under the header, which starts with "{cells[0]}", seems to be a second header.'
            raise table.error(f"{problem} Remove it, or give it an id like the others.", table.header + 1)
    if _is_guidance(table, fields):
        problem = f'the row under the header, which starts with "{cells[0][:60]}", seems to say how to fill it in.'
        raise table.error(f"{problem} Remove it, or make it like the others.", table.header + 1)


def _is_guidance(table: Table, fields: Fields) -> bool:
    """Whether the first row has words where the others have ids, dates or amounts, and a second sign of guidance."""
    first, *others = ({name: as_text(value).strip() for name, value in record.items()} for record in table.sample)
    text = " ".join(filter(None, (first.get(name) for name in fields.text_fields)))
    own_id = first.get(fields.id_field or "", "")
    if not text or is_code(own_id):
        return False
    unlike = []
    for name, value in first.items():
        below = [row[name] for row in others if row.get(name)]
        if below and all(map(is_code, below)) and not is_code(value) and (value or name == fields.id_field):
            unlike.append(name)
    if own_id and fields.id_field in unlike:
        return len(unlike) > 1 or not re.fullmatch(r"[\w./-]+", own_id) or bool(_INSTRUCTION.match(text))
    return bool(unlike and _INSTRUCTION.match(text))


def is_worded_total(table: Table, fields: Fields, number: int, record: Record, text: str) -> bool:
    """Whether a row with no id sums up those above. One that is only worded so is refused, if others have ids."""
    if not _TOTAL.match(text) or len(text) > LONGEST_TOTAL:
        return False
    above = list(takewhile(record.__ne__, table.sample))
    for column, value in record.items():
        amounts = [amount for row in above if (amount := _amount(row.get(column)))]
        are_row_numbers = amounts == [1, 2]
        if len(amounts) > 1 and not are_row_numbers and isclose(sum(amounts), _amount(value)):
            return True
    if _OF_MANY.search(text):
        if fields.id_field:
            table.reject("the row seems to be a total. Remove it, or give it an id.", number)
        else:
            table.caution("may be a total, and is read as an incident", number)
    return False


def _amount(value: object) -> float:
    found = re.fullmatch(r"\D{0,4}?(-?\d+(?:\.\d+)?)\D{0,4}", as_text(value).replace(",", ""))
    return float(found[1]) if found else 0


def is_note(cell: str, previous_id: str) -> bool:
    """Whether the id column holds words, such as the heading of a section, in place of an id."""
    return not is_code(cell) and (" " in cell or is_code(previous_id))


def is_rest_of_row(cell: str | None, previous_id: str, previous_text: str) -> bool:
    """After a line break in a text, the words up to the next comma land in the id column."""
    are_words = bool(cell and re.fullmatch(r"[A-Z][a-z]+|[A-Za-z]+( [A-Za-z]+)+", cell))
    return are_words and is_code(previous_id) and previous_text[:1].isupper()


def goes_on(table: Table, record: Record, text: str, previous_text: str) -> bool:
    is_alone = len(filled(table.columns)) > 2 and len(filled(list(record.values()))) == 1
    return (text[0].islower() and previous_text[:1].isupper()) or (is_alone and not previous_text.endswith("."))
