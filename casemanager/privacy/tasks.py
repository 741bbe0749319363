from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from casemanager.privacy import erase_customer
from casemanager.privacy.database_cleanup import database_bytes
from casemanager.privacy.models import Erasure, ErasureQuerySet, Retention
from casemanager.privacy.near_matches import erase_near_matches
from casemanager.privacy.orphan_files import delete_orphans
from casemanager.privacy.retention import due_for_erasure, why_not_erasable
from casemanager.privacy.tombstones import restored_customers
from core.audit.chain import seal_new_entries
from core.audit.trail import record
from core.errors import ConflictError, InputError
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from core.notifications.inbox import mark_read
from core.notifications.models import Notice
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
        run.announce(0.9, "Deleted. Rewriting the database's files, once no backup or long transaction is using them…")
        erase_customer.finish(erasures)
    if waiting := Erasure.objects.filter(job=run.job).awaiting_decision().first():
        return {"message": "It waits for an admin to decide on its near matches.", "url": waiting.get_absolute_url()}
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
def decide_near_matches(erasure: Erasure, *, erase: Collection[str], by: User | None) -> None:
    """Erase the near matches whose keys are in `erase`, keep the others, and let the erasure finish."""
    erasure.refresh_from_db(from_queryset=Erasure.objects.select_for_update())
    if not erasure.awaits_decision:
        raise ConflictError("This erasure has no near matches to decide on. Somebody may have done so already.")
    if unknown := set(erase).difference(erasure.near_matches):
        raise InputError(f"{min(unknown)} is not one of this erasure's near matches.")
    kept = [key for key in erasure.near_matches if key not in erase]
    record("erasure.decide", erasure, by=by, erased=sorted(set(erase)), kept=kept)
    erasure.near_matches = []
    erasure.save(update_fields=["near_matches"])
    mark_read(Notice.objects.filter(url=erasure.get_absolute_url()))
    if erase:
        erase_near_matches(erasure, erase)
    if not erase and erasure.job and erasure.job.status == Job.Status.DONE:
        erase_customer.mark_finished(erasure)
    else:
        erasure.job = queue_erasures(Erasure.objects.filter(pk=erasure.pk), by=by)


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
        overdue = Erasure.objects.with_work_left().filter(started_at__lt=timezone.now() - RESUME_AFTER)
        stopped = overdue.exclude(job__in=Job.objects.unfinished())
        if stopped.exists():
            queue_erasures(stopped, by=None)
        erase_restored_customers()
        if Retention.in_force().is_automatic:
            erase_due_customers(by=None)
