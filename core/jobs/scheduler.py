"""The scheduler: ends overdue jobs, requeues those whose worker died, resends messages and queues periodic tasks.

It runs outside the workers, so a long job cannot delay it, or the steps that apps add with `each_sweep`.
"""

import logging
import threading

from django.db import connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from core.jobs import leases
from core.jobs.models import Job, Queue
from core.jobs.notify_workers import resend_notifications
from core.jobs.registry import registered_tasks, schedule, sweep_steps
from core.jobs.runner import MAX_ATTEMPTS
from core.jobs.time_limits import fail_overdue_jobs

SWEEP_EVERY_S = 2
NO_BROKER = "The message broker cannot be reached. This will start by itself when it is back."
logger = logging.getLogger(__name__)


def sweep_until(stopping: threading.Event) -> None:
    failing = False
    while not stopping.is_set():
        try:
            sweep()
            failing = False
        except Exception:
            if not failing:
                logger.exception("The sweep failed. It is tried again every %s seconds.", SWEEP_EVERY_S)
            failing = True
            connection.close()
        stopping.wait(SWEEP_EVERY_S)


def sweep() -> None:
    fail_overdue_jobs()
    requeue_lost_jobs()
    for queue in Queue.values:
        waiting = Job.objects.waiting().filter(queue=queue)
        if resend_notifications(queue):
            if (flagged := waiting.filter(message=NO_BROKER)).exists():
                flagged.update(message="")
        elif (unflagged := waiting.exclude(message=NO_BROKER)).exists():
            logger.warning("The broker cannot be reached, and jobs are waiting in the %s queue.", queue)
            unflagged.update(message=NO_BROKER)
    enqueue_scheduled()
    for step in sweep_steps():
        step()


def requeue_lost_jobs(*, stopped_on_purpose: bool = False) -> None:
    """Requeue jobs whose worker has died. With `stopped_on_purpose`, the interrupted attempt is not counted."""
    now, running = timezone.now(), Job.objects.filter(status=Job.Status.RUNNING)
    dead = [lease for lease in running.values_list("lease", flat=True) if lease and leases.is_abandoned(lease)]
    lost = running.filter(Q(lease__in=dead) | Q(due_at__lte=now))
    if not lost.exists():
        return
    with transaction.atomic():
        held = dict(lost.select_for_update(skip_locked=True).values_list("pk", "lease"))
        jobs = running.filter(pk__in=held)
        if stopped_on_purpose:
            jobs.filter(lease__in=dead).update(attempts=F("attempts") - 1)
        jobs.filter(attempts__gte=MAX_ATTEMPTS).update(
            status=Job.Status.FAILED,
            lease=None,
            finished_at=now,
            message=f"Its worker stopped {MAX_ATTEMPTS} times while running it. The machine may be short of memory.",
        )
        jobs.update(status=Job.Status.QUEUED, lease=None, due_at=now, message="Its worker stopped, so it runs again.")
    for lease in filter(None, held.values()):
        leases.delete_lock(lease)


def enqueue_scheduled() -> None:
    """Queue each periodic task that is due."""
    now = timezone.now()
    for name, interval in schedule().items():
        # A job with arguments follows an event, and does only part of the task's work.
        runs = Job.objects.filter(name=name, created_by=None, arguments={})
        if not runs.filter(created_at__gt=now - interval).exists() and not runs.unfinished().exists():
            registered_tasks()[name].enqueue(by=None)
