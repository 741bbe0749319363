"""Classifying enriched rows into the prediction columns of `Transaction`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from core.db import bulk
from transactions.learning.live import classifier_of
from transactions.learning.merged_categories import in_current_categories
from transactions.learning.models import ModelVersion
from transactions.ledger.frames import load_rows
from transactions.ledger.models import Transaction
from transactions.ledger.models.transactions import TransactionQuerySet


def own_labels(customers: Sequence[int]) -> pl.DataFrame:
    """The customers' labelled rows, which the model uses as extra examples when it predicts for them."""
    return in_current_categories(load_rows(Transaction.objects.ready().teaching().filter(customer__in=customers)))


class CustomerContext(NamedTuple):
    """Per-customer inputs to a prediction: `own` is the labelled rows, and `history` is all the rows."""

    own: pl.DataFrame
    history: pl.DataFrame


def load_customer_context(customers: Sequence[int], *fields: str) -> CustomerContext:
    """Load the customers' current context, with any extra transaction `fields`."""
    rows = Transaction.objects.ready().filter(customer__in=customers)
    history = load_rows(rows, *fields)
    return CustomerContext(own_rows(history, rows), history)


def own_rows(history: pl.DataFrame, stored: TransactionQuerySet) -> pl.DataFrame:
    """Those of `history`, which was loaded from `stored`, whose labels teach the model."""
    own = history.join(bulk.load(stored.teaching(), "label_id"), on="label_id", how="semi", maintain_order="left")
    return in_current_categories(own)


def classify(
    rows: pl.DataFrame, version: ModelVersion, *, own: pl.DataFrame | None = None, history: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Predict with `version`. Returns one row of prediction columns for each of `rows`, in the same order."""
    own = None if own is None else in_current_categories(own)
    prediction = classifier_of(version).predict(rows, own=own, history=history)
    predictions = pl.DataFrame(
        {
            "predicted_id": prediction.category,
            "confidence": prediction.confidence,
            "runner_up_id": prediction.runner_up,
            "runner_up_confidence": prediction.runner_up_confidence,
            "probabilities": prediction.likeliest_as_json(),
            "unfamiliar": prediction.unfamiliar,
        }
    )
    threshold = np.inf if version.accept_threshold is None else version.accept_threshold
    return predictions.with_columns(
        model_version_id=pl.lit(version.pk), auto_accepted=(pl.col("confidence") >= threshold) & ~pl.col("unfamiliar")
    )
