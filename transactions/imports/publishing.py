"""An import's last step: making a statement's rows visible at once, or holding it for a person."""

from functools import partial

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Sum

from core.audit.trail import record
from core.db import bulk
from core.jobs.models import Queue
from core.jobs.runner import Run
from transactions.imports import conflicts, kept_work
from transactions.imports.models import DisplacedRow, Part, SavedReading
from transactions.imports.questions import tell_uploader
from transactions.imports.removal import delete_part_files, delete_unused_accounts
from transactions.imports.store_rows import FILE_COLUMNS
from transactions.ledger.events import STATEMENT_IMPORTED, rows_published
from transactions.ledger.models import Account, Coverage, DuplicateRow, Statement, Transaction
from transactions.ledger.removal import delete_rows


def publish(run: Run, statement_ids: list[int]) -> list[Part]:
    """Once every part is done, make all the rows visible at once, or hold the statement. Call it inside `run.atomic`.

    The accounts are locked here. If another import changed one after a part was compared with it, nothing is published
    and the stale parts are returned, to be done again. Several statements must have been compared with each other.
    """
    importing = Statement.objects.filter(pk__in=statement_ids, status=Statement.Status.IMPORTING)
    statements = list(importing.select_for_update().order_by("pk"))
    parts = list(Part.objects.filter(statement__in=statements))
    if not statements or not all(part.is_done for part in parts):
        return []
    coverages = Coverage.objects.filter(statement__in=statements)
    accounts = Account.objects.filter(pk__in=coverages.values("account"))
    list(accounts.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    changed = set(coverages.exclude(account_revision=F("account__revision")).values_list("account", flat=True))
    if stale := [part for part in parts if changed.intersection(part.account_ids)]:
        Part.objects.filter(pk__in=[part.pk for part in stale]).update(is_done=False)
        return stale

    sums = coverages.values_list("statement").annotate(new=Sum("added"), old=Sum("already_there"))
    totals, followed = {pk: (added, already_there) for pk, added, already_there in sums}, []
    for statement in statements:
        own = [part for part in parts if part.statement_id == statement.pk]
        statement.holds = conflicts.first_kind([hold for part in own for hold in part.holds])
        if statement.holds:
            statement.status = Statement.Status.HELD
            tell_uploader(statement)
        else:
            replace_rows(replaced := [row for part in own for row in part.replaces], statement)
            _make_ready(statement, *totals.get(statement.pk, (0, 0)), by=run.user)
            followed += [{"statement": statement.pk}] if statement.added or replaced else []
        statement.save(update_fields=["holds", "status", "added", "already_there"])
        transaction.on_commit(partial(delete_part_files, statement.pk))
    ready = [statement for statement in statements if not statement.holds]
    accounts.filter(coverages__statement__in=ready).update(revision=F("revision") + 1)
    SavedReading.objects.filter(statement__in=ready).delete()
    Part.objects.filter(statement__in=statements).delete()
    STATEMENT_IMPORTED.send_each(followed, by=run.user, queue=Queue.BULK if len(parts) > len(statements) else None)
    return []


def _make_ready(statement: Statement, added: int, already_there: int, *, by: User | None) -> None:
    statement.status, statement.added, statement.already_there = Statement.Status.READY, added, already_there
    if moved := statement.options.get("moved"):
        delete_unused_accounts(map(int, moved))
    record("statement.import", statement, by=by, added=added, already_there=already_there)
    if added:
        rows_published.send(Statement, statement=statement)


def replace_rows(row_ids: list[int], winner: Statement) -> None:
    """Delete the stored rows that a person chose to replace.

    Each statement that held one keeps a displaced copy, with the work that people have done on it.
    """
    if not row_ids:
        return
    stored = Transaction.objects.filter(pk__in=bulk.id_list(row_ids))
    rows = bulk.load(stored.in_order(), "id", "statement_id", *FILE_COLUMNS, "order")
    rows = rows.drop("place").rename({"order": "place"}).join(kept_work.work_on(stored), on="id", how="left")
    duplicates = DuplicateRow.objects.filter(transaction__in=stored, statement__status=Statement.Status.READY)
    copies = bulk.load(duplicates, "statement_id", "line", id="transaction_id")
    rows = pl.concat([rows, copies.join(rows.drop("statement_id", "line"), on="id")], how="diagonal")
    bulk.insert(DisplacedRow, rows.drop("id").with_columns(winner_id=winner.pk, was_stored=True))
    delete_rows(stored)
