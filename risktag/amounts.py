"""Reads amounts of money exactly, as registers write them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from risktag.errors import InputError
from risktag.fields import as_text
from risktag.files import WrittenLabel
from risktag.files.table import refusal

_BLANKS = {"", "-", "–", "—", "n/a"}
_CURRENCY_CODE = re.compile(r"^[A-Z]{3}(?![A-Za-z])|(?<![A-Za-z])[A-Z]{3}$")
# Each pattern goes with its decimal mark. A lone mark before three digits is read as English: 1,234 and 1.234.
_NOTATIONS = (
    (re.compile(r"\d+(\.\d*)?([eE][+-]?\d{1,2})?|\.\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"), "."),
    (re.compile(r"\d+,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?"), ","),
)


def parse_amount(value: object) -> Decimal | None:
    """A number, or text such as "€1,200.50", "1.200,50 EUR" or "(300)". None for a blank. Currencies are ignored."""
    text = as_text(value).strip()
    if text.casefold() in _BLANKS:
        return None
    digits = "".join(c for c in _CURRENCY_CODE.sub("", text) if not _is_decoration(c)).replace("−", "-")
    sign = 1
    if digits.startswith("(") and digits.endswith(")"):
        sign, digits = -1, digits[1:-1]
    elif digits.startswith("-"):
        sign, digits = -1, digits[1:]
    digits = digits.removeprefix("+")
    for pattern, mark in _NOTATIONS:
        if pattern.fullmatch(digits):
            group_mark = "," if mark == "." else "."
            return sign * Decimal(digits.replace(group_mark, "").replace(mark, "."))
    raise InputError(f'the amount "{text[:40]}" is not a number. Write it as one, or leave it blank.')


def amounts_of(rows: Sequence[WrittenLabel], column: str) -> list[Decimal | None]:
    """From a kept column. The refusal lists the rows whose amount is no number."""
    amounts, problems = [], []
    for row in rows:
        try:
            amounts.append(parse_amount(row.fields[column]))
        except InputError as error:
            problems.append(f"{row.where}: {error}")
    if problems:
        raise refusal(problems)
    return amounts


def _is_decoration(character: str) -> bool:
    """A currency sign, or a space or apostrophe between thousands."""
    return character.isspace() or character in "'’" or unicodedata.category(character) == "Sc"
