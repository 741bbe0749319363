"""The last steps of an erasure, which clear what deleting rows leaves behind in the database."""

import time
from collections.abc import Iterator

from django.db import InternalError, OperationalError, connection
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from core.db.batched_writes import Atomic
from core.db.sql import execute
from core.errors import InputError
from core.jobs.models import Job, JobQuerySet
from core.storage_errors import database_error_code
from transactions.enrichment.tasks import enrich_stored
from transactions.imports.tasks import import_part, import_statement, remove_statement
from transactions.ledger.models import Counterparty, Transaction, Wording
from transactions.review.models import Rule

MAX_WAIT_S = 600
MAX_REWRITES = 3
LONG_TRANSACTION = "a long transaction, such as a backup, is using the database or its server"
# This query's own `backend_xmin` stands for the writers in the server's other databases, as that of VACUUM FULL will.
OLDER_TRANSACTIONS = """
    SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND age(backend_xmin) > age(%s::xid)
        AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
"""
HELD_FOR_LONG = """
    SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE datname = current_database() AND backend_type = 'client backend' AND relation = %s::regclass
        AND pid <> pg_backend_pid() AND xact_start < clock_timestamp() - interval '1 second'
"""


def delete_jobs(jobs: JobQuerySet, *, atomic: Atomic) -> None:
    """Delete `jobs`, first waiting for any that is running, since it may be about to write the customer's data."""
    for _ in _poll("a job on this customer is still running"):
        with atomic():
            jobs.exclude(_running()).delete()
            if not jobs.exists():
                return


def delete_unused_names(*, atomic: Atomic) -> None:
    """Delete the wordings and counterparties that no row has, including those that an undone import left.

    An import looks them up some time before it inserts its rows, as does an undo that brings rows back. So this waits
    for a moment when neither is running.
    """
    names = [import_statement.name, import_part.name, remove_statement.name, enrich_stored.name]
    for _ in _poll("imports are running without a break"):
        writers = Job.objects.filter(_running(), name__in=names)
        if writers.exists():
            continue
        with atomic():
            if connection.vendor == "postgresql":
                execute("LOCK TABLE ledger_wording, ledger_counterparty IN EXCLUSIVE MODE")
            if not writers.exists():
                Wording.objects.filter(~Exists(Transaction.objects.filter(wording=OuterRef("pk")))).delete()
                _delete_unused_counterparties()
                return


def database_bytes() -> int:
    if connection.vendor == "postgresql":
        return int(execute("SELECT pg_database_size(current_database())")[0][0])
    return int(execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0])


def compact() -> None:
    """Rewrite the database's files, which still hold the bytes of deleted rows."""
    if connection.vendor == "postgresql":
        _compact_postgresql()
        return
    execute("INSERT INTO ledger_search (ledger_search) VALUES ('optimize')")
    execute("INSERT INTO ledger_numbers (ledger_numbers) VALUES ('optimize')")
    if execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat4'"):  # It holds samples of indexed values.
        execute("ANALYZE")
    execute("VACUUM")
    # A checkpoint keeps writers out while it waits for a reader, so it never waits for long.
    ((usual_wait,),) = execute("PRAGMA busy_timeout")
    execute("PRAGMA busy_timeout = 50")
    try:
        for _ in _poll(LONG_TRANSACTION):
            is_blocked, *_counts = execute("PRAGMA wal_checkpoint(TRUNCATE)")[0]
            if not is_blocked:
                return
    finally:
        execute(f"PRAGMA busy_timeout = {usual_wait}")


def _compact_postgresql() -> None:
    execute("SET lock_timeout = '2s'")
    try:
        # The planner's statistics come last. They hold samples of each column, and the old ones stay as dead rows.
        for tables in (connection.introspection.django_table_names(only_existing=True), ["pg_statistic"]):
            _wait_for_older_transactions()
            for table in tables:
                _rewrite_table(connection.ops.quote_name(table))
    finally:
        execute("RESET lock_timeout")


def _wait_for_older_transactions() -> None:
    """VACUUM FULL copies any deleted row that an older transaction might still see."""
    ((next_id,),) = execute("SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text")
    for _ in _poll(LONG_TRANSACTION):
        if not execute(OLDER_TRANSACTIONS, next_id):
            return


def _rewrite_table(table: str) -> None:
    """Other queries queue behind a VACUUM that is waiting for its lock, so it does not ask while it would wait long."""
    failures = 0
    for _ in _poll(LONG_TRANSACTION):
        if execute(HELD_FOR_LONG, table):
            continue
        try:
            execute(f"VACUUM (FULL, ANALYZE) {table}")
            return
        except OperationalError as error:
            if database_error_code(error) != "55P03":  # lock_not_available
                raise
        except InternalError as error:
            # PostgreSQL's bug 18351: it tries to copy a row that was deleted since we waited, finds that the row's
            # long values have gone, and reports data_corrupted. Nothing is damaged, and waiting again cures it.
            failures += 1
            if database_error_code(error) != "XX001" or failures == MAX_REWRITES:
                raise
            _wait_for_older_transactions()


def _delete_unused_counterparties() -> None:
    """Delete counterparties that no row or rule uses. A merged one stays as long as its target is in use."""

    def is_unused(field: str) -> Q:
        rows, rules = (table.objects.filter(counterparty=OuterRef(field)) for table in (Transaction, Rule))
        return Q(~Exists(rows), ~Exists(rules))

    Counterparty.objects.filter(is_unused("pk"), is_unused("merged_into")).delete()


def _running() -> Q:
    return Q(status=Job.Status.RUNNING, due_at__gt=timezone.now())


def _poll(obstacle: str) -> Iterator[None]:
    """Yield repeatedly for a retry loop. After `MAX_WAIT_S`, raise an `InputError` that names the `obstacle`."""
    deadline = time.monotonic() + MAX_WAIT_S
    while True:
        yield
        if time.monotonic() > deadline:
            raise InputError(f"The erasure cannot finish yet: {obstacle}. Run it again afterwards.")
        time.sleep(0.2)
