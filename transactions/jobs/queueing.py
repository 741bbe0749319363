"""Declaring tasks, and queueing jobs for them. The `Job` row is the truth, and the broker only a bell."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from ml.errors import InputError
from transactions.audit.trail import record
from transactions.jobs.models import Job, Queue
from transactions.jobs.ringing import ring

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    function: Callable[..., dict[str, Any] | None]
    title: str
    queue: Queue

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"

    def enqueue(self, *, by: User | None, queue: Queue | None = None, **arguments: Any) -> Job:
        """Store a job, and ring for it once the caller's transaction commits."""
        job = Job.objects.create(
            name=self.name,
            title=self.title,
            arguments=arguments,
            queue=queue or self.queue,
            created_by=by,
        )
        logger.info("Queued job %s, %s.", job.pk, self.name)
        transaction.on_commit(partial(ring, job.queue))
        return job


def task(title: str, *, queue: Queue = Queue.QUICK) -> Callable[[Callable[..., dict[str, Any] | None]], Task]:
    """Declare `function(run, **arguments)` as a task. It must be harmless to run twice. What it returns is the job's
    result, in which `message` and `url` are shown to the user. An `InputError` fails the job with its message."""
    return lambda function: Task(function, title, queue)


def follow_up(event: str, *, by: User | None, queue: Queue | None = None, **arguments: Any) -> list[Job]:
    """Queue whatever the settings list as following `event`."""
    return [import_string(name).enqueue(by=by, queue=queue, **arguments) for name in settings.FOLLOW_UPS[event]]


@transaction.atomic
def retry(job: Job, *, by: User | None) -> None:
    failed = Job.objects.filter(pk=job.pk, status=Job.Status.FAILED)
    afresh = {"attempts": 0, "progress": 0, "message": "", "finished_at": None, "due_at": timezone.now()}
    if not failed.update(status=Job.Status.QUEUED, **afresh):
        raise InputError("Only a job that has failed can be retried.")
    record("job.retry", job, by=by)
    transaction.on_commit(partial(ring, job.queue))
