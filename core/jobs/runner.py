"""Running a job under a lease, so that it has one writer however often its message is delivered."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta
from typing import IO, Any

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import Case, F, QuerySet, When
from django.utils import timezone
from polars.exceptions import PanicException

from core.errors import FinalError, InputError
from core.jobs import leases
from core.jobs.context import current_job
from core.jobs.leases import LEASE
from core.jobs.models import Job
from core.jobs.registry import registered_tasks
from core.jobs.time_limits import is_overdue, overdue_message, restart_if_stuck
from core.storage_errors import STORAGE_ERRORS, describe_storage_error

MAX_ATTEMPTS = 5
logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The job was cancelled, or another worker has taken it over."""


class Run:
    """One attempt at a job. A task reports progress through it, and commits inside its `atomic`."""

    def __init__(self, job: Job, lease: uuid.UUID, lock: IO[bytes] | None) -> None:
        self.job = job
        self.user = job.created_by
        self._lease, self._lock = lease, lock
        self._reported = self._renewed = 0.0

    def progress(self, share: float, message: str = "") -> None:
        if time.monotonic() - self._reported > 0.3:
            self._reported = time.monotonic()
            self._check_time()
            self._update(progress=share, message=message)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """A database transaction that can commit only while this run holds the lease."""
        self._check_time()
        with transaction.atomic():
            self._update()
            yield
            self._update()  # The heartbeat could not renew the lease while this transaction held the row.

    def execute(self) -> None:
        outer = current_job.set(self.job.pk)
        try:
            with self._lock or nullcontext():
                self._attempt()
                leases.delete_lock(self._lease)
        finally:
            current_job.reset(outer)

    def _attempt(self) -> None:
        job = self.job
        logger.info("Attempt %s at %s began.", job.attempts, job.name)
        try:
            with self._heartbeat(), restart_if_stuck(job):
                result = registered_tasks()[job.name].function(self, **job.arguments) or {}
            message, url = result.pop("message", ""), result.pop("url", "")
            self._end(Job.Status.DONE, message, progress=1, result=result, result_url=url)
        except LeaseLostError:
            logger.info("Job %s was cancelled, or taken over by another worker.", job.pk)
        except InputError as error:
            # It may quote a file, and PostgreSQL refuses a NUL.
            self._end(Job.Status.FAILED, str(error).replace("\0", ""), is_final=isinstance(error, FinalError))
        except STORAGE_ERRORS as error:
            logger.exception("Job %s could not reach its storage.", job.pk)
            if not connection.in_atomic_block:
                connection.close()
            status = Job.Status.QUEUED if job.attempts < MAX_ATTEMPTS else Job.Status.FAILED
            self._end(status, describe_storage_error(error), due_at=timezone.now() + timedelta(seconds=3**job.attempts))
        except (Exception, PanicException) as error:  # A panic in polars is no `Exception`, and would end the worker.
            logger.exception("Job %s failed.", job.pk)
            self._end(Job.Status.FAILED, f"An unexpected {type(error).__name__} stopped it. The log has the details.")

    def _check_time(self) -> None:
        if is_overdue(self.job):
            raise InputError(overdue_message(self.job.queue))

    def _update(self, **fields: Any) -> None:
        held = Job.objects.filter(pk=self.job.pk, lease=self._lease)
        if not held.update(**{"due_at": timezone.now() + LEASE} | fields):
            raise LeaseLostError
        self._renewed = time.monotonic()

    def _end(self, status: Job.Status, message: str, **fields: Any) -> None:
        finished_at = None if status == Job.Status.QUEUED else timezone.now()
        with suppress(LeaseLostError):
            self._update(status=status, message=message, lease=None, finished_at=finished_at, **fields)
            logger.info("Job %s is %s.", self.job.pk, status)

    @contextmanager
    def _heartbeat(self) -> Iterator[None]:
        finished = threading.Event()

        def beat() -> None:
            interval = LEASE.total_seconds() / 4
            while not finished.wait(interval):
                # Skip a renewal that is not needed: on SQLite it would look like a competing writer, and
                # `write_in_batches` would slow down.
                if time.monotonic() - self._renewed < interval / 2:
                    continue
                with suppress(LeaseLostError, DatabaseError, InterfaceError):
                    self._update()
                connection.close()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


def claim(job_id: int, *, take_over: bool = False) -> Run | None:
    """Take the lease on a queued job, or return None if another worker has it.

    With `take_over`, a running or failed job is taken too. Its previous worker, if still alive, can no longer commit.
    """
    jobs = Job.objects.filter(pk=job_id)
    free = jobs.exclude(status=Job.Status.DONE) if take_over else jobs.filter(status=Job.Status.QUEUED)
    lease, now = uuid.uuid4(), timezone.now()
    lock = leases.acquire_lock(lease)
    running = {"status": Job.Status.RUNNING, "lease": lease, "due_at": now + LEASE, "started_at": now, "message": ""}
    job = None
    try:
        free.update(**running, attempts=F("attempts") + 1)
        job = jobs.filter(lease=lease).select_related("created_by").first()
    finally:
        if lock and not job:
            leases.delete_lock(lease)
            lock.close()
    return Run(job, lease, lock) if job else None


def claim_next(queue: str, *, last_user: int | None = None) -> Run | None:
    """Claim the oldest waiting job. Those of the user who was served last come after everybody else's."""
    had_turn = Case(When(created_by=last_user or 0, then=1), default=0)
    while job := Job.objects.waiting().filter(queue=queue).order_by(had_turn, "pk").only("pk").first():
        if run := claim(job.pk):
            return run
    return None


def run_in_process(jobs: QuerySet[Job], *, take_over: bool = False) -> None:
    """Run the unclaimed `jobs` in this process, including matching ones that they queue.

    Commands use this so that they work when no worker is running.
    """
    last = 0
    while job := jobs.exclude(status=Job.Status.DONE).filter(pk__gt=last).order_by("pk").first():
        last = job.pk
        if run := claim(job.pk, take_over=take_over):
            run.execute()
