from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone
from knox.models import AuthToken

from casemanager.users.access_records import apply_newer_records
from core.jobs.models import Queue
from core.jobs.registry import task
from core.jobs.runner import Run


@task("users.clear_expired", "Clearing expired logins and tokens", queue=Queue.BULK, every=timedelta(days=1))
def clear_expired(run: Run) -> None:
    Session.objects.filter(expire_date__lt=timezone.now()).delete()
    AuthToken.objects.filter(expiry__lt=timezone.now()).delete()


@task("users.keep_access", "Checking that no access has come back", every=timedelta(hours=1))
def keep_access(run: Run) -> None:
    """This finishes a restore that was interrupted, and follows one that was made with the database's own tools."""
    apply_newer_records()
