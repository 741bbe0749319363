"""Stored transactions as the features that rules run on, with their fraud labels."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import polars as pl
from django.db.models import Count

from core.db import bulk
from core.errors import InputError
from ml.symbolic.signals import SIGNALS, SOURCE_COLUMNS, signals_of
from transactions.alerts.models import Alert, FraudLabel
from transactions.ledger.models import Customer, Transaction

CUSTOMERS_PER_BATCH = 100
ROW_COLUMNS = ("statement_id", "customer_id", "date")


class LabelCounts(NamedTuple):
    fraud: int
    genuine: int


def label_counts(*, sample: bool) -> LabelCounts:
    labels = FraudLabel.objects.in_force().filter(transaction__customer__is_sample=sample)
    counts = dict(labels.values_list("verdict").annotate(Count("pk")))
    return LabelCounts(counts.get(FraudLabel.Verdict.FRAUD, 0), counts.get(FraudLabel.Verdict.GENUINE, 0))


def features(customers: Sequence[int], names: Collection[str] = SIGNALS) -> Iterator[pl.DataFrame]:
    """Yield batches of the customers' rows, with their features, `ROW_COLUMNS`, and any `verdict` and `alert`."""
    for batch in bulk.chunks(customers, CUSTOMERS_PER_BATCH):
        stored = Transaction.objects.ready().filter(customer__in=batch).in_order()
        rows = bulk.load(stored, *SOURCE_COLUMNS, "statement_id")
        table = signals_of(rows, names).join(
            rows.select("id", *ROW_COLUMNS), on="id", how="left", maintain_order="left"
        )
        yield with_findings(table, batch)


def with_findings(table: pl.DataFrame, customers: Sequence[int]) -> pl.DataFrame:
    """Add any `verdict` and `alert` to these customers' rows."""
    in_force = FraudLabel.objects.in_force().filter(transaction__customer__in=customers)
    labels = bulk.load(in_force, "verdict", id="transaction_id")
    alerts = bulk.load(Alert.objects.of_customers(customers), id="transaction_id", alert="status")
    for more in (labels, alerts):
        table = table.join(more, on="id", how="left", maintain_order="left")
    return table


def labelled_features(*, sample: bool, max_rows: int) -> pl.DataFrame:
    """Features and a boolean `fraud` for as many whole customers as fit in `max_rows`: labelled first, then newest."""
    customers = Customer.objects.filter(is_sample=sample)
    labelled = set(FraudLabel.objects.in_force().values_list("transaction__customer", flat=True).distinct())
    sizes = Transaction.objects.filter(customer__in=customers).values_list("customer").annotate(Count("pk"))
    chosen: list[int] = []
    for customer, size in sorted(sizes, key=lambda pair: (pair[0] in labelled, pair[0]), reverse=True):
        max_rows -= size
        if chosen and max_rows < 0:
            break
        chosen.append(customer)
    if not chosen:
        raise InputError("There are no transactions yet. Upload some statements first.")
    return pl.concat(features(chosen)).with_columns(fraud=pl.col("verdict").eq_missing(FraudLabel.Verdict.FRAUD.value))
