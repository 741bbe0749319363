"""Listing, renaming and merging counterparties."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from core.audit.trail import record
from core.errors import ConflictError, InputError
from core.jobs.models import Job
from transactions.enrichment.lists import current_lists
from transactions.enrichment.tasks import queue_re_enrichment
from transactions.ledger.models import Counterparty
from transactions.ledger.models.transactions import TransactionQuerySet
from transactions.ledger.populations import population_rows

MIN_SHARED_PREFIX = 8
MAX_SIMILAR = 8


def with_transactions(*, sample: bool) -> QuerySet[Counterparty]:
    """The counterparties that have transactions, annotated with their number of `rows` and one row's `kind`."""
    their_rows = population_rows(sample=sample).filter(counterparty=OuterRef("pk"))
    count = their_rows.values("counterparty").annotate(count=Count("*")).values("count")
    return Counterparty.objects.filter(Exists(their_rows)).annotate(
        rows=Subquery(count), kind=Subquery(their_rows.values("kind")[:1])
    )


def similar_to(counterparty: Counterparty, *, sample: bool) -> QuerySet[Counterparty]:
    """Merge candidates: counterparties whose key looks like a shorter or longer form of this one's."""
    start = counterparty.key[: max(MIN_SHARED_PREFIX, len(counterparty.key) * 2 // 3)]
    shorter = [counterparty.key[:length] for length in range(MIN_SHARED_PREFIX, len(counterparty.key))]
    similar = with_transactions(sample=sample).filter(Q(key__startswith=start) | Q(key__in=shorter), merged_into=None)
    return similar.exclude(pk=counterparty.pk).order_by("key")[:MAX_SIMILAR]


def label_counts(rows: TransactionQuerySet) -> list[dict[str, Any]]:
    """How people have labelled these rows: each category with its counts of rows and customers, commonest first."""
    counts = rows.reviewed().values("category", "category__name")
    counted = counts.annotate(rows=Count("pk"), customers=Count("customer", distinct=True))
    return [dict(line) for line in counted.order_by("-rows", "category")]


@transaction.atomic
def rename(counterparty: Counterparty, name: str, *, by: User | None) -> None:
    listed = current_lists().entries
    counterparty.name, counterparty.renamed_at = name, timezone.now()
    counterparty.save(update_fields=["name", "renamed_at"])
    changed_lists = current_lists().entries != listed
    record("counterparty.rename", counterparty, by=by, changed_lists=changed_lists)
    if changed_lists:
        queue_re_enrichment(by=by)


@transaction.atomic
def merge(counterparty: Counterparty, *, into: Counterparty, by: User | None) -> Job:
    """Treat `counterparty` as `into` from now on, in the rows already stored too."""
    if counterparty == into:
        raise InputError("A counterparty cannot be merged into itself.")
    pair = Counterparty.objects.filter(pk__in=[counterparty.pk, into.pk]).select_for_update().order_by("pk")
    if merged := next((party for party in pair if party.merged_into_id), None):
        raise ConflictError(f"“{merged}” has already been merged into “{merged.merged_into}”.")
    listed = current_lists().entries
    Counterparty.objects.filter(Q(pk=counterparty.pk) | Q(merged_into=counterparty)).update(merged_into=into)
    record("counterparty.merge", counterparty, by=by, into=into.pk)
    return queue_re_enrichment(by=by, counterparty=counterparty.pk if current_lists().entries == listed else None)


@transaction.atomic
def separate(counterparty: Counterparty, *, by: User | None) -> Job:
    """Undo a merge."""
    into = Counterparty.objects.select_for_update().get(pk=counterparty.pk).merged_into_id
    if into is None:
        raise InputError(f"“{counterparty}” is not merged into another counterparty.")
    listed = current_lists().entries
    Counterparty.objects.filter(pk=counterparty.pk).update(merged_into=None)
    record("counterparty.separate", counterparty, by=by, was_in=into)
    return queue_re_enrichment(by=by, counterparty=into if current_lists().entries == listed else None)
