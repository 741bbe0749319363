"""Dividing work on many rows into batches that fit in memory."""

import polars as pl


def batch_customers(sizes: pl.DataFrame, *, about_rows: int, max_customers: int) -> list[pl.DataFrame]:
    """Split customers into batches of roughly `about_rows` rows, never mixing samples with real customers.

    `sizes` has each customer's `customer_id`, `is_sample` and number of `rows`. So does each batch.
    """
    numbered = sizes.sort("is_sample", "customer_id").with_columns(
        by_size=pl.col("rows").cum_sum() // about_rows, by_count=pl.int_range(pl.len()) // max_customers
    )
    return [batch.select(sizes.columns) for batch in numbered.partition_by("is_sample", "by_size", "by_count")]
