"""Finding transactions by amount.

An index on exact amounts would double SQLite's insert time, because each row would touch a different index page. So the
index is on `rough_amount`, the amount cut to two significant digits, which has only about a thousand values.
"""

import polars as pl
from django.db.models import Q

SIGNIFICANT_DIGITS = 2


def rough_amounts(amounts: pl.Series) -> pl.Series:
    """Truncate each amount to its leading digits. The mapping is monotonic, so it can serve range filters."""
    amount = pl.lit(amounts)
    digits = amount.abs().cast(pl.String).str.len_bytes().clip(SIGNIFICANT_DIGITS)
    dropped = amount.abs() % pl.lit(10, pl.Int64).pow(digits - SIGNIFICANT_DIGITS)
    return pl.select(amount - amount.sign() * dropped).to_series()


def amount_in(amounts: list[int]) -> Q:
    """The condition `amount IN amounts`, written so that it can use the index."""
    return Q(rough_amount__in=rough_amounts(pl.Series(amounts)).to_list(), amount__in=amounts)


def rough_amount_between(lowest: int | None, highest: int | None) -> Q:
    """An indexed condition that is true of every row in this range, and of some rows just outside it."""
    bounds = zip(("gte", "lte"), rough_amounts(pl.Series([lowest, highest], dtype=pl.Int64)), strict=True)
    return Q(**{f"rough_amount__{lookup}": bound for lookup, bound in bounds if bound is not None})
