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
MAX_JOINED = 100
logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The job was cancelled, or another worker has taken it over."""


class Run:
    """One attempt at a job. A task reports progress through it, and commits inside its `atomic`.

    A task may `join` waiting jobs of its own kind, to do their work along with its own. They then share its lease and
    end with it. If anything goes wrong, they are queued again and each runs alone.
    """

    def __init__(self, job: Job, lease: uuid.UUID, lock: IO[bytes] | None) -> None:
        self.job = job
        self.user = job.created_by
        self._lease, self._lock = lease, lock
        self._reported = self._renewed = 0.0
        self._held, self._may_join = {job.pk}, job.attempts == 1

    def joinable(self, **conditions: Any) -> list[Job]:
        """The later jobs of this task, user and queue that meet `conditions` and have never been tried."""
        alike = Job.objects.filter(name=self.job.name, queue=self.job.queue, created_by=self.user, pk__gt=self.job.pk)
        untried = alike.filter(status=Job.Status.QUEUED, attempts=0, **conditions)
        return list(untried.order_by("pk")[:MAX_JOINED]) if self._may_join else []

    def join(self, jobs: list[Job]) -> list[Job]:
        """Take the lease on these `joinable` jobs, and return those that no other worker took first."""
        if not jobs:
            return []
        wanted = Job.objects.filter(pk__in=[job.pk for job in jobs])
        wanted.filter(status=Job.Status.QUEUED, attempts=0).update(**_started(self._lease))
        taken = set(wanted.filter(lease=self._lease).values_list("pk", flat=True))
        self._held = self._held | taken  # Other threads read the set, so it is never changed in place.
        return [job for job in jobs if job.pk in taken]

    def give_back(self, job: Job) -> None:
        """Queue a joined job again, as if it had never been tried."""
        self._let_go(job, status=Job.Status.QUEUED, attempts=0, due_at=timezone.now(), progress=0, message="")

    def finish(self, job: Job, result: dict[str, Any]) -> None:
        """End a joined job with a result of its own."""
        self._let_go(job, status=Job.Status.DONE, finished_at=timezone.now(), **_result_fields(result))

    def progress(self, share: float, message: str = "") -> None:
        if time.monotonic() - self._reported > 0.3:
            self.announce(share, message)

    def announce(self, share: float, message: str) -> None:
        """Like `progress`, but never skipped for coming too soon. For a long step that reports nothing itself."""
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
            with self._heartbeat(), restart_if_stuck(job, lambda: self._held):
                result = self._call()
            self._end(Job.Status.DONE, **_result_fields(result))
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

    def _call(self) -> dict[str, Any]:
        try:
            return registered_tasks()[self.job.name].function(self, **self.job.arguments) or {}
        except (Exception, PanicException):
            if not (joined := self._held - {self.job.pk}):
                raise
            logger.warning("Jobs %s and %s stopped, so each runs alone.", self.job.pk, sorted(joined), exc_info=True)
        self._held, self._may_join = {self.job.pk}, False
        still_held = Job.objects.filter(pk__in=joined, lease=self._lease)
        still_held.update(status=Job.Status.QUEUED, lease=None, due_at=timezone.now())
        self._update()
        return self._call()

    def _let_go(self, job: Job, **fields: Any) -> None:
        self._held = self._held - {job.pk}
        Job.objects.filter(pk=job.pk, lease=self._lease).update(lease=None, **fields)

    def _check_time(self) -> None:
        if is_overdue(self.job):
            raise InputError(overdue_message(self.job.queue))

    def _update(self, **fields: Any) -> None:
        ids = self._held
        held = Job.objects.filter(pk__in=ids, lease=self._lease)
        if held.update(**{"due_at": timezone.now() + LEASE} | fields) < len(ids):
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
    lease = uuid.uuid4()
    lock = leases.acquire_lock(lease)
    job = None
    try:
        free.update(**_started(lease))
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


def _started(lease: uuid.UUID) -> dict[str, Any]:
    now = timezone.now()
    times = {"due_at": now + LEASE, "started_at": now}
    return {"status": Job.Status.RUNNING, "lease": lease, "message": "", "attempts": F("attempts") + 1, **times}


def _result_fields(result: dict[str, Any]) -> dict[str, Any]:
    message, url = result.pop("message", ""), result.pop("url", "")
    return {"message": message, "result_url": url, "result": result, "progress": 1}
