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
from transactions.imports import account_details, restore_rows, tasks
from transactions.imports.dedupe import DAY
from transactions.imports.models import DisplacedRow
from transactions.ledger.events import STATEMENT_IMPORTED, before_edit, check_statement_undo
from transactions.ledger.models import Account, DuplicateRow, Statement, Transaction


class UndoPreview(NamedTuple):
    """What an undo would do. Of the `rows` it deletes, some are `reviewed`, and some are `marked` with a fraud label.

    `kept` rows are also in another statement, and `restored` rows were displaced by this one.
    """

    rows: int = 0
    reviewed: int = 0
    marked: int = 0
    kept: int = 0
    restored: int = 0


def preview_undo(statement: Statement, *, by: User | None) -> UndoPreview:
    """Count what an undo would change. Raises `InputError` if `by` may not undo this statement."""
    check_statement_undo.send(Statement, statement=statement)
    if statement.status != Statement.Status.READY:
        return UndoPreview()
    held_elsewhere = _duplicates_of(statement).values("transaction")
    # As a WHERE clause, this could make the database scan a huge statement instead of the few labelled rows.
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
    """A user who cannot see fraud labels may not delete the rows that have them."""
    return user is None or user.has_perm(Can.VIEW_ALL)


def guard_fraud_labels(marked: int, *, by: User | None) -> None:
    if marked and not may_remove_fraud_labels(by):
        raise InputError("An analyst has recorded findings on these rows, so only an analyst can remove them.")


@transaction.atomic
def undo_import(statement: Statement, *, by: User | None) -> Job:
    """Hide the rows at once. The returned job deletes them, and restores the rows that they displaced."""
    statement = Statement.objects.select_for_update().get(pk=statement.pk)
    preview = preview_undo(statement, by=by)
    new_owners = _hand_over_rows(statement) if statement.status == Statement.Status.READY else []
    account_details.restore(statement, by=by)
    # Revoke the leases of its jobs, so that they can commit nothing more, and their workers stop.
    unfinished = tasks.jobs_of(statement.pk).exclude(status=Job.Status.DONE)
    if unfinished.update(status=Job.Status.DONE, lease=None, message="The import was undone."):
        for new_owner in new_owners:  # The rows that stay may not have been checked for fraud yet.
            STATEMENT_IMPORTED.send(by=by, statement=new_owner)
    statement.status = Statement.Status.REMOVING
    before_edit.send(Statement, instance=statement, by=by)
    statement.job = tasks.remove_statement.enqueue(by=by, statement=statement.pk)
    statement.save()
    record("statement.undo", statement, by=by, **preview._asdict())
    return statement.job


def _hand_over_rows(statement: Statement) -> list[int]:
    """Give its rows to the other statements that also hold them, and return the ids of those statements."""
    accounts = Account.objects.filter(coverages__statement=statement)
    accounts.update(revision=F("revision") + 1)
    bulk.update(DisplacedRow, restore_rows.next_winners(statement).select("id", "winner_id"))
    sightings = bulk.load(_duplicates_of(statement).order_by("pk"), "statement_id", "line", id="transaction_id")
    passed = sightings.unique("id", keep="first")
    bulk.update(Transaction, passed.with_columns(bank_id=pl.lit(None, pl.String)))  # That was this file's.
    new_owners = passed["statement_id"].unique().to_list()
    DuplicateRow.objects.filter(statement__in=new_owners, statement=F("transaction__statement")).delete()
    return new_owners


def _duplicates_of(statement: Statement) -> models.QuerySet[DuplicateRow]:
    return DuplicateRow.objects.filter(transaction__statement=statement, statement__status=Statement.Status.READY)
