from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from casemanager.privacy import erase_customer
from casemanager.privacy.database_cleanup import database_bytes
from casemanager.privacy.models import Erasure, ErasureQuerySet, Retention
from casemanager.privacy.orphan_files import delete_orphans
from casemanager.privacy.retention import due_for_erasure, why_not_erasable
from casemanager.privacy.tombstones import restored_customers
from core.audit.chain import seal_new_entries
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.ledger.models import Customer

# Removing the samples does its first steps in the request, before there is a job.
RESUME_AFTER = timedelta(minutes=15)
MAX_DAYTIME_COMPACT_BYTES = 512 * 2**20
QUIET_HOUR = 3
TONIGHT = f"Deleted. The database's files are rewritten at {QUIET_HOUR} a.m., because that holds up the site."


@task("privacy.seal_audit_trail", "Sealing the audit trail", every=timedelta(minutes=10))
def seal_audit_trail(run: Run) -> dict[str, Any]:
    return {"message": f"The head is {seal_new_entries()}."}


@task(
    "privacy.delete_orphan_files",
    "Deleting files that were never committed",
    queue=Queue.BULK,
    every=timedelta(hours=1),
)
def delete_orphan_files(run: Run) -> None:
    delete_orphans(atomic=run.atomic)


@task("privacy.erase_customers", "Erasing", queue=Queue.BULK)
def erase_customers(run: Run, at_once: bool = False) -> dict[str, Any]:
    """Run this job's erasures. Unless `at_once`, compacting a large database is put off until the night."""
    erasures = list(Erasure.objects.unfinished().filter(job=run.job).order_by("pk"))
    if erasures:
        erase_customer.clear(erasures, atomic=run.atomic, progress=run.progress)
        if not at_once and database_bytes() > MAX_DAYTIME_COMPACT_BYTES:
            with run.atomic():
                Erasure.objects.filter(job=run.job).update(job=_tonights_job())
            return {"message": TONIGHT, "url": reverse("privacy:retention")}
        run.progress(0.9, "Rewriting the database's files…")
        erase_customer.finish(erasures)
    return {"message": "The erasure is finished.", "url": reverse("privacy:retention")}


def _tonights_job() -> Job:
    """Get or create the overnight job that finishes all of today's erasures."""
    now = timezone.localtime()
    waiting = erase_customers.jobs().filter(status=Job.Status.QUEUED, attempts=0, due_at__gt=now)
    if job := waiting.select_for_update().first():
        return job
    job = erase_customers.enqueue(by=None, at_once=True)
    night = (now + timedelta(hours=24 - QUIET_HOUR)).replace(hour=QUIET_HOUR, minute=0, second=0)
    Job.objects.filter(pk=job.pk).update(due_at=night, message=TONIGHT)
    return job


@transaction.atomic
def queue_erasures(erasures: ErasureQuerySet, *, by: User | None, at_once: bool = False) -> Job:
    """Queue one job for `erasures`. Any earlier job for them is deleted, and its other erasures move over too."""
    earlier = Job.objects.filter(pk__in=erasures.unfinished().values("job"))
    taken = [
        *erasures.values_list("pk", flat=True),
        *Erasure.objects.filter(job__in=earlier).values_list("pk", flat=True),
    ]
    earlier.delete()
    job = erase_customers.enqueue(by=by, at_once=at_once)
    Erasure.objects.unfinished().filter(pk__in=taken).update(job=job)
    return job


@transaction.atomic
def start_erasure(customer: Customer, *, by: User | None) -> Erasure:
    erasure = erase_customer.begin(customer, by=by)
    if erasure.job is None or erasure.job.is_finished:
        erasure.job = queue_erasures(Erasure.objects.filter(pk=erasure.pk), by=by)
    return erasure


@transaction.atomic
def erase_due_customers(*, by: User | None) -> Job | None:
    due = due_for_erasure(Retention.in_force())
    begun = [erase_customer.begin(customer, by=by, reason=Erasure.Reason.RETENTION).pk for customer in due]
    return queue_erasures(Erasure.objects.filter(pk__in=begun), by=by) if begun else None


@transaction.atomic
def erase_restored_customers(*, at_once: bool = False) -> Job | None:
    """Queue the erasure of customers who were erased before, and whom a restore has brought back."""
    begun = [erase_customer.begin(one, by=None).pk for one in restored_customers() if not why_not_erasable(one)]
    return queue_erasures(Erasure.objects.filter(pk__in=begun), by=None, at_once=at_once) if begun else None


@task("privacy.apply_retention", "Applying the retention periods", every=timedelta(hours=1))
def apply_retention(run: Run) -> None:
    """Resume stalled erasures, repeat any that a restore undid, and erase due customers if that is automatic."""
    with run.atomic():
        overdue = Erasure.objects.unfinished().filter(started_at__lt=timezone.now() - RESUME_AFTER)
        stopped = overdue.exclude(job__in=Job.objects.unfinished())
        if stopped.exists():
            queue_erasures(stopped, by=None)
        erase_restored_customers()
        if Retention.in_force().is_automatic:
            erase_due_customers(by=None)
