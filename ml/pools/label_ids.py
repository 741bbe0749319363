"""The label ids of pooled rows. They lie below every simulated row's, and are small enough for JavaScript."""

from typing import TypeVar

import polars as pl

FIRST = -(2**52)
ENTRIES_PER_POOL = 2**20

Ids = TypeVar("Ids", int, pl.Expr)


def pooled_label_id(pool: Ids, entry: Ids) -> Ids:
    return FIRST - pool * ENTRIES_PER_POOL - entry


def is_pooled(label_id: int) -> bool:
    return label_id <= FIRST


def pool_and_entry(label_id: int) -> tuple[int, int]:
    return divmod(FIRST - label_id, ENTRIES_PER_POOL)
