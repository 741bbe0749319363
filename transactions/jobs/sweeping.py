"""What keeps work moving when messages are lost and workers die."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string

from transactions.jobs.models import Job
from transactions.jobs.queueing import RING_AGAIN_AFTER, ring
from transactions.jobs.running import MOST_ATTEMPTS

KEEP_SCHEDULED_JOBS = timedelta(days=2)


def recover() -> None:
    """Free the jobs whose leases have run out, and ring again for those that nobody has claimed."""
    now = timezone.now()
    overdue = Job.objects.unfinished().filter(due_at__lte=now)
    if not overdue.exists():
        return
    abandoned = overdue.filter(status=Job.Status.RUNNING)
    abandoned.filter(attempts__gte=MOST_ATTEMPTS).update(
        status=Job.Status.FAILED,
        lease=None,
        finished_at=now,
        message=f"Its worker stopped {MOST_ATTEMPTS} times while running it. The machine may be short of memory.",
    )
    abandoned.update(status=Job.Status.QUEUED, lease=None, message="Its worker stopped, so it will start again.")
    for job in overdue.order_by("pk")[:200]:
        Job.objects.filter(pk=job.pk, status=Job.Status.QUEUED).update(due_at=now + RING_AGAIN_AFTER)
        ring(job)


def start_scheduled() -> None:
    """Queue each task in the settings' `SCHEDULE` whose turn has come."""
    now = timezone.now()
    for name, interval in settings.SCHEDULE.items():
        runs = Job.objects.filter(name=name, created_by=None)
        if not runs.filter(created_at__gt=now - interval).exists() and not runs.unfinished().exists():
            runs.filter(status=Job.Status.DONE, created_at__lt=now - KEEP_SCHEDULED_JOBS).delete()
            import_string(name).enqueue(by=None)
