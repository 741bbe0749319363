from typing import Any

from core.jobs.models import Job, JobQuerySet, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.formats.reading import ColumnsInDoubt, ReadError
from transactions.imports import finishing, pipeline, replaced_rows, splitting
from transactions.imports.models import Part
from transactions.imports.removal import delete_statement
from transactions.ledger import statistics
from transactions.ledger.events import STATEMENT_UNDONE
from transactions.ledger.models import Statement
from transactions.ledger.removal import delete_rows


def jobs_of(statement_id: int) -> JobQuerySet:
    """The jobs that import a statement, and those that follow."""
    return Job.objects.filter(arguments__statement=statement_id)


@task("imports.import_statement", "Importing a statement")
def import_statement(run: Run, statement: int) -> dict[str, Any]:
    importing = Statement.objects.filter(pk=statement, status=Statement.Status.IMPORTING)
    if (pending := importing.first()) and not pending.parts.exists():
        delete_rows(pending.transactions.all(), atomic=run.atomic)
        try:
            splitting.split(run, pending)
        except (splitting.QuestionsOpenError, ColumnsInDoubt) as why:
            with run.atomic():
                importing.update(status=Statement.Status.WAITING, warnings=[str(why)])
        except ReadError:
            delete_statement(pending, atomic=run.atomic)
            raise
    parts = list(Part.objects.filter(statement__in=importing, job=None))
    if len(parts) > 1:
        with run.atomic():
            _share_out(run, parts)
    else:
        _import(run, statement, parts)
    return _outcome(statement)


@task("imports.import_part", "Importing part of a large statement", queue=Queue.BULK)
def import_part(run: Run, statement: int, part: int) -> dict[str, Any]:
    # A part that must be done again gets a new job, and this one may be running again beside it.
    own = Part.objects.filter(pk=part, job=run.job, statement__status=Statement.Status.IMPORTING)
    _import(run, statement, list(own))
    return _outcome(statement)


@task("imports.remove_statement", "Removing a statement", queue=Queue.BULK)
def remove_statement(run: Run, statement: int) -> dict[str, Any]:
    for doomed in Statement.objects.filter(pk=statement, status=Statement.Status.REMOVING):
        customers = list(doomed.coverages.values_list("account__customer", flat=True).distinct())
        replaced_rows.bring_back(run)
        with run.atomic():
            STATEMENT_UNDONE.send(by=run.user, customers=customers)  # Its rows have been invisible since the undo.
        delete_statement(doomed, atomic=run.atomic)
    return {"message": "The statement and its rows are gone."}


def _import(run: Run, statement_id: int, parts: list[Part]) -> None:
    while True:
        for part in parts:
            pipeline.import_part(run, part)
        with run.atomic():
            stale = finishing.finish(run, statement_id)
            if not stale or stale != parts:
                _share_out(run, stale)
                break
    if Statement.objects.ready().filter(pk=statement_id, added__gte=statistics.LARGE_LEDGER_ROWS).exists():
        statistics.refresh_statistics()


def _share_out(run: Run, parts: list[Part]) -> None:
    for part in parts:
        part.job = import_part.enqueue(by=run.user, statement=part.statement_id, part=part.pk)
        part.save(update_fields=["job"])


def _outcome(statement_id: int) -> dict[str, Any]:
    statement = Statement.objects.filter(pk=statement_id).first()
    if statement is None:
        return {}
    messages = {
        Statement.Status.READY: f"Rows added: {statement.added:,}. Already there: {statement.already_there:,}.",
        Statement.Status.HELD: "The file disagrees with stored rows, so it is held for a person to choose.",
        Statement.Status.WAITING: "The file needs an answer before it can be imported.",
    }
    return {"message": messages.get(Statement.Status(statement.status), ""), "url": statement.get_absolute_url()}
