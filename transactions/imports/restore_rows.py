"""Restoring displaced rows when the statement that displaced them is undone.

When two statements conflict, a person picks a winner, and the other's rows are kept as `DisplacedRow`s.
"""

import json

import polars as pl
from django.db.models import F, QuerySet

from core.db import bulk
from core.jobs.runner import Run
from transactions.imports import dedupe, kept_work
from transactions.imports.compare_parts import load_ledger
from transactions.imports.dedupe import DAY
from transactions.imports.models import DisplacedRow
from transactions.imports.row_order import with_places
from transactions.imports.store_rows import FILE_COLUMNS, as_stored, enrich_and_classify
from transactions.ledger.events import STATEMENT_IMPORTED
from transactions.ledger.models import Account, Coverage, DuplicateRow, Statement, Transaction
from transactions.ledger.search import store_wordings


def next_winners(winner: Statement) -> pl.DataFrame:
    """The rows that `winner` displaced. `winner_id` is the statement that would still displace each, or null."""
    displaced = winner.displaced.filter(statement__status=Statement.Status.READY)
    lost = bulk.load(displaced, "id", *DAY, "place", "was_stored")
    if lost.is_empty():
        return lost.with_columns(winner_id=pl.lit(None, pl.Int64))
    accounts = lost["account_id"].unique().to_list()
    others = Coverage.objects.ready().filter(account__in=accounts).exclude(statement=winner)
    # A statement that was imported before a stored row was replaced did not conflict with that row.
    covering = lost.join(bulk.load(others, "account_id", "start", "end", winner_id="statement_id"), on="account_id")
    covering = covering.filter(
        pl.col("date").is_between("start", "end", closed="none"),
        ~pl.col("was_stored") | (pl.col("winner_id") > winner.pk),
    )
    agreeing = bulk.load(
        DuplicateRow.objects.filter(transaction__statement=winner, statement__in=others.values("statement")),
        account_id="transaction__account",
        date="transaction__date",
        winner_id="statement_id",
    )
    losers = bulk.load(DisplacedRow.objects.filter(account__in=accounts), *DAY, winner_id="statement_id")
    upholding = pl.concat([covering.select(*DAY, "winner_id"), agreeing]).join(losers, on=losers.columns, how="anti")
    overruling = bulk.load(winner.set_aside.exclude(winner=None), *DAY, "winner_id")
    winners = pl.concat([upholding, overruling]).group_by(DAY).agg(pl.col("winner_id").min())
    return lost.join(winners, on=DAY, how="left")


def restore_displaced_rows(run: Run) -> None:
    """Store the displaced rows that no longer have a winner, starting with those that were once in the ledger."""
    due = DisplacedRow.objects.filter(winner=None, statement__status=Statement.Status.READY)
    while first := due.select_related("statement").order_by("-was_stored", "statement").first():
        _restore(run, first, due.filter(statement=first.statement_id, account=first.account_id))


def _restore(run: Run, first: DisplacedRow, displaced: QuerySet[DisplacedRow]) -> None:
    """Restore `displaced`, the rows of the statement and account of `first`, unless the account changes meanwhile."""
    statement = first.statement
    accounts, stored = load_ledger([first.account_id])
    rows = bulk.load(displaced.order_by("pk"), *FILE_COLUMNS, row="id", format="statement__format")
    if rows.is_empty():
        return
    seen = bulk.load(statement.sightings.all(), id="transaction_id")
    unclaimed = stored.filter(pl.col("statement_id") != statement.pk, account_id=first.account_id)
    rows = rows.join(accounts, on="account_id", maintain_order="left").with_columns(utc_date=pl.lit(None, pl.Date))
    found = dedupe.compare(rows, unclaimed.join(seen, on="id", how="anti", maintain_order="left"))
    returning = _with_fresh_places(found, rows, stored)
    new = None
    if len(returning):
        classified = enrich_and_classify(returning.drop("row").with_columns(statement_id=statement.pk), stored)
        new = as_stored(classified, store_wordings(classified["description"]))
    work = bulk.load(displaced.exclude(work=None), "work", row="id").drop_nulls()
    with run.atomic():
        unchanged = Account.objects.filter(pk=first.account_id, revision=accounts["revision"][0])
        if not unchanged.update(revision=F("revision") + 1):
            return
        sightings = found.pairs.join(rows, on="row").select("line", transaction_id="id")
        bulk.insert(DuplicateRow, sightings.with_columns(statement_id=statement.pk))
        due = DisplacedRow.objects.filter(winner=None, account=first.account_id)
        due.filter(pk__in=bulk.id_list(rows["row"])).delete()
        rivals = _contradicting(due.filter(was_stored=False), rows, statement.coverages.get(account=first.account_id))
        bulk.update(DisplacedRow, rivals.select("id", winner_id=pl.lit(statement.pk)))
        ids = found.pairs.select("row", "id")
        if new is not None:
            bulk.insert(Transaction, new)
            ids = pl.concat([ids, _inserted_ids(returning, statement, stored)])
        for row_id, saved in work.join(ids, on="row").select("id", "work").iter_rows():
            kept_work.restore_work(json.loads(saved), row_id)
        if new is not None or len(work):
            STATEMENT_IMPORTED.send(by=run.user, statement=statement.pk)


def _inserted_ids(returning: pl.DataFrame, statement: Statement, before: pl.DataFrame) -> pl.DataFrame:
    """The `id` that each `row` of `returning` has just been given."""
    same = ["account_id", "line", "date", "amount"]
    inserted = bulk.load(statement.transactions.filter(account=returning["account_id"][0]), "id", *same)
    inserted = inserted.join(before, on="id", how="anti").sort("id")
    ours, theirs = (rows.with_columns(nth=pl.int_range(pl.len()).over(same)) for rows in (returning, inserted))
    return ours.join(theirs, on=[*same, "nth"]).select("row", "id")


def _with_fresh_places(found: dedupe.DedupeResult, rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """On a day where some of `rows` are already stored, order the rest around those, and not by their saved places."""
    guided = rows.join(found.pairs, on="row", how="semi")
    new = found.new.select(rows.columns)
    moving = found._replace(new=new.join(guided, on=DAY, how="semi").drop("place"))
    return new.update(with_places(moving, rows.drop("place"), stored), on="row", include_nulls=True)


def _contradicting(others: QuerySet[DisplacedRow], restored: pl.DataFrame, coverage: Coverage) -> pl.DataFrame:
    """The rows of `others` that conflict with the `restored` rows.

    The first and last day of `coverage` may be partial, so there a statement conflicts only if it lacks a restored row.
    """
    rows = bulk.load(others, "id", "statement_id", "date", "amount")
    claims = rows.select("statement_id", "date").unique().join(restored.select("date", "amount"), on="date")
    whole_days = claims.filter(pl.col("date").is_between(coverage.start, coverage.end, closed="none"))
    lacking = claims.join(rows, on=claims.columns, how="anti")
    return rows.join(pl.concat([whole_days, lacking]), on=["statement_id", "date"], how="semi")
