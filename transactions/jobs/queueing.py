"""Declaring tasks, and queueing jobs for them. The `Job` row is the truth, and the broker only a bell."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from ml.errors import InputError
from transactions.audit.trail import record
from transactions.jobs.celery import app
from transactions.jobs.models import Job, Queue

RING_AGAIN_AFTER = timedelta(seconds=20)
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
            due_at=timezone.now() + RING_AGAIN_AFTER,
        )
        transaction.on_commit(partial(ring, job))
        return job


def task(title: str, *, queue: Queue = Queue.QUICK) -> Callable[[Callable[..., dict[str, Any] | None]], Task]:
    """Declare `function(run, **arguments)` as a task. It must be harmless to run twice. What it returns is the job's
    result, in which `message` and `url` are shown to the user. An `InputError` fails the job with its message."""
    return lambda function: Task(function, title, queue)


def follow_up(event: str, *, by: User | None, queue: Queue | None = None, **arguments: Any) -> list[Job]:
    """Queue whatever the settings list as following `event`."""
    return [import_string(name).enqueue(by=by, queue=queue, **arguments) for name in settings.FOLLOW_UPS[event]]


def ring(job: Job) -> None:
    try:
        app.send_task("transactions.jobs.tasks.run_job", args=[job.pk], queue=str(job.queue), ignore_result=True)
    except Exception as error:  # Each transport has errors of its own, and none may undo work that is committed.
        logger.info("The broker did not take job %s (%s). The sweeper will ring again.", job.pk, type(error).__name__)


@transaction.atomic
def retry(job: Job, *, by: User | None) -> None:
    failed = Job.objects.filter(pk=job.pk, status=Job.Status.FAILED)
    if not failed.update(status=Job.Status.QUEUED, attempts=0, progress=0, message="", finished_at=None):
        raise InputError("Only a job that has failed can be retried.")
    record("job.retry", job, by=by)
    transaction.on_commit(partial(ring, job))
