"""Mapping old labels to the current categories, which may have been merged or retired since."""

import polars as pl

from transactions.ledger.categories import retired_categories


def in_current_categories(rows: pl.DataFrame) -> pl.DataFrame:
    """Labelled rows with merged categories replaced, and without those of retired ones."""
    retired = retired_categories()
    return rows.with_columns(pl.col("category").replace(retired)).drop_nulls("category") if retired else rows
