from decimal import Decimal

import pytest
from hypothesis import given, settings, strategies

from risktag import InputError
from risktag.amounts import parse_amount


@pytest.mark.parametrize(
    ("written", "amount"),
    [
        (0.1, "0.1"),
        (1e-07, "0.0000001"),
        ("€1,200.50", "1200.50"),
        ("1.200,50 EUR", "1200.50"),
        ("1 200,5", "1200.5"),
        ("CHF 1’200.50", "1200.50"),
        ("12,34,567", "1234567"),
        ("1,234", "1234"),
        ("0,125", "0.125"),
        ("($300)", "-300"),
    ],
)
def test_amounts_as_registers_write_them(written, amount):
    assert parse_amount(written) == Decimal(amount)


@pytest.mark.parametrize("written", ["about 5", "5m", "1,2,3", "inf", "TBC", True, [1]])
def test_what_is_no_number_is_refused(written):
    with pytest.raises(InputError, match="is not a number"):
        parse_amount(written)


@settings(derandomize=True)
@given(strategies.decimals(-(10**15), 10**15, places=2))
def test_english_and_continental_notation_give_the_same_amount(amount):
    english = f"{amount:,.2f}"
    assert parse_amount(english) == parse_amount(english.translate(str.maketrans(",.", ".,"))) == amount
