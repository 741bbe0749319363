"""The simulated rows that the starter model learns from, before an install has labels of its own."""

from functools import cache
from pathlib import Path

import polars as pl

from ml.enrichment.text import clean_text

ROWS = Path(__file__).with_name("rows.parquet")
# The rows of earlier releases' starters, which stored models still quote as evidence.
EARLIER_ROWS = Path(__file__).with_name("earlier_rows.parquet")
EXAMPLE_COLUMNS = ("label_id", "description", "amount")


@cache
def starter_rows(*, customers: int | None = None) -> pl.DataFrame:
    """Enriched rows with `behaviour`, `category` and a negative `label_id`, of all businesses or of the first few."""
    rows = pl.read_parquet(ROWS)
    rows = rows if customers is None else rows.filter(pl.col("customer").rle_id() < customers)
    return rows.with_columns(clean_text(rows["description"]))


def simulated_examples(label_ids: list[int]) -> pl.DataFrame:
    """The `EXAMPLE_COLUMNS` of these simulated labels, whichever release's starter they belong to."""
    every = pl.concat(pl.scan_parquet(path).select(EXAMPLE_COLUMNS) for path in (ROWS, EARLIER_ROWS))
    return every.filter(pl.col("label_id").is_in(label_ids)).collect()
