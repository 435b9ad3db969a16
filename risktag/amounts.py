"""Reads amounts of money exactly, as registers write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

from risktag.errors import InputError
from risktag.fields import as_text
from risktag.files import WrittenLabel
from risktag.files.table import refusal

_BLANKS = {"", "-", "–", "—", "n/a"}
_PLAIN = re.compile(r"\d+(\.\d\d?)?")  # Most amounts, which need no closer look.
_CURRENCY_CODE = re.compile(r"^[A-Z]{3}(?![A-Za-z])|(?<![A-Za-z])[A-Z]{3}$")
_AMOUNT_WORD = re.compile(
    r"amount|loss|cost(?!.?cent)|recover|penalt|exposure|(?<![a-z])(amt|fines?|usd|eur|gbp)(?![a-z])"
)
_NO_AMOUNT_ENDING = re.compile(r"(id|ref|no|number|code|account|date|type|category|class|status|name|currency)$")
_BY_DECIMAL_MARK = {
    ".": re.compile(r"\d+(\.\d*)?([eE][+-]?\d{1,2})?|\.\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"\d+(,\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d+)?"),
}


def is_amount_name(name: str) -> bool:
    """Whether a field is named as an amount is: "Gross loss (EUR)", but not "Loss event ID" or "Cost centre"."""
    return bool(_AMOUNT_WORD.search(name.casefold())) and not _NO_AMOUNT_ENDING.search(name.casefold())


def is_amount(value: object) -> bool:
    return bool(_readings(value))


def parse_amount(value: object, decimal_mark: str = ".") -> Decimal | None:
    """A number, or text such as "€1,200.50", "1.200,50 EUR" or "(300)". None for a blank. Currencies are ignored.

    `decimal_mark` settles only what can be read both ways, such as "1,234".
    """
    text = as_text(value).strip()
    if text.casefold() in _BLANKS:
        return None
    if _PLAIN.fullmatch(text):
        return Decimal(text)
    if not (readings := _readings(value)):
        raise InputError(f'the amount "{as_text(value)[:40]}" is not a number. Write it as one, or leave it blank.')
    return readings.get(decimal_mark, next(iter(readings.values())))


def amounts_of(rows: Sequence[WrittenLabel], column: str) -> list[Decimal | None]:
    """From a kept column, whose other values show how "1.234" is meant. The refusal lists the rows at fault."""
    values = [row.fields[column] for row in rows]
    marks = decimal_marks(values)
    amounts, problems = [], []
    for row, value in zip(rows, values, strict=True):
        # With nothing to go by, "1,234" is taken as English, since amounts seldom have three decimals.
        is_unsettled = len(marks) > 1 or (not marks and "." in as_text(value))
        if is_unsettled and isinstance(value, str) and len(set(_readings(value).values())) > 1:
            problems.append(f'{row.where}: the amount "{value}" can be read two ways. Give it two decimals.')
        try:
            amounts.append(parse_amount(value, "," if marks == {","} else "."))
        except InputError as error:
            problems.append(f"{row.where}: {error}")
    if problems:
        raise refusal(problems)
    return amounts


def decimal_marks(values: Iterable[object]) -> set[str]:
    """The marks of those amounts that can be read in only one way."""
    readings = (_readings(value) for value in values if isinstance(value, str) and not value.isdecimal())
    return {mark for found in readings if len(found) == 1 for mark in found}


def _readings(value: object) -> dict[str, Decimal]:
    """The amount by each decimal mark that fits how it is written."""
    text = _CURRENCY_CODE.sub("", as_text(value).strip()).replace("−", "-")
    digits = "".join(character for character in text if not _is_decoration(character))
    sign = 1
    if digits.startswith("(") and digits.endswith(")"):
        sign, digits = -1, digits[1:-1]
    elif digits.startswith("-"):
        sign, digits = -1, digits[1:]
    digits = digits.removeprefix("+")
    readings = {}
    for mark, pattern in _BY_DECIMAL_MARK.items():
        if pattern.fullmatch(digits) and (mark == "." or isinstance(value, str)):
            group_mark = "," if mark == "." else "."
            readings[mark] = sign * Decimal(digits.replace(group_mark, "").replace(mark, "."))
    return readings


def _is_decoration(character: str) -> bool:
    """A currency sign, or a space or apostrophe between thousands."""
    return character.isspace() or character in "'’" or unicodedata.category(character) == "Sc"
