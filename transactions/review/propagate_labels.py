"""Reclassifying a customer's other rows as soon as one is labelled.

Any row may change, because a label also affects similar descriptions and the customer's category profile. For a large
customer that would keep the reviewer waiting, so only rows with the same counterparty are done at once, and a later job
does the rest.
"""

from typing import NamedTuple

import polars as pl
from django.db.models import Q, QuerySet

from core.db import bulk
from core.db.batched_writes import Atomic
from transactions.learning.reclassify import reclassify
from transactions.ledger.events import findings_changed
from transactions.ledger.models import Action, Customer, MovedRow, Transaction
from transactions.review.backlog import refresh_backlogs

MAX_IMMEDIATE_ROWS, MAX_RELATED_KEYS = 10_000, 2000


class PropagationResult(NamedTuple):
    """`moved` rows changed category. `deferred` lists the customers whose remaining rows need a later job."""

    moved: int
    deferred: list[int]


def reclassify_after_labels(action: Action, *, atomic: Atomic, only: Customer | None = None) -> PropagationResult:
    """Reclassify the rows of each customer whom `action` labelled. After an undo, this removes the label's effect."""
    labelled = Transaction.objects.filter(pk__in=action.labels.values("transaction"))
    labelled = labelled.filter(customer=only) if only else labelled
    keys = bulk.load(labelled.distinct(), "customer_id", "counterparty_id", "wording_id")
    deferred = []
    for (customer,), customer_keys in keys.partition_by("customer_id", as_dict=True).items():
        rows: QuerySet[Transaction] = Transaction.objects.filter(customer=customer)
        if len(customer_keys) <= MAX_RELATED_KEYS and rows.count() > MAX_IMMEDIATE_ROWS:
            rows = _related(rows, customer_keys)
            deferred.append(customer)
        before = _guesses(rows)
        if reclassify(rows, atomic=atomic):
            changed = _guesses(rows).join(before, on="id").filter(pl.col("category_id") != pl.col("category_id_right"))
            with atomic():
                records = changed.select(transaction_id="id", action_id=pl.lit(action.pk))
                bulk.insert(MovedRow, records, skip_existing=True)
        refresh_backlogs([customer], atomic=atomic)
        findings_changed.send(Transaction, customers=[customer])
    return PropagationResult(action.moved_rows.count(), deferred)


def _guesses(rows: QuerySet[Transaction]) -> pl.DataFrame:
    return bulk.load(rows.filter(source=Transaction.Source.MODEL), "id", "category_id")


def _related(rows: QuerySet[Transaction], keys: pl.DataFrame) -> QuerySet[Transaction]:
    """Rows that name no counterparty are related by their wording."""
    named = keys["counterparty_id"].drop_nulls().unique().to_list()
    unnamed = keys.filter(pl.col("counterparty_id").is_null())["wording_id"].to_list()
    return rows.filter(Q(counterparty__in=named) | Q(counterparty=None, wording__in=unnamed))
