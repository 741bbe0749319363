"""A model version's stored predictions on its held-out test rows."""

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
    """The tested rows of each `judgement`, with the true label as `category`. It is empty for the starter model."""
    rows = in_current_categories(bulk.load(version.held_out.order_by("pk"), "id", "judgement", *COLUMNS))
    rows = rows.with_columns(pl.col("judgement").fill_null(pl.col("id"))).drop("id")
    return rows.with_columns(pl.col("predicted").replace(category_merges()))
