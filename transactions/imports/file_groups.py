"""Importing several small files of one customer together, with the result of importing them one by one.

Most of a small import's cost is the same however few its rows. So the job for one file joins those that wait behind it.
Files that share nothing with the stored rows or with each other need no dedupe, and are enriched, classified and
published as one. Any other file goes through the pipeline alone, in its turn.
"""

import time
from collections.abc import Callable, Iterator

import polars as pl

from core.db import bulk
from core.jobs.models import Job
from core.jobs.runner import Run
from transactions.formats.reading import ReadError
from transactions.imports import compare_parts, publishing, read_parts, store_rows
from transactions.imports.assign_accounts import AccountsWouldChangeError
from transactions.imports.conflicts import MIN_MATCHES
from transactions.imports.models import DisplacedRow, Part
from transactions.ledger import statistics
from transactions.ledger.models import Coverage, DuplicateRow, Statement, Transaction
from transactions.ledger.removal import delete_rows

# No more files are joined after this much reading, so that other users' jobs get their turn.
READING_S, GROUP_BYTES = 5, 4 * 2**20
TURN, STORED = pl.col("turn"), -1


def read_waiting_files(run: Run, customer: int | None) -> Iterator[tuple[Job, list[Part]]]:
    """Join the jobs of the customer's waiting files, in order, and yield each with the parts that its file gave.

    A file that brings a new account ends the group, since the rows before it must be stored first.
    """
    waiting = Statement.objects.filter(customer=customer, status=Statement.Status.IMPORTING, parts=None)
    began, size, last = time.monotonic(), 0, run.job.pk
    while jobs := run.joinable(pk__in=waiting.filter(job__gt=last).values("job")):
        statements = {statement.job_id: statement for statement in waiting.filter(job__in=jobs)}
        for job in filter(lambda job: job.pk in statements, jobs):
            if time.monotonic() - began > READING_S or size > GROUP_BYTES or not run.join([job]):
                return
            try:
                parts = read_parts.read_file(run, statements[job.pk], may_change_accounts=False)
            except ReadError:
                run.give_back(job)  # It fails by itself, with the reason.
            except AccountsWouldChangeError:
                run.give_back(job)
                return
            else:
                size += sum(part.file.size for part in parts)
                yield job, parts
        last = jobs[-1].pk


def import_in_turn(run: Run, parts: list[Part], *, import_alone: Callable[[Part], None]) -> None:
    """Import and publish `parts`, each of which is a whole statement."""
    while parts:
        done = _import_separate_files(run, parts)
        if not done:
            import_alone(parts[0])
        parts = parts[done or 1 :]


def _import_separate_files(run: Run, parts: list[Part]) -> int:
    """Import the files up to the first that needs a dedupe, and return how many were published."""
    parts = parts[: _count_separate_periods(_periods(parts), len(parts))]
    if not parts:
        return 0
    accounts, stored = compare_parts.load_ledger([account for part in parts for account in part.account_ids])
    files = (
        compare_parts.load_part(part).with_columns(turn=turn, statement_id=part.statement_id)
        for turn, part in enumerate(parts)
    )
    new = pl.concat(files).join(accounts, on="account_id")
    periods = _periods(parts)  # Again, since the ledger may hold a statement that has landed meanwhile.
    parts = parts[: _count_separate_rows(new, stored, periods, _count_separate_periods(periods, len(parts)))]
    if not parts:
        return 0
    ids = [part.statement_id for part in parts]
    new = (
        new.filter(pl.col("turn") < len(parts))
        .sort("turn", "account_id", "row")
        .with_columns(place=pl.lit(None, pl.Float64))
    )
    delete_rows(Transaction.objects.filter(statement__in=ids), atomic=run.atomic)
    if len(new):
        store_rows.classify_and_store(run, new.drop("row"), stored)
    with run.atomic():
        for omitted in (DuplicateRow, DisplacedRow):
            omitted.objects.filter(statement__in=ids).delete()
        store_rows.store_counts(parts, accounts, added=new, already_there=new.clear())
        own = Part.objects.filter(statement__in=ids)
        own.update(is_done=True, holds=[], replaces=[])
        if publishing.publish(run, ids):
            own.update(is_done=False)  # Another import came in between, and each of these relies on those before it.
            return 0
    if len(new) >= statistics.LARGE_LEDGER_ROWS:
        statistics.refresh_statistics()
    return len(parts)


def _periods(parts: list[Part]) -> pl.DataFrame:
    """The `start` and `end` that each file and each stored statement has for an `account_id`, with its `turn`."""
    turns = {part.statement_id: turn for turn, part in enumerate(parts)}
    coverages = Coverage.objects.filter(account__in={account for part in parts for account in part.account_ids})
    coverages = (coverages.ready() | coverages.filter(statement__in=turns)).exclude(start=None)
    periods = bulk.load(coverages, "account_id", "statement_id", "start", "end")
    return periods.with_columns(turn=pl.col("statement_id").replace_strict(turns, default=STORED))


def _count_separate_periods(periods: pl.DataFrame, files: int) -> int:
    """How many of the files come before the first whose period meets that of an earlier or a stored one."""
    pairs = periods.filter(TURN != STORED).join(periods, on="account_id").filter(pl.col("turn_right") < TURN)
    meeting = pairs.filter(pl.col("start") <= pl.col("end_right"), pl.col("start_right") <= pl.col("end"))
    return int(min([files, *meeting["turn"]]))


def _count_separate_rows(new: pl.DataFrame, stored: pl.DataFrame, periods: pl.DataFrame, files: int) -> int:
    """How many of the files come before the first that may repeat or contradict an earlier or a stored row."""
    dates = ["date", "other_date", "utc_date"]
    both = pl.concat([new, stored.with_columns(turn=STORED)], how="diagonal_relaxed")
    days = both.unpivot(dates, index=["turn", "account_id", "amount"], value_name="day").drop_nulls("day")
    stored_days = stored.select("account_id", "date").unique().join(periods.filter(TURN != STORED), on="account_id")
    # Once a file has no row that is in its own account already, any row that is repeated is in another account.
    repeated = both.filter(TURN.min().over("customer_id", "date", "amount") < TURN)
    doubtful = (
        days.filter(TURN.min().over("account_id", "day", "amount") < TURN),
        both.filter(pl.col("external_id") != "", TURN.min().over("account_id", "external_id") < TURN),
        stored_days.filter(pl.col("date").is_between("start", "end")),
        repeated.filter(pl.len().over("turn", "account_id") >= MIN_MATCHES),
    )
    return int(min([files, *(turn for rows in doubtful for turn in rows["turn"].unique())]))
