"""Stopping a job that is past its time limit, or that is no longer wanted.

Such a job loses its lease, and stops when it next reports progress or writes. Code that does neither, such as a parser,
cannot be interrupted, so a worker that is still busy with it restarts. Any job may safely be killed at any point.
"""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Count
from django.utils import timezone

from core.jobs.models import Job

WATCH_EVERY_S = 1
GRACE_S = 2
# Set in a worker's own process, which has nothing to lose by a restart.
may_restart = threading.Event()
logger = logging.getLogger(__name__)


def is_overdue(job: Job) -> bool:
    return job.started_at is not None and timezone.now() > job.started_at + job.time_limit


def fail_overdue_jobs() -> None:
    now = timezone.now()
    for queue, minutes in settings.JOB_MINUTES.items():
        overdue = Job.objects.filter(status=Job.Status.RUNNING, queue=queue)
        if (overdue := overdue.filter(started_at__lt=now - timedelta(minutes=minutes))).exists():
            # Nobody knows which of several joined jobs is at fault, so each is tried again alone.
            shared = overdue.values("lease").annotate(jobs=Count("pk")).filter(jobs__gt=1).values("lease")
            overdue.filter(lease__in=shared).update(status=Job.Status.QUEUED, lease=None, due_at=now)
            overdue.update(status=Job.Status.FAILED, lease=None, finished_at=now, message=overdue_message(queue))


def overdue_message(queue: str) -> str:
    return f"It was stopped at the limit of {settings.JOB_MINUTES[queue]:,g} minutes for a {queue} job."


@contextmanager
def restart_if_stuck(job: Job, held: Callable[[], set[int]]) -> Iterator[None]:
    """`held` gives the ids of `job` and of the jobs that it has joined."""
    finished = threading.Event()

    def must_stop() -> bool:
        return is_overdue(job) or _is_any_unwanted(held())

    def watch() -> None:
        while not finished.wait(WATCH_EVERY_S):
            if must_stop() and not finished.wait(GRACE_S) and must_stop():
                logger.warning("Job %s must stop, and has not. Its worker is restarting.", job.pk)
                os.execv(sys.executable, sys.orig_argv)  # noqa: S606
        connection.close()

    if may_restart.is_set():
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _is_any_unwanted(ids: set[int]) -> bool:
    try:
        return Job.objects.unfinished().filter(pk__in=ids).count() < len(ids)
    except (DatabaseError, InterfaceError):
        connection.close()
        return False
