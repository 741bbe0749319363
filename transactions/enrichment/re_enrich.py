"""Enriching stored rows again. Categories and labels are left as they are."""

from functools import partial

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, QuerySet

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from core.jobs.runner import Run
from ml.enrichment.recurrence import recurrence_of
from transactions.enrichment.enrich import enrich_rows
from transactions.enrichment.lists import current_lists
from transactions.enrichment.models import Register
from transactions.ledger.counterparties import store_counterparties
from transactions.ledger.customer_batches import batch_customers
from transactions.ledger.events import ROWS_ENRICHED
from transactions.ledger.frames import ENRICHMENT_COLUMNS, load_rows
from transactions.ledger.models import Counterparty, Customer, Transaction

ROWS_PER_BATCH = 200_000
CUSTOMERS_PER_BATCH = 5000
COMPARED_COLUMNS = ("counterparty", *ENRICHMENT_COLUMNS)


def re_enrich_customers(run: Run, customers: QuerySet[Customer]) -> int:
    """Enrich all the rows of these customers again, and return how many changed."""
    rows = Transaction.objects.filter(customer__in=customers)
    counted = rows.values("customer_id", "customer__is_sample").annotate(rows=Count("pk"))
    sizes = bulk.load(counted, "customer_id", "rows", is_sample="customer__is_sample")
    total, done, changed = int(sizes["rows"].sum()), 0, 0
    for batch in batch_customers(sizes, about_rows=ROWS_PER_BATCH, max_customers=CUSTOMERS_PER_BATCH):
        run.progress(done / total, f"Enriched {done:,} of {total:,} rows…")
        # Repeat if the lists, merges or registers changed meanwhile. Otherwise this job could overwrite a newer job's
        # results with stale ones.
        used = None
        while (current := reference_data()) != used:
            changed += re_enrich_batch(batch["customer_id"].to_list(), by=run.user, atomic=run.atomic)
            used = current
        done += int(batch["rows"].sum())
    return changed


def reference_data() -> tuple[object, ...]:
    """A value that changes whenever the lists, merges or registers do."""
    merges = Counterparty.objects.filter(merged_into__isnull=False).values_list("pk", "merged_into")
    registers = Register.objects.filter(status=Register.Status.READY).values_list("pk")
    return hash(current_lists().entries), set(merges), set(registers)


def re_enrich_batch(ids: list[int], *, by: User | None, atomic: Atomic = transaction.atomic) -> int:
    stored = load_rows(Transaction.objects.filter(customer__in=ids))
    if stored.is_empty():
        return 0
    fresh = enrich_rows(stored, list(Customer.objects.filter(pk__in=ids).prefetch_related("accounts")))
    changed = fresh.filter(pl.any_horizontal(pl.col(name) != stored[name] for name in COMPARED_COLUMNS))
    if changed.is_empty():
        return 0
    columns = changed.select("id", *ENRICHMENT_COLUMNS, counterparty_id=store_counterparties(changed["counterparty"]))
    remaining = len(columns)

    def write(batch: pl.DataFrame) -> None:
        nonlocal remaining
        bulk.update(Transaction, batch)
        remaining -= len(batch)
        # Send the event in the last batch's transaction, so that a retry either finds rows left to change or finds the
        # follow-up jobs already queued.
        if not remaining:
            ROWS_ENRICHED.send(by=by, customers=changed["customer_id"].unique().sort().to_list())

    write_in_batches(columns, write, atomic=atomic)
    return len(changed)


def revise_recurrence(history: pl.DataFrame, *, atomic: Atomic) -> pl.DataFrame:
    """Store and return the recurrence that all of the customers' rows now give, after a file has come or gone."""
    revised = history.with_columns(recurrence_of(history))
    changed = revised.select("id", "recurrence").filter(revised["recurrence"] != history["recurrence"]).sort("id")
    write_in_batches(changed, partial(bulk.update, Transaction), atomic=atomic)
    return revised
