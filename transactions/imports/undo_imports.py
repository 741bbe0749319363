"""Undoing an import. Rows that another statement also holds stay, with their labels."""

from typing import NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models import Count, F, Q

from core.access.roles import Can
from core.audit.trail import record
from core.db import bulk
from core.errors import InputError
from core.jobs.models import Job
from transactions.alerts.models import FraudLabel
from transactions.imports import restore_rows, tasks
from transactions.imports.dedupe import DAY
from transactions.imports.models import DisplacedRow
from transactions.ledger.events import STATEMENT_IMPORTED, check_statement_undo
from transactions.ledger.models import Account, DuplicateRow, Statement, Transaction


class UndoPreview(NamedTuple):
    """Of the `rows` that would go, those that are `reviewed`, and those `marked` as fraud or not. `kept` rows are in
    another statement too, and `restored` ones had been set aside for this statement."""

    rows: int = 0
    reviewed: int = 0
    marked: int = 0
    kept: int = 0
    restored: int = 0


def preview_undo(statement: Statement, *, by: User | None) -> UndoPreview:
    """It refuses an undo that `by` may not make."""
    check_statement_undo.send(Statement, statement=statement)
    if statement.status != Statement.Status.READY:
        return UndoPreview()
    held_elsewhere = _elsewhere(statement).values("transaction")
    # Inside the count, this cannot tempt the database to read all of a huge statement instead of the few rows.
    lost = Count("pk", distinct=True, filter=Q(statement=statement) & ~Q(pk__in=held_elsewhere))
    reviewed = Transaction.objects.reviewed().filter(customer__in=statement.coverages.values("account__customer"))
    marked = Transaction.objects.filter(pk__in=FraudLabel.objects.values("transaction")).aggregate(count=lost)["count"]
    guard_fraud_labels(marked, by=by)
    returning = restore_rows.next_winners(statement).filter(pl.col("winner_id").is_null())
    kept = held_elsewhere.distinct().count()
    return UndoPreview(
        rows=statement.transactions.count() - kept,
        reviewed=reviewed.aggregate(count=lost)["count"],
        marked=marked,
        kept=kept,
        # Several statements may have held one replaced row, and each has it set aside at the same place.
        restored=returning.select(*DAY, pl.when("was_stored").then("place").otherwise("id")).n_unique(),
    )


def may_remove_fraud_labels(user: User | None) -> bool:
    """Whoever cannot see them is neither told of them, nor allowed to delete them with their rows."""
    return user is None or user.has_perm(Can.VIEW_ALL)


def guard_fraud_labels(marked: int, *, by: User | None) -> None:
    if marked and not may_remove_fraud_labels(by):
        raise InputError("An analyst has recorded findings on these rows, so only an analyst can remove them.")


@transaction.atomic
def undo_import(statement: Statement, *, by: User | None) -> Job:
    """Its rows vanish at once. The job that is returned deletes them, and brings back those that they displaced."""
    statement = Statement.objects.select_for_update().get(pk=statement.pk)
    loss = preview_undo(statement, by=by)
    heirs = _withdraw(statement) if statement.status == Statement.Status.READY else []
    # Whatever is still importing it may commit nothing more.
    unfinished = tasks.jobs_of(statement.pk).exclude(status=Job.Status.DONE)
    if unfinished.update(status=Job.Status.DONE, lease=None, message="The import was undone."):
        for heir in heirs:  # The rows that stay may not have been checked for fraud yet.
            STATEMENT_IMPORTED.send(by=by, statement=heir)
    statement.status = Statement.Status.REMOVING
    statement.job = tasks.remove_statement.enqueue(by=by, statement=statement.pk)
    statement.save()
    record("statement.undo", statement, by=by, **loss._asdict())
    return statement.job


def _withdraw(statement: Statement) -> list[int]:
    """Pass its rows to the other statements that hold them, and return the ids of those."""
    accounts = Account.objects.filter(coverages__statement=statement)
    accounts.update(revision=F("revision") + 1)
    bulk.update(DisplacedRow, restore_rows.next_winners(statement).select("id", "winner_id"))
    sightings = bulk.load(_elsewhere(statement).order_by("pk"), "statement_id", "line", id="transaction_id")
    passed = sightings.unique("id", keep="first")
    bulk.update(Transaction, passed)
    heirs = passed["statement_id"].unique().to_list()
    DuplicateRow.objects.filter(statement__in=heirs, statement=F("transaction__statement")).delete()
    return heirs


def _elsewhere(statement: Statement) -> models.QuerySet[DuplicateRow]:
    return DuplicateRow.objects.filter(transaction__statement=statement, statement__status=Statement.Status.READY)
