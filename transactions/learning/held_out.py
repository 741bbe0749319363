"""What a version said of rows that it had not learned from."""

import polars as pl

from core.db import bulk
from transactions.learning.merged_categories import in_current_categories
from transactions.learning.models import ModelVersion
from transactions.ledger.categories import category_merges

COLUMNS = (
    "customer_id",
    "transaction_id",
    "fingerprint",
    "new_customer",
    "category",
    "predicted",
    "confidence",
    "unfamiliar",
)


def held_out_predictions(version: ModelVersion) -> pl.DataFrame:
    """A row for each judgement, with the person's `category`. A starter model has none: it had no real labels."""
    rows = in_current_categories(bulk.load(version.held_out.order_by("pk"), *COLUMNS))
    return rows.with_columns(pl.col("predicted").replace(category_merges()))
