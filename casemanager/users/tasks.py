from django.contrib.sessions.models import Session
from django.utils import timezone
from knox.models import AuthToken

from transactions.jobs.models import Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run


@task("Clearing expired logins and tokens", queue=Queue.BULK)
def clear_expired(run: Run) -> None:
    Session.objects.filter(expire_date__lt=timezone.now()).delete()
    AuthToken.objects.filter(expiry__lt=timezone.now()).delete()
