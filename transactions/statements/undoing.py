"""Undoing an import. Rows that another statement also holds stay, with their labels."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models import F

from ml.errors import InputError
from transactions.audit.trail import record
from transactions.jobs.models import Job
from transactions.jobs.queueing import follow_up
from transactions.ledger import bulk
from transactions.ledger.models import Account, Sighting, Statement, Transaction
from transactions.statements import tasks
from transactions.statements.finishing import supersede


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
    heirs = _withdraw(statement) if statement.status == Statement.Status.READY else []
    # Whatever is still importing it may commit nothing more.
    unfinished = tasks.jobs_of(statement.pk).exclude(status=Job.Status.DONE)
    if unfinished.update(status=Job.Status.DONE, lease=None, message="The import was undone."):
        for heir in heirs:  # The rows that stay may not have been checked for fraud yet.
            follow_up("import", by=by, statement=heir)
    statement.status = Statement.Status.REMOVING
    statement.job = tasks.remove_statement.enqueue(by=by, statement=statement.pk)
    statement.save()
    record("statement.undo", statement, by=by, **loss._asdict())
    return statement.job


def _withdraw(statement: Statement) -> list[int]:
    """Pass its rows to the other statements that hold them, and return the ids of those."""
    accounts = Account.objects.filter(coverages__statement=statement)
    accounts.update(revision=F("revision") + 1)
    sightings = bulk.load(_elsewhere(statement).order_by("pk"), "statement_id", "line", id="transaction_id")
    passed = sightings.unique("id", keep="first")
    bulk.update(Transaction, passed)
    heirs = passed["statement_id"].unique().to_list()
    Sighting.objects.filter(statement__in=heirs, statement=F("transaction__statement")).delete()
    gave_way = Statement.objects.ready().filter(coverages__account__in=accounts, options__keep="stored")
    for other in gave_way.exclude(pk=statement.pk).exclude(options__has_key="superseded").distinct():
        supersede(other, "Its disputed rows were left out, and a statement has since been undone. Upload it again.")
    return heirs


def _elsewhere(statement: Statement) -> models.QuerySet[Sighting]:
    return Sighting.objects.filter(transaction__statement=statement, statement__status=Statement.Status.READY)


def _is_relied_on(statement: Statement) -> bool:
    """A higher app says that it relies on a statement with a restricting foreign key."""
    return any(
        link.related_model._default_manager.filter(**{link.field.name: statement}).exists()
        for link in Statement._meta.get_fields(include_hidden=True)
        if isinstance(link, models.ManyToOneRel) and link.on_delete in (models.RESTRICT, models.PROTECT)
    )
