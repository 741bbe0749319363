"""Running a job under a lease, so that it has one writer however often its message is delivered."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from ml.errors import InputError
from transactions.jobs.models import Job

LEASE = timedelta(seconds=40)
MOST_ATTEMPTS = 5
logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """Another worker has taken this job over."""


class Run:
    """One attempt at a job. A task reports progress through it, and commits inside its `atomic`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.user = job.created_by
        self._reported = 0.0

    def progress(self, share: float, message: str = "") -> None:
        if time.monotonic() - self._reported > 0.3:
            self._reported = time.monotonic()
            self._update(progress=share, message=message)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """A database transaction that can commit only while this run holds the lease."""
        with transaction.atomic():
            self._update()
            yield

    def _update(self, **fields: Any) -> None:
        held = Job.objects.filter(pk=self.job.pk, lease=self.job.lease)
        if not held.update(**{"due_at": timezone.now() + LEASE} | fields):
            raise LeaseLostError

    def _end(self, status: Job.Status, message: str, **fields: Any) -> None:
        finished_at = None if status == Job.Status.QUEUED else timezone.now()
        with suppress(LeaseLostError):
            self._update(status=status, message=message, lease=None, finished_at=finished_at, **fields)

    @contextmanager
    def _heartbeat(self) -> Iterator[None]:
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(LEASE.total_seconds() / 4):
                with suppress(LeaseLostError, DatabaseError, InterfaceError):
                    self._update()
                connection.close()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def execute(self) -> None:
        job = self.job
        try:
            with self._heartbeat():
                result = import_string(job.name).function(self, **job.arguments) or {}
        except LeaseLostError:
            logger.info("Job %s was taken over by another worker.", job.pk)
        except InputError as error:
            self._end(Job.Status.FAILED, str(error))
        except (OperationalError, InterfaceError, OSError) as error:
            logger.exception("Job %s could not reach its storage.", job.pk)
            connection.close_if_unusable_or_obsolete()
            cause = error.strerror if isinstance(error, OSError) else str(error).partition("\n")[0]
            status = Job.Status.QUEUED if job.attempts < MOST_ATTEMPTS else Job.Status.FAILED
            wait = timedelta(seconds=2**job.attempts)
            self._end(status, f"The database or file store failed: {cause}.", due_at=timezone.now() + wait)
        except Exception as error:
            logger.exception("Job %s failed.", job.pk)
            self._end(Job.Status.FAILED, f"An unexpected {type(error).__name__} stopped it. The log has the details.")
        else:
            message, url = result.pop("message", ""), result.pop("url", "")
            self._end(Job.Status.DONE, message, progress=1, result=result, result_url=url)


def claim(job_id: int, *, take_over: bool = False) -> Run | None:
    """Take a queued job, if nobody else has. `take_over` also takes a running or failed one, whose worker, if it is
    still alive, can then commit nothing more."""
    jobs = Job.objects.filter(pk=job_id)
    free = jobs.exclude(status=Job.Status.DONE) if take_over else jobs.filter(status=Job.Status.QUEUED)
    lease, now = uuid.uuid4(), timezone.now()
    free.update(status=Job.Status.RUNNING, lease=lease, due_at=now + LEASE, started_at=now, attempts=F("attempts") + 1)
    job = jobs.filter(lease=lease).select_related("created_by").first()
    return Run(job) if job else None


def run_here(jobs: QuerySet[Job], *, take_over: bool = False) -> None:
    """Run in this process those of `jobs` that nobody has claimed, including any that they queue. It is for commands
    that must work without a running site."""
    last = 0
    while job := jobs.exclude(status=Job.Status.DONE).filter(pk__gt=last).order_by("pk").first():
        last = job.pk
        if run := claim(job.pk, take_over=take_over):
            run.execute()
