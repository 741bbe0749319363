"""What sets a new row's category before any person has seen it."""

import polars as pl

from transactions.ledger.models import Transaction


def categorise_new(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `category_id` and `source` to classified rows that are about to be stored, in the columns of their table."""
    return rows.with_columns(category_id=pl.col("predicted_id"), source=pl.lit(Transaction.Source.MODEL.value))
