from datetime import timedelta

from django.db.models import Max, Q
from django.utils import timezone

from core.jobs.models import Job, Queue
from core.jobs.registry import is_routine, schedule, task
from core.jobs.runner import Run

KEEP_ROUTINE, KEEP_OTHERS = timedelta(days=2), timedelta(days=90)
BATCH = 500


@task("jobs.prune", "Forgetting old jobs", queue=Queue.BULK, every=timedelta(days=1))
def prune(run: Run) -> None:
    """Delete old finished jobs. Keep failed ones, and each periodic task's last run, which says when it is due."""
    now, scheduled = timezone.now(), Job.objects.filter(name__in=schedule(), created_by=None)
    old = (is_routine() & Q(finished_at__lt=now - KEEP_ROUTINE)) | Q(finished_at__lt=now - KEEP_OTHERS)
    latest = list(scheduled.values("name").annotate(last=Max("pk")).values_list("last", flat=True))
    to_delete = Job.objects.filter(old, status=Job.Status.DONE).exclude(pk__in=latest)
    while batch := list(to_delete.values_list("pk", flat=True)[:BATCH]):
        Job.objects.filter(pk__in=batch).delete()
