"""Train/test splits of labelled rows that avoid leakage.

Rows that were labelled by one decision share a value in the `judgement` column, which is treated as a group id.
In a metric each judgement weighs one, shared among its rows.
"""

import zlib
from typing import NamedTuple

import polars as pl

LATEST_SHARE = 0.2
ONE_CUSTOMER_IN = 5
MAX_HELD_OUT_SHARE = 0.4
# With fewer test examples than this, a metric's confidence interval is too wide to be useful.
MIN_TEST_SIZE = 30
TESTED_ROWS_A_JUDGEMENT = 20
WEIGHT = (1 / pl.len().over("judgement")).alias("weight")


class ValidationSplit(NamedTuple):
    """`test` has every row of its judgements, and a `new_customer` flag for customers absent from `training`."""

    training: pl.DataFrame
    test: pl.DataFrame


def split(rows: pl.DataFrame) -> ValidationSplit:
    """Hold out a fifth of the customers entirely, and the latest fifth of the other judgements by date.

    `rows` need `customer`, `date` and `judgement` columns. No judgement is on both sides of the split.
    """
    judgements = one_per_judgement(rows.sort("date", maintain_order=True))
    is_held_out = pl.col("customer").is_in(_held_out_customers(judgements))
    dates = judgements.filter(~is_held_out)["date"].sort()
    last_day = dates[max(int(len(dates) * (1 - LATEST_SHARE)) - 1, 0)]
    begins_later = pl.col("date").min().over("judgement") > last_day
    return ValidationSplit(
        rows.filter(~is_held_out, pl.col("date") <= last_day),
        rows.filter(is_held_out | begins_later).with_columns(new_customer=is_held_out),
    )


def one_per_judgement(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the first row of each `judgement`."""
    return rows.filter(pl.col("judgement").is_first_distinct())


def count_judgements(rows: pl.DataFrame) -> int:
    return rows["judgement"].n_unique()


def sample_judgements(rows: pl.DataFrame, count: int, *, rows_each: int = TESTED_ROWS_A_JUDGEMENT) -> pl.DataFrame:
    """Up to `count` judgements at random, with up to `rows_each` of each one's rows.

    Rows are drawn by their `fingerprint`, which is a hash, so that every model is tested on the same ones.
    """
    judgements = rows.select(pl.col("judgement").unique().sort())
    chosen = judgements.sample(min(count, len(judgements)), seed=0)
    is_drawn = pl.col("fingerprint").rank("ordinal").over("judgement") <= rows_each
    return rows.filter(is_drawn).join(chosen, on="judgement", how="semi", maintain_order="left")


def _held_out_customers(judgements: pl.DataFrame) -> list[str]:
    """Choose by a hash of the name, so that successive datasets hold out the same customers and stay comparable."""
    sizes = dict(judgements.group_by("customer").len().iter_rows())
    budget, held = MAX_HELD_OUT_SHARE * len(judgements), list[str]()
    for customer in sorted(sizes, key=lambda name: (zlib.crc32(name.encode()), name)):
        if len(held) < round(len(sizes) / ONE_CUSTOMER_IN) and sizes[customer] <= budget:
            held.append(customer)
            budget -= sizes[customer]
    return held
