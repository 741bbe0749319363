"""Train/test splits of labelled rows that avoid leakage.

Rows that were labelled by one decision share a value in the `judgement` column, which is treated as a group id.
"""

import zlib
from typing import NamedTuple

import polars as pl

LATEST_SHARE = 0.2
ONE_CUSTOMER_IN = 5
MAX_HELD_OUT_SHARE = 0.4
# With fewer test examples than this, a metric's confidence interval is too wide to be useful.
MIN_TEST_SIZE = 30


class ValidationSplit(NamedTuple):
    """`test` has one row for each judgement, and a `new_customer` flag for customers absent from `training`."""

    training: pl.DataFrame
    test: pl.DataFrame


def split(rows: pl.DataFrame) -> ValidationSplit:
    """Hold out a fifth of the customers entirely, and the latest fifth of the other judgements by date.

    `rows` need `customer`, `date` and `judgement` columns. No judgement is on both sides of the split.
    """
    judgements = earliest_per_judgement(rows)
    is_held_out = pl.col("customer").is_in(_held_out_customers(judgements))
    dates = judgements.filter(~is_held_out)["date"].sort()
    last_day = dates[max(int(len(dates) * (1 - LATEST_SHARE)) - 1, 0)]
    later = pl.col("date") > last_day
    return ValidationSplit(
        rows.filter(~is_held_out & ~later),
        judgements.filter(is_held_out | later).with_columns(new_customer=is_held_out),
    )


def one_per_judgement(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the first row of each `judgement`."""
    return rows.filter(pl.col("judgement").is_first_distinct())


def earliest_per_judgement(rows: pl.DataFrame) -> pl.DataFrame:
    return one_per_judgement(rows.sort("date", maintain_order=True))


def _held_out_customers(judgements: pl.DataFrame) -> list[str]:
    """Choose by a hash of the name, so that successive datasets hold out the same customers and stay comparable."""
    sizes = dict(judgements.group_by("customer").len().iter_rows())
    budget, held = MAX_HELD_OUT_SHARE * len(judgements), list[str]()
    for customer in sorted(sizes, key=lambda name: (zlib.crc32(name.encode()), name)):
        if len(held) < round(len(sizes) / ONE_CUSTOMER_IN) and sizes[customer] <= budget:
            held.append(customer)
            budget -= sizes[customer]
    return held
