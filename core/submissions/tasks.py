from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from core.jobs.models import Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from core.submissions.models import Submission


@task("submissions.prune", "Forgetting forms that were sent", queue=Queue.BULK, every=timedelta(days=1))
def prune(run: Run) -> None:
    """A page's forms stop working when its login ends, so nothing older than a login can be sent again."""
    Submission.objects.filter(created_at__lt=timezone.now() - settings.LONGEST_LOGIN).delete()
