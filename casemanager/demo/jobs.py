"""The slow jobs that build the samples. `casemanager samples` runs them, so that no real job waits behind one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from casemanager.users.manage_users import SAMPLE_USER_PREFIX
from core.jobs.models import Job, JobQuerySet, Queue

# If that command has not run a job by then, it has died, and the workers take over.
RESERVED_FOR = timedelta(hours=1)
BY_SAMPLE_USERS = Q(created_by__username__startswith=SAMPLE_USER_PREFIX, created_by__is_active=False)


def sample_jobs() -> JobQuerySet:
    """Those that are unfinished. A job that a person starts on the samples is theirs, and is not among them."""
    return Job.objects.unfinished().filter(
        BY_SAMPLE_USERS | Q(created_by=None, arguments__sample=True), queue=Queue.BULK
    )


def reserve_sample_jobs() -> JobQuerySet:
    """Keep the workers from taking them."""
    sample_jobs().filter(status=Job.Status.QUEUED).update(due_at=timezone.now() + RESERVED_FOR)
    return sample_jobs()


@contextmanager
def reserving() -> Iterator[None]:
    """A transaction whose sample jobs are reserved before any worker can see them."""
    with transaction.atomic():
        yield
        reserve_sample_jobs()
