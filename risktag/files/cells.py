"""What kind of value a cell holds, judged by its looks."""

import re
from collections.abc import Sequence

from risktag.fields import as_text

PROSE_WORDS = 5  # Fewer words are a name or a heading.
LONGEST_HEADING_WORDS = 12

_NUMBER = re.compile(r"[-+(]?(?:[A-Z]{3}|[$€£¥])? ?-?\d[\d.,'’ \xa0]*(?:[A-Z]{3}|[$€£¥%kKmM])?\)?")
_CODE = re.compile(r"(?=\S*\d)\S+(?: [\d:.]+(?: ?[AP]M)?)?|[A-Z]{1,5} \d\S*")  # A date may have a time after it.
_SERIAL = re.compile(r"[^\W\d]*[-_/.]?\d+[-_/.:]\d[\w./:-]*|[A-Z]+-\d+|[A-Z]*\d{3,}")

Row = Sequence[object]


def is_blank(row: Row) -> bool:
    for cell in row:  # noqa: SIM110 (any() would cost a generator for each row)
        if not isinstance(cell, str) or (cell and not cell.isspace()):
            return False
    return True


def filled(row: Row) -> list[str]:
    """The cells that are not blank, as text."""
    return [text for cell in row if (text := as_text(cell).strip())]


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_code(text: str) -> bool:
    """As ids, dates and amounts are: a digit, and no words."""
    return len(text) < 100 and bool(_CODE.fullmatch(text))


def is_prose(value: object) -> bool:
    return isinstance(value, str) and len(value.split(maxsplit=PROSE_WORDS)) >= PROSE_WORDS


def could_be_headings(row: Row) -> bool:
    """False if a cell is plainly data: a number, a date, an id or a long sentence."""
    return not any(
        len(text.split(maxsplit=LONGEST_HEADING_WORDS)) > LONGEST_HEADING_WORDS
        or is_number(text)
        or _SERIAL.fullmatch(text[:100])
        for text in filled(row)
    )


def shape(text: str) -> str:
    """The same for values that differ only in their numbers."""
    return re.sub(r"\d+", "0", text)
