"""Undoing an import. Rows that another statement also holds stay, with their labels."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models import F

from ml.errors import InputError
from transactions.audit.trail import record
from transactions.jobs.models import Job
from transactions.ledger import bulk
from transactions.ledger.models import Account, Sighting, Statement, Transaction
from transactions.statements import tasks


class Loss(NamedTuple):
    rows: int
    reviewed: int
    kept: int


def loss_from_undoing(statement: Statement) -> Loss:
    if statement.status != Statement.Status.READY:
        return Loss(0, 0, 0)
    lost = Transaction.objects.filter(statement=statement).exclude(pk__in=_elsewhere(statement).values("transaction"))
    rows = lost.count()
    return Loss(rows, lost.reviewed().count(), statement.transactions.count() - rows)


def check_undoable(statement: Statement) -> None:
    if _is_relied_on(statement):
        raise InputError("A loan decision rests on this statement, so it cannot be undone.")


@transaction.atomic
def undo_import(statement: Statement, *, by: User | None) -> Job:
    """Its rows vanish at once, and the job that is returned deletes them."""
    statement = Statement.objects.select_for_update().get(pk=statement.pk)
    check_undoable(statement)
    loss = loss_from_undoing(statement)
    if statement.status == Statement.Status.READY:
        Account.objects.filter(coverages__statement=statement).update(revision=F("revision") + 1)
        heirs = bulk.load(_elsewhere(statement).order_by("pk"), "statement_id", "line", id="transaction_id")
        bulk.update(Transaction, heirs.unique("id", keep="first"))
        Sighting.objects.filter(statement__in=heirs["statement_id"].unique().to_list()).filter(
            statement=F("transaction__statement")
        ).delete()
    # Whatever is still importing it may commit nothing more.
    tasks.jobs_of(statement.pk).exclude(status=Job.Status.DONE).update(
        status=Job.Status.DONE, lease=None, message="The import was undone."
    )
    statement.status = Statement.Status.REMOVING
    statement.job = tasks.remove_statement.enqueue(by=by, statement=statement.pk)
    statement.save()
    record("statement.undo", statement, by=by, **loss._asdict())
    return statement.job


def _elsewhere(statement: Statement) -> models.QuerySet[Sighting]:
    return Sighting.objects.filter(transaction__statement=statement, statement__status=Statement.Status.READY)


def _is_relied_on(statement: Statement) -> bool:
    """A higher app says that it relies on a statement with a restricting foreign key."""
    return any(
        link.related_model._default_manager.filter(**{link.field.name: statement}).exists()
        for link in Statement._meta.get_fields(include_hidden=True)
        if isinstance(link, models.ManyToOneRel) and link.on_delete in (models.RESTRICT, models.PROTECT)
    )
