"""Choosing the labels that a model is tested on, so that nothing in them has reached its training."""

import zlib
from typing import NamedTuple

import polars as pl

LATEST_SHARE = 0.2
ONE_CUSTOMER_IN = 5
MAX_HELD_OUT_SHARE = 0.4
# With fewer judgements than this, a figure's interval is too wide to say anything.
MIN_TEST_SIZE = 30


class ValidationSplit(NamedTuple):
    """`tested` has one row for each judgement, and says which are of a `new_customer`."""

    training: pl.DataFrame
    tested: pl.DataFrame


def split(rows: pl.DataFrame) -> ValidationSplit:
    """Hold out some whole customers, and everybody's latest rows. `rows` have `customer`, `date` and `judgement`.

    Rows that were labelled together share a judgement. It is never on both sides, and is tested once.
    """
    judgements = earliest_per_judgement(rows)
    away = pl.col("customer").is_in(_held_out_customers(judgements))
    dates = judgements.filter(~away)["date"].sort()
    last_day = dates[max(int(len(dates) * (1 - LATEST_SHARE)) - 1, 0)]
    later = pl.col("date") > last_day
    return ValidationSplit(rows.filter(~away & ~later), judgements.filter(away | later).with_columns(new_customer=away))


def one_per_judgement(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the first row of each `judgement`."""
    return rows.filter(pl.col("judgement").is_first_distinct())


def earliest_per_judgement(rows: pl.DataFrame) -> pl.DataFrame:
    return one_per_judgement(rows.sort("date", maintain_order=True))


def _held_out_customers(judgements: pl.DataFrame) -> list[str]:
    """They are chosen by a hash, so that successive datasets hold out the same ones and can be compared on them."""
    sizes = dict(judgements.group_by("customer").len().iter_rows())
    room, held = MAX_HELD_OUT_SHARE * len(judgements), list[str]()
    for customer in sorted(sizes, key=lambda name: (zlib.crc32(name.encode()), name)):
        if len(held) < round(len(sizes) / ONE_CUSTOMER_IN) and sizes[customer] <= room:
            held.append(customer)
            room -= sizes[customer]
    return held
