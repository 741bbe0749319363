import polars as pl
import pytest

from core.errors import InputError
from core.money import text_column, to_cents, to_text

TEXTS = {0: "0.00", -5: "-0.05", 123450: "1234.50", 10**15 - 1: "9999999999999.99"}


def test_cents_and_text_convert_exactly_both_ways():
    column = pl.select(text_column(pl.lit(pl.Series(list(TEXTS))))).to_series()

    assert [to_text(cents) for cents in TEXTS] == column.to_list() == list(TEXTS.values())
    assert [to_cents(text) for text in TEXTS.values()] == list(TEXTS)


@pytest.mark.parametrize("amount", ["1.005", "NaN", "1e13", "1e999999", "ten", ""])
def test_what_is_not_whole_cents_is_refused(amount):
    with pytest.raises(InputError):
        to_cents(amount)
