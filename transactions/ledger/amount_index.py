"""Finding rows by amount.

An index of exact amounts would double the time that SQLite takes to insert a row, since each lands on another page.
So the index is of rough amounts, of which there are about a thousand.
"""

import polars as pl
from django.db.models import Q

SIGNIFICANT_DIGITS = 2


def rough_amounts(amounts: pl.Series) -> pl.Series:
    """Each amount with all but its first digits made zero. A larger amount never gets a smaller one."""
    amount = pl.lit(amounts)
    digits = amount.abs().cast(pl.String).str.len_bytes().clip(SIGNIFICANT_DIGITS)
    dropped = amount.abs() % pl.lit(10, pl.Int64).pow(digits - SIGNIFICANT_DIGITS)
    return pl.select(amount - amount.sign() * dropped).to_series()


def amount_in(amounts: list[int]) -> Q:
    """The condition that a row has one of these amounts, put so that the index serves it."""
    return Q(rough_amount__in=rough_amounts(pl.Series(amounts)).to_list(), amount__in=amounts)


def rough_amount_between(lowest: int | None, highest: int | None) -> Q:
    """A condition that every row in this range meets, and that the index serves."""
    bounds = zip(("gte", "lte"), rough_amounts(pl.Series([lowest, highest], dtype=pl.Int64)), strict=True)
    return Q(**{f"rough_amount__{lookup}": bound for lookup, bound in bounds if bound is not None})
