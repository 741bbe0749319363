"""Labelled transactions in the schema of a dataset."""

from typing import Any

import polars as pl

from core.db import bulk
from ml.behaviour.facts import FACTS, with_behaviour
from ml.features.hashing import keys_of
from transactions.learning.merged_categories import in_current_categories
from transactions.ledger.frames import load_rows
from transactions.ledger.judgements import judgement_column
from transactions.ledger.models import Transaction

SCHEMA = pl.Schema(
    {
        "id": pl.Int64(),
        "customer_id": pl.Int64(),
        **dict.fromkeys(("customer", "industry", "bank", "region"), pl.String()),
        "date": pl.Date(),
        "amount": pl.Int64(),
        **dict.fromkeys(("currency", "description", "text", "counterparty"), pl.String()),
        **dict.fromkeys(("kind", "channel", "tag", "recurrence", "category", "source"), pl.String()),
        "behaviour": FACTS,
        "label_id": pl.Int64(),
        "judgement": pl.Int64(),
        "fingerprint": pl.Int64(),
    }
)
# Stored customers are keyed by id, so names from a file get a prefix to prevent collisions.
IMPORTED_PREFIX = "imported:"
CUSTOMERS_PER_BATCH = 100
FROM_FILE = "file"
LIMITS = {"date_from": "date__gte", "date_to": "date__lte", "industry": "customer__industry__iexact"}


def labelled_rows(*, sample: bool, **limits: Any) -> pl.DataFrame:
    """Load one population's labelled rows, with their `judgement`. The keys of `limits` are those of `LIMITS`."""
    chosen = Transaction.objects.ready().teaching().filter(customer__is_sample=sample)
    chosen = chosen.filter(**{LIMITS[name]: value for name, value in limits.items()})
    rows = load_rows(chosen, "currency", region="customer__state", source="label__action__kind")
    rows = _with_stored_behaviour(rows.with_columns(judgement_column(chosen)))
    return in_current_categories(to_dataset_schema(rows.sort("id")))


def _with_stored_behaviour(rows: pl.DataFrame) -> pl.DataFrame:
    """Behaviour comes from all of a customer's rows, labelled or not, so they are loaded a few customers at a time."""
    found = [with_behaviour(rows.clear())]
    for customers in bulk.chunks(rows["customer_id"].unique().sort().to_list(), CUSTOMERS_PER_BATCH):
        history = load_rows(Transaction.objects.ready().filter(customer__in=customers))
        found.append(with_behaviour(rows.filter(pl.col("customer_id").is_in(customers)), history))
    return pl.concat(found)


def to_dataset_schema(rows: pl.DataFrame) -> pl.DataFrame:
    """Select the columns of `SCHEMA`, adding a `fingerprint` that identifies a row across export and import."""
    written = rows.select(pl.concat_str("date", "amount", "description", separator="|")).to_series()
    return rows.with_columns(fingerprint=keys_of(written).view("int64")).select(SCHEMA.names()).cast(SCHEMA)
