"""Classifying stored rows again, after the model, a customer's labels or the rows' enrichment have changed."""

from collections.abc import Callable, Iterator

import polars as pl
from django.db import transaction
from django.db.models import Count, QuerySet, Sum

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from transactions.enrichment.re_enrich import revise_recurrence
from transactions.learning.classify import classify, own_rows
from transactions.learning.live import live_classifier_version
from transactions.ledger.customer_batches import batch_customers
from transactions.ledger.frames import load_rows
from transactions.ledger.models import Account, Coverage, Transaction

ROWS_PER_BATCH, CUSTOMERS_PER_BATCH = 100_000, 100
COMPARED_FIELDS = ("predicted_id", "runner_up_id", "unfamiliar", "model_version_id", "auto_accepted")
CONFIDENCE_TOLERANCE = 1e-6
MAX_PASSES = 3


def reclassify(
    rows: QuerySet[Transaction],
    *,
    atomic: Atomic = transaction.atomic,
    progress: Callable[[float], object] = lambda done: None,
) -> int:
    """Update the unreviewed `rows` with the live model's predictions, and return how many changed category.

    A person's label is never overwritten, even if it is added while this runs. A row that a rule set keeps the rule's
    category. The model reads recurrence, so the customers' rows have theirs revised first.
    """
    chosen = bulk.load(
        Transaction.objects.ready().filter(pk__in=rows.values("pk")),
        *("id", "customer_id"),
        is_sample="customer__is_sample",
    )
    moved = done = 0
    for batch in customer_batches(chosen):
        # Repeat if the model or the labels changed meanwhile. Otherwise this could overwrite a newer job's predictions
        # with stale ones.
        for _ in range(MAX_PASSES):
            before = _input_state(batch)
            moved += _reclassify(batch, atomic)
            if _input_state(batch) == before:
                break
        done += len(batch)
        progress(done / len(chosen))
    return moved


def customers_with_several_statements(statements: list[int], *, unless_in: list[int]) -> list[int]:
    """The customers of `statements` that have rows from more than one, less those of the statements `unless_in`."""
    coverages = Coverage.objects.ready()
    theirs = coverages.filter(statement__in=statements).values("account__customer")
    left_out = coverages.filter(statement__in=bulk.id_list(unless_in)).values("account__customer")
    chosen = coverages.filter(account__customer__in=theirs).exclude(account__customer__in=left_out)
    counts = chosen.values("account__customer").annotate(statements=Count("statement", distinct=True))
    return sorted(counts.filter(statements__gt=1).values_list("account__customer", flat=True))


def customer_batches(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Split `rows` into bounded batches of whole customers, never mixing samples with real customers."""
    sizes = rows.group_by("is_sample", "customer_id").len("rows")
    for batch in batch_customers(sizes, about_rows=ROWS_PER_BATCH, max_customers=CUSTOMERS_PER_BATCH):
        yield rows.join(batch, on="customer_id", how="semi")


def _input_state(batch: pl.DataFrame) -> tuple[object, ...]:
    """A value that changes whenever the live model, or the batch's labels or accounts, do."""
    customers = batch["customer_id"].unique().to_list()
    labels = Transaction.objects.teaching().filter(customer__in=customers).aggregate(Count("pk"), Sum("revision"))
    accounts = set(Account.objects.filter(customer__in=customers).values_list("pk", "revision", "type"))
    return live_classifier_version(sample=batch["is_sample"][0]), labels, accounts


def _reclassify(batch: pl.DataFrame, atomic: Atomic) -> int:
    theirs = Transaction.objects.ready().filter(customer__in=batch["customer_id"].unique().to_list())
    history = revise_recurrence(load_rows(theirs, "source", "confidence", *COMPARED_FIELDS), atomic=atomic)
    stored = history.join(batch, on="id", how="semi").filter(pl.col("source") != Transaction.Source.PERSON)
    if stored.is_empty():
        return 0
    own = own_rows(history, theirs)
    predictions = classify(stored, live_classifier_version(sample=batch["is_sample"][0]), own=own, history=history)
    by_model = stored["source"] == Transaction.Source.MODEL
    predictions = predictions.with_columns(
        id=stored["id"], auto_accepted=pl.col("auto_accepted") & by_model, by_model=by_model
    )
    moves = by_model & (predictions["predicted_id"] != stored["category"])
    differs = moves | ((predictions["confidence"] - stored["confidence"]).abs() > CONFIDENCE_TOLERANCE)
    for name in COMPARED_FIELDS:
        differs |= predictions[name].ne_missing(stored[name])
    write_in_batches(predictions.filter(differs).sort("id"), _write, atomic=atomic)
    return int(moves.sum())


def _write(predictions: pl.DataFrame) -> None:
    of_model = predictions.filter("by_model").drop("by_model").with_columns(category_id="predicted_id")
    bulk.update(Transaction, of_model, where="stored.source = 'model'")
    bulk.update(Transaction, predictions.filter(~pl.col("by_model")).drop("by_model"), where="stored.source = 'rule'")
