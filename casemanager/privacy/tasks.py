from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from casemanager.privacy import erasing
from casemanager.privacy.models import Erasure, ErasureQuerySet, Retention
from casemanager.privacy.retention import due_for_erasure, why_not_erasable
from casemanager.privacy.strays import delete_strays
from casemanager.privacy.tombstones import returned_customers
from transactions.audit.chain import seal_new_entries
from transactions.jobs.models import Job, Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.ledger.models import Customer

# Removing the samples does its first steps in the request, before there is a job.
TAKEN_UP_AFTER = timedelta(minutes=15)


@task("Sealing the audit trail")
def seal_audit_trail(run: Run) -> dict[str, Any]:
    return {"message": f"The head is {seal_new_entries()}."}


@task("Deleting files that were never committed", queue=Queue.BULK)
def delete_stray_files(run: Run) -> None:
    delete_strays(atomic=run.atomic)


@task("Erasing", queue=Queue.BULK)
def erase_customers(run: Run) -> dict[str, Any]:
    erasures = list(Erasure.objects.unfinished().filter(job=run.job).order_by("pk"))
    if erasures:
        erasing.finish(erasures, atomic=run.atomic, progress=run.progress)
    count = Erasure.objects.filter(job=run.job).count()
    return {"message": f"Erased {count:,} customer{pluralize(count)}.", "url": reverse("privacy:retention")}


@transaction.atomic
def queue_erasures(erasures: ErasureQuerySet, *, by: User | None) -> Job:
    """Give them to one new job. A job that had any of them loses its lease, and hands over its others too."""
    earlier = Job.objects.filter(pk__in=erasures.unfinished().values("job"))
    taken = [
        *erasures.values_list("pk", flat=True),
        *Erasure.objects.filter(job__in=earlier).values_list("pk", flat=True),
    ]
    earlier.delete()
    job = erase_customers.enqueue(by=by)
    Erasure.objects.unfinished().filter(pk__in=taken).update(job=job)
    return job


@transaction.atomic
def start_erasure(customer: Customer, *, by: User | None) -> Erasure:
    erasure = erasing.begin(customer, by=by)
    if erasure.job is None or erasure.job.is_finished:
        erasure.job = queue_erasures(Erasure.objects.filter(pk=erasure.pk), by=by)
    return erasure


@transaction.atomic
def erase_those_due(*, by: User | None) -> Job | None:
    due = due_for_erasure(Retention.in_force())
    begun = [erasing.begin(customer, by=by, reason=Erasure.Reason.RETENTION).pk for customer in due]
    return queue_erasures(Erasure.objects.filter(pk__in=begun), by=by) if begun else None


@transaction.atomic
def erase_again() -> Job | None:
    """Those who were erased, and whom a restore has brought back."""
    begun = [erasing.begin(one, by=None).pk for one in returned_customers() if not why_not_erasable(one)]
    return queue_erasures(Erasure.objects.filter(pk__in=begun), by=None) if begun else None


@task("Applying the retention periods")
def apply_retention(run: Run) -> None:
    """It also takes up any erasure that has stopped, or that a restore has undone."""
    with run.atomic():
        overdue = Erasure.objects.unfinished().filter(started_at__lt=timezone.now() - TAKEN_UP_AFTER)
        stopped = overdue.exclude(job__in=Job.objects.unfinished())
        if stopped.exists():
            queue_erasures(stopped, by=None)
        erase_again()
        if Retention.in_force().is_automatic:
            erase_those_due(by=None)
