from decimal import Decimal

import pytest
from hypothesis import given, settings, strategies

from risktag import InputError
from risktag.amounts import amounts_of, parse_amount
from risktag.files import WrittenLabel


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


def test_the_rest_of_a_column_settles_an_amount_that_reads_two_ways():
    def read(*values):
        return amounts_of([WrittenLabel("", None, (), {"loss": value}, "row 2") for value in values], "loss")

    assert read("1.250", "7,5", 1.125, "") == [1250, 7.5, 1.125, None]
    assert read("1.250", "7.5", "1,250") == [1.25, 7.5, 1250]
    with pytest.raises(InputError, match=r'row 2: the amount "1\.250" can be read two ways'):
        read("1.250", "7")
