"""A label teaches at once: the customer's other rows are classified again.

All of them, since a label also votes on like wordings and shifts the customer's habits. A large customer's would keep
the reviewer waiting, so only the rows from the same counterparty come first, and the rest are left to a later job.
"""

from typing import NamedTuple

import polars as pl
from django.db.models import Q, QuerySet

from core.db import bulk
from core.db.batched_writes import Atomic
from transactions.learning.reclassify import reclassify
from transactions.ledger.models import Action, Transaction
from transactions.review.backlog import refresh_backlogs

MAX_IMMEDIATE_ROWS, MAX_RELATED_KEYS = 10_000, 2000


class PropagationResult(NamedTuple):
    """`moved` rows changed category. The customers who are `behind` have rows that are yet to be classified again."""

    moved: int
    behind: list[int]


def reclassify_after_labels(action: Action, *, atomic: Atomic) -> PropagationResult:
    """After an undo, this is what makes the model forget."""
    labelled = Transaction.objects.filter(pk__in=action.labels.values("transaction"))
    dealings = bulk.load(labelled.distinct(), "customer_id", "counterparty_id", "wording_id")
    moved, behind = 0, []
    for (customer,), theirs in dealings.partition_by("customer_id", as_dict=True).items():
        rows: QuerySet[Transaction] = Transaction.objects.filter(customer=customer)
        if len(theirs) <= MAX_RELATED_KEYS and rows.count() > MAX_IMMEDIATE_ROWS:
            rows = _related(rows, theirs)
            behind.append(customer)
        moved += reclassify(rows, atomic=atomic)
        refresh_backlogs([customer], atomic=atomic)
    return PropagationResult(moved, behind)


def _related(rows: QuerySet[Transaction], dealings: pl.DataFrame) -> QuerySet[Transaction]:
    """Rows that name no counterparty are related by their wording."""
    named = dealings["counterparty_id"].drop_nulls().unique().to_list()
    unnamed = dealings.filter(pl.col("counterparty_id").is_null())["wording_id"].to_list()
    return rows.filter(Q(counterparty__in=named) | Q(counterparty=None, wording__in=unnamed))
