"""Importing a file in this process, start to finish, for commands and samples."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import IO, Any, NamedTuple

from django.db import connection, connections

from core.errors import InputError
from core.jobs.models import Job, JobQuerySet
from core.jobs.runner import run_in_process
from core.jobs.scheduler import requeue_lost_jobs
from transactions.formats.reading import NoStatementFound
from transactions.imports import uploads
from transactions.imports.conflicts import Keep
from transactions.imports.models import KeptFile, Pack
from transactions.imports.questions import check_answered
from transactions.imports.removal import delete_statement
from transactions.imports.tasks import jobs_of
from transactions.ledger.models import Statement


class IngestResult(NamedTuple):
    statement: Statement
    added: int
    already_there: int


class StartedIngest(NamedTuple):
    statement: Statement
    is_new: bool
    pack: Pack | None

    @property
    def can_wait(self) -> bool:
        """Whether it is a small file that later ones may be imported together with."""
        is_quick = self.statement.status == Statement.Status.IMPORTING and not self.statement.options.get("is_slow")
        return self.is_new and is_quick


def ingest(file: IO[bytes], filename: str, **details: Any) -> IngestResult:
    return finish_ingest(start_ingest(file, filename, **details))


def start_ingest(file: IO[bytes], filename: str, *, keep: Keep | None = None, **details: Any) -> StartedIngest:
    """`details` are those of `uploads.receive`. Unless `confirmed` is False, a file in doubt is taken as read."""
    details = {"by": None, "confirmed": True} | details
    statement, is_new = uploads.receive(file, filename, unattended=True, default_account=True, keep=keep, **details)
    if statement.status == Statement.Status.HELD and keep:
        uploads.release(statement, by=details["by"], keep=keep, answers_all=True)
    return StartedIngest(statement, is_new, details.get("pack"))


def finish_ingest(started: StartedIngest) -> IngestResult:
    """Run the import and the jobs that follow it. An import of the same file that was interrupted is taken over."""
    statement, is_new, pack = started
    was_ready = not is_new and Statement.objects.ready().filter(pk=statement.pk).exists()
    jobs = jobs_of(statement.pk)
    with _second_worker(jobs) if is_new else nullcontext():
        run_in_process(jobs, take_over=not is_new)
        while jobs.unfinished().exists():  # Other workers have taken some.
            time.sleep(0.1)
            requeue_lost_jobs()
            run_in_process(jobs)
    ended = Statement.objects.filter(pk=statement.pk).first()
    if ended is None and pack:
        for kept in pack.kept_files.filter(filename=statement.filename)[:1]:
            raise (NoStatementFound if kept.kind == KeptFile.Kind.DOCUMENT else InputError)(kept.reason)
    if ended is None or ended.status == Statement.Status.IMPORTING:
        raise InputError(
            jobs.filter(status=Job.Status.FAILED).values_list("message", flat=True).last() or "It was undone."
        )
    if ended.status == Statement.Status.WAITING and is_new:
        try:
            check_answered(ended, uploads.preview(ended))
        finally:
            delete_statement(ended)
        raise InputError(" ".join(ended.warnings))
    if ended.status == Statement.Status.WAITING:
        raise InputError(f"{' '.join(ended.warnings)} It waits on the site, at {ended.get_absolute_url()}.")
    if ended.status == Statement.Status.HELD:
        raise InputError(_why_held(ended))
    added = 0 if was_ready else ended.added
    return IngestResult(ended, added, ended.added + ended.already_there - added)


@contextmanager
def _second_worker(jobs: JobQuerySet) -> Iterator[None]:
    """A thread that takes parts too, so that one is classified while PostgreSQL stores another."""
    finished = threading.Event()

    def work() -> None:
        with closing(connections["default"]):
            while not finished.wait(1):
                run_in_process(jobs)

    thread = threading.Thread(target=work, daemon=True)
    if is_shared := connection.vendor == "postgresql" and not connection.in_atomic_block:
        thread.start()
    try:
        yield
    finally:
        finished.set()
    if is_shared:
        thread.join()


def _why_held(statement: Statement) -> str:
    hold = statement.holds[0]
    if "alike" in hold:
        return (
            f"It is held, and nothing was added: {hold['alike']:,} of its rows look like stored ones, on a day where "
            "two exports meet. Give --keep stored if they are the same payments, or --keep both if they are others. "
            f"Or choose for each on the site, at {statement.get_absolute_url()}."
        )
    if "other_account" in hold:
        cause = f"{hold['matches']:,} of its rows are already in another of this customer's accounts"
    else:
        cause = f"on days that are already stored, it lacks {hold['lacking']:,} rows and has {hold['extra']:,} others"
    return (
        f"It is held, and nothing was added: {cause}. If it belongs to another account, name that with --account. "
        f"Otherwise choose with --keep, or see the differences on the site at {statement.get_absolute_url()}."
    )
