"""Moving stored rows out of a category that was merged or retired, and back into one that was restored."""

from collections.abc import Callable, Iterator

import polars as pl
from django.db.models import Q, QuerySet

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from transactions.learning.reclassify import reclassify
from transactions.ledger.models import Category, Customer, Split, Transaction
from transactions.review.categorise import CUSTOMERS_PER_BATCH, recategorise
from transactions.review.models import SpotCheck

Progress = Callable[[float], None]


def move_rows_out(category: Category, *, atomic: Atomic, progress: Progress) -> None:
    """Move or reclassify the rows of a merged or retired category. `Label` rows are history, and do not change."""
    if into := category.merged_into_id:
        with atomic():
            Split.objects.filter(category=category).update(category=into)
            SpotCheck.objects.filter(accepted=category).update(accepted=into)
    for rows in _row_batches(progress):
        if into:
            _move(rows, out_of=category.code, into=into, atomic=atomic)
        _reclassify(rows, category.code, atomic=atomic)


def move_rows_back(category: Category, *, out_of: str, atomic: Atomic, progress: Progress) -> None:
    """Reverse a merge. A reviewed row moves back only if its label names the restored category."""
    codes = Category.objects.filter(Q(pk=category.pk) | Q(merged_into=category))
    for rows in _row_batches(progress):
        _move(rows.filter(label__category__in=codes), out_of=out_of, into=category.code, atomic=atomic)
        _reclassify(rows, out_of, atomic=atomic)


def _row_batches(progress: Progress) -> Iterator[QuerySet[Transaction]]:
    customers = list(Customer.objects.order_by("pk").values_list("pk", flat=True))
    for number, some in enumerate(bulk.chunks(customers, CUSTOMERS_PER_BATCH)):
        progress(number * CUSTOMERS_PER_BATCH / len(customers))
        yield Transaction.objects.filter(customer__in=some)


def _move(rows: QuerySet[Transaction], *, out_of: str, into: str, atomic: Atomic) -> None:
    def move(batch: pl.DataFrame) -> None:
        Transaction.objects.filter(pk__in=bulk.id_list(batch["id"]), category=out_of).update(category=into)

    reviewed = rows.filter(source=Transaction.Source.PERSON, category=out_of)
    write_in_batches(bulk.load(reviewed, "id"), move, atomic=atomic)


def _reclassify(rows: QuerySet[Transaction], code: str, *, atomic: Atomic) -> None:
    recategorise(rows.filter(category=code), atomic=atomic)
    reclassify(rows.filter(Q(predicted=code) | Q(runner_up=code)), atomic=atomic)
