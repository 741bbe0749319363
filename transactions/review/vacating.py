"""Moving stored rows out of a category that was merged or retired."""

from collections.abc import Callable

import polars as pl
from django.db.models import Q

from transactions.learning.reclassifying import reclassify
from transactions.ledger import bulk
from transactions.ledger.models import Category, Customer, Split, Transaction
from transactions.ledger.pacing import Atomic, write_in_batches
from transactions.review.automation import CUSTOMERS_AT_ONCE, recategorise
from transactions.review.models import SpotCheck


def vacate(category: Category, *, atomic: Atomic, progress: Callable[[float], None]) -> None:
    """Labels are left as they were given: they are the history."""
    if into := category.merged_into_id:
        with atomic():
            Split.objects.filter(category=category).update(category=into)
            SpotCheck.objects.filter(accepted=category).update(accepted=into)
    customers = list(Customer.objects.order_by("pk").values_list("pk", flat=True))
    for number, some in enumerate(bulk.chunks(customers, CUSTOMERS_AT_ONCE)):
        rows = Transaction.objects.filter(customer__in=some)
        if into:
            write_in_batches(
                bulk.load(rows.reviewed().filter(category=category), "id"), _mover(category), atomic=atomic
            )
        recategorise(rows.filter(category=category), atomic=atomic)
        reclassify(rows.filter(Q(predicted=category) | Q(runner_up=category)), atomic=atomic)
        progress(number * CUSTOMERS_AT_ONCE / len(customers))


def _mover(category: Category) -> Callable[[pl.DataFrame], None]:
    def move(rows: pl.DataFrame) -> None:
        for ids in bulk.chunks(rows["id"].to_list()):
            Transaction.objects.filter(pk__in=ids, category=category).update(category=category.merged_into_id)

    return move
