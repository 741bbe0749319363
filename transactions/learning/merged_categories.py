"""Datasets and customers' labels outlive changes to the categories, so they are read through the merges since."""

import polars as pl

from transactions.ledger.categories import retired_categories


def in_current_categories(rows: pl.DataFrame) -> pl.DataFrame:
    """Labelled rows with merged categories replaced, and without those of retired ones."""
    gone = retired_categories()
    return rows.with_columns(pl.col("category").replace(gone)).drop_nulls("category") if gone else rows
