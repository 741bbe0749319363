from functools import partial
from itertools import chain
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from core.errors import FinalError
from core.jobs.models import Job, JobQuerySet, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.imports import (
    file_groups,
    linked_customers,
    pipeline,
    read_parts,
    restore_rows,
)
from transactions.imports.models import Part
from transactions.imports.removal import delete_statement
from transactions.ledger.events import STATEMENT_IMPORTED, STATEMENT_UNDONE
from transactions.ledger.follow_ups import join_follow_ups
from transactions.ledger.models import Coverage, Statement


def jobs_of(statement_id: int) -> JobQuerySet:
    """The jobs that import a statement, and those that follow."""
    return Job.objects.filter(arguments__statement=statement_id)


def refusal_of(statement_id: int, user: User) -> Job | None:
    """The job that found a statement's file unreadable, and so deleted the statement."""
    return jobs_of(statement_id).visible_to(user).filter(name=import_statement.name, is_final=True).last()


@task("imports.import_statement", "Importing a statement")
def import_statement(run: Run, statement: int) -> dict[str, Any]:
    """Files of one part are imported here, with others that wait. A larger one's parts each get a job of their own."""
    if (own := Statement.objects.filter(pk=statement).first()) is None:
        raise FinalError("The file is no longer here. Upload it again.")
    queue_parts, chosen_customer = partial(_queue_parts, run), own.customer_id
    parts = read_parts.read_statement(run, own) if own.status == Statement.Status.IMPORTING else []

    def import_alone(part: Part) -> None:
        pipeline.import_and_publish(run, part.statement_id, [part], queue_parts=queue_parts)

    if len(parts) > 1:
        with run.atomic():
            queue_parts(parts)
    elif parts and not parts[0].is_done and run.job.queue == Queue.QUICK:
        joined = dict(file_groups.read_waiting_files(run, chosen_customer))
        file_groups.import_in_turn(run, list(chain(parts, *joined.values())), import_alone=import_alone)
        for job in joined:
            run.finish(job, _outcome(job.arguments["statement"]))
    else:
        pipeline.import_and_publish(run, statement, parts, queue_parts=queue_parts)
    return _outcome(statement)


@task("imports.import_part", "Importing part of a large statement", queue=Queue.BULK)
def import_part(run: Run, statement: int, part: int) -> dict[str, Any]:
    # A part that must be done again gets a new job, and this one may be running again beside it.
    own = Part.objects.filter(pk=part, job=run.job, statement__status=Statement.Status.IMPORTING)
    pipeline.import_and_publish(run, statement, list(own), queue_parts=partial(_queue_parts, run))
    return _outcome(statement)


@task("imports.remove_statement", "Removing a statement", queue=Queue.BULK)
def remove_statement(run: Run, statement: int) -> dict[str, Any]:
    for undone in Statement.objects.filter(pk=statement, status=Statement.Status.REMOVING):
        customers = list(undone.coverages.values_list("account__customer", flat=True).distinct())
        restore_rows.restore_displaced_rows(run)
        with run.atomic():
            STATEMENT_UNDONE.send(by=run.user, customers=customers)  # Its rows have been invisible since the undo.
        delete_statement(undone, atomic=run.atomic)
    return {"message": "The statement and its rows are gone."}


@task("imports.find_links", "Comparing a statement with other customers'", after=[STATEMENT_IMPORTED])
def find_links(run: Run, statement: int) -> None:
    """An extract has too many customers to compare them all, so each waits until it has a case."""
    _compare(
        run, Coverage.objects.filter(statement__in=join_follow_ups(run, statement)).exclude(statement__customer=None)
    )


@task("imports.find_links_in_extracts", "Comparing an applicant's rows with other customers'")
def find_links_in_extracts(run: Run, customer: int) -> None:
    _compare(run, linked_customers.in_extracts(customer))


def _compare(run: Run, coverages: QuerySet[Coverage]) -> None:
    real = coverages.filter(statement__status=Statement.Status.READY, account__customer__is_sample=False)
    if dated := list(real.exclude(start=None).select_related("account__customer").order_by("account", "pk")):
        runs = linked_customers.find_shared_runs(dated)
        with run.atomic():
            linked_customers.store_shared_runs(dated, runs)


def _queue_parts(run: Run, parts: list[Part]) -> None:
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
