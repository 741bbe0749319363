"""Millions of rows in seconds, for benchmarks."""

from datetime import date

import polars as pl

from ml.simulator.simulate import simulate

FIRST_REFERENCE = 100_000_000


def many_rows(count: int, *, seed: int, end: date, businesses: int = 40) -> pl.DataFrame:
    """Return `count` rows of simple businesses, each ending in a reference number that no other row has.

    They are copies of a few `businesses`' statements under new customer names, so every balance still ties.
    """
    originals = simulate(customers=min(businesses, count // 500 + 1), seed=seed, end=end, simple=True).rows
    row = pl.int_range(count, eager=True)
    copy = (row // originals.height + 1).cast(pl.String)
    return originals[row % originals.height].with_columns(
        customer=pl.col("customer") + " " + copy,
        description=pl.col("description") + " " + (row + FIRST_REFERENCE).cast(pl.String),
    )
