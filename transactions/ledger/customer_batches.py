"""Dividing work on many rows into batches that fit in memory."""

import polars as pl


def batch_customers(sizes: pl.DataFrame, *, about_rows: int, most_customers: int) -> list[pl.DataFrame]:
    """`sizes` has the `customer_id`, `is_sample` and number of `rows` of each customer. Samples are batched apart."""
    numbered = sizes.sort("is_sample", "customer_id").with_columns(
        by_size=pl.col("rows").cum_sum() // about_rows, by_count=pl.int_range(pl.len()) // most_customers
    )
    return [batch.select(sizes.columns) for batch in numbered.partition_by("is_sample", "by_size", "by_count")]
