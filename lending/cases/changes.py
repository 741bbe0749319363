"""Marking cases as changed, so that a program that asks what has "changed since" misses nothing.

A time that is written inside a transaction is earlier than its commit, and a program that asked in between would never
be told. So a change is flagged too, and counts as new until it has been given a time after its commit.
"""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.db import bulk
from lending.cases.events import cases_updated
from lending.cases.models import Case, ErasedCase
from transactions.ledger.models import Customer


def mark_changed(cases: QuerySet[Case], **values: object) -> datetime:
    """Call it inside the change's own transaction. It stores `values` too."""
    now = timezone.now()
    if cases.update(changed_at=now, has_unstamped_change=True, **values):
        transaction.on_commit(_stamp_committed_changes, robust=True)
    return now


@transaction.atomic(savepoint=False)
def update_cases(ids: Collection[int], action: str, **values: object) -> None:
    """Store, mark and announce a change that has no line of its own in a timeline or the audit trail."""
    if ids:
        cases = Case.objects.filter(pk__in=bulk.id_list(list(ids)))
        mark_changed(cases, **values)
        cases_updated.send(Case, cases=cases, action=action)


@transaction.atomic(savepoint=False)
def erase_cases(customer: Customer) -> None:
    """Delete the customer's cases. Only their ids are kept, for programs that hold copies."""
    if not customer.is_sample:
        ids = customer.cases.values_list("pk", flat=True)
        ErasedCase.objects.bulk_create((ErasedCase(case_id=pk) for pk in ids), ignore_conflicts=True)
    cases_updated.send(Case, cases=customer.cases.all(), action="erase")
    customer.cases.all().delete()


def _stamp_committed_changes() -> None:
    """A case that another transaction holds keeps its flag until the next time."""
    flagged = Case.objects.filter(has_unstamped_change=True)
    if flagged.exists():
        with transaction.atomic():
            ids = list(flagged.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
            flagged.filter(pk__in=bulk.id_list(ids)).update(changed_at=timezone.now(), has_unstamped_change=False)
