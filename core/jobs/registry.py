"""Declaring tasks, and queueing jobs for them. Each app declares its own in its `tasks` module."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from core.audit.trail import record
from core.errors import InputError
from core.jobs.models import Job, JobQuerySet, Queue
from core.jobs.notify_workers import notify_workers

TaskFunction = Callable[..., dict[str, Any] | None]
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobEvent:
    """Something that happens in one app, and that tasks in the apps above it may follow."""

    name: str

    def send(self, *, by: User | None, queue: Queue | None = None, **arguments: Any) -> list[Job]:
        """Queue a job with `arguments` for each task that follows this event, those of lower apps first."""
        return self.send_each([arguments], by=by, queue=queue)

    def send_each(self, arguments: list[dict[str, Any]], *, by: User | None, queue: Queue | None = None) -> list[Job]:
        followers = [task for task in registered_tasks().values() if self in task.after]
        followers.sort(key=_app_position, reverse=True)
        return _store([task.new_job(each, by=by, queue=queue) for each in arguments for task in followers])


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    function: TaskFunction
    queue: Queue
    after: Sequence[JobEvent]
    every: timedelta | None

    def enqueue(
        self, *, by: User | None, queue: Queue | None = None, delay: timedelta | None = None, **arguments: Any
    ) -> Job:
        """Store a job, and notify the workers once the caller's transaction commits. They leave it for any `delay`."""
        job = self.new_job(arguments, by=by, queue=queue)
        job.due_at += delay or timedelta()
        return _store([job])[0]

    def new_job(self, arguments: dict[str, Any], *, by: User | None, queue: Queue | None) -> Job:
        return Job(name=self.name, title=self.title, arguments=arguments, queue=queue or self.queue, created_by=by)

    def jobs(self) -> JobQuerySet:
        return Job.objects.filter(name=self.name)


_tasks: dict[str, Task] = {}
_sweep_steps: list[Callable[[], object]] = []


def task(
    name: str,
    title: str,
    *,
    queue: Queue = Queue.QUICK,
    after: Sequence[JobEvent] = (),
    every: timedelta | None = None,
) -> Callable[[TaskFunction], Task]:
    """Declare `function(run, **arguments)` as a task, which must be harmless to run twice.

    Jobs store `name`, so changing it needs a migration. The task is also queued `after` each of those events, and
    once `every` interval. What it returns is the job's result, in which `message` and `url` are shown to the user.
    An `InputError` fails the job with its message.
    """

    def register(function: TaskFunction) -> Task:
        if name in _tasks:
            raise ValueError(f"Two tasks are named {name}.")
        _tasks[name] = Task(name, title, function, queue, after, every)
        return _tasks[name]

    return register


@cache
def registered_tasks() -> dict[str, Task]:
    autodiscover_modules("tasks")
    return _tasks


def each_sweep(step: Callable[[], object]) -> None:
    """Have the scheduler call `step` every few seconds, in its own process. It must return at once."""
    _sweep_steps.append(step)


def sweep_steps() -> list[Callable[[], object]]:
    registered_tasks()
    return _sweep_steps


def schedule() -> dict[str, timedelta]:
    """How often each scheduled task runs, by its name."""
    return {name: task.every for name, task in registered_tasks().items() if task.every}


def is_routine() -> Q:
    """Matches successful jobs of little interest: scheduled ones, follow-ups, and quick ones with no result page."""
    automatic = [name for name, task in registered_tasks().items() if task.every or task.after]
    return Q(status=Job.Status.DONE) & (Q(name__in=automatic) | Q(queue=Queue.QUICK, result_url=""))


@transaction.atomic
def retry(job: Job, *, by: User | None) -> None:
    if job.is_final:
        raise InputError(
            "This job's file could not be read, so it cannot be retried. Correct the file, and upload it again."
        )
    failed = Job.objects.filter(pk=job.pk, status=Job.Status.FAILED)
    reset = {"attempts": 0, "progress": 0, "message": "", "finished_at": None, "due_at": timezone.now()}
    if not failed.update(status=Job.Status.QUEUED, **reset):
        raise InputError("Only a job that has failed can be retried.")
    record("job.retry", job, by=by)
    transaction.on_commit(partial(notify_workers, job.queue))


def _store(jobs: list[Job]) -> list[Job]:
    """One message for each queue is enough, since a worker that finishes a job sends more for those that wait."""
    for job in Job.objects.bulk_create(jobs):
        logger.info("Queued job %s, %s.", job.pk, job.name)
    for queue in dict.fromkeys(job.queue for job in jobs):
        transaction.on_commit(partial(notify_workers, queue))
    return jobs


def _app_position(task: Task) -> int:
    """`INSTALLED_APPS` lists the higher layers first."""
    return [None, *apps.get_app_configs()].index(apps.get_containing_app_config(task.function.__module__))
