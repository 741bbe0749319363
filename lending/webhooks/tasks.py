from datetime import timedelta

from django.utils import timezone

from core.jobs.models import Queue
from core.jobs.registry import each_sweep, task
from core.jobs.runner import Run
from lending.webhooks.models import Delivery
from lending.webhooks.sending import start_senders

KEEP_LOG = timedelta(days=90)
BATCH = 500

# Not a job, since a worker that waited for a dead receiver would hold up everybody's imports.
each_sweep(start_senders)


@task("webhooks.prune", "Forgetting old webhook messages", queue=Queue.BULK, every=timedelta(days=1))
def prune(run: Run) -> None:
    old = Delivery.objects.filter(created_at__lt=timezone.now() - KEEP_LOG)
    while batch := list(old.values_list("pk", flat=True)[:BATCH]):
        Delivery.objects.filter(pk__in=batch).delete()
