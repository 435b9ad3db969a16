"""JSON in which a number too long for a float keeps all its digits, as a Decimal."""

import json
import re
from decimal import Decimal
from typing import Any

import orjson

FLOAT_DIGITS = 15  # A float holds any number of this many digits.
INTEGER_DIGITS = 18  # And orjson any integer of this many.
_LONG_NUMBER = re.compile(rb"[:,\[]\s*-?[\d.]{%d}" % (FLOAT_DIGITS + 2))


def has_long_number(data: bytes) -> bool:
    return _LONG_NUMBER.search(data) is not None


def may_be_rounded(value: Any) -> bool:
    """Whether something that orjson parsed holds a float that may have had more digits."""
    if type(value) is float:
        return abs(value) >= 10**FLOAT_DIGITS or len(repr(value)) > FLOAT_DIGITS
    if type(value) is dict:
        value = list(value.values())
    return type(value) is list and any(map(may_be_rounded, value))


def loads(data: bytes) -> Any:
    if has_long_number(data):
        return json.loads(data, parse_int=number, parse_float=number)
    return orjson.loads(data)


def dumps(value: Any) -> bytes:
    return orjson.dumps(value, _as_literal)


def number(literal: str) -> int | float | Decimal:
    """An int or a float where that loses nothing."""
    if literal.lstrip("-").isdigit():
        return int(literal) if len(literal) <= INTEGER_DIGITS else Decimal(literal)
    rounded = float(literal)
    if len(literal) <= FLOAT_DIGITS or rounded == 0:
        return rounded
    return rounded if Decimal(repr(rounded)) == Decimal(literal) else Decimal(literal)


def _as_literal(value: object) -> orjson.Fragment:
    if not isinstance(value, Decimal):
        raise TypeError
    return orjson.Fragment(str(value) if value.is_finite() else "null")
