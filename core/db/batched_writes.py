"""Long writes in batches, so that other writers are not starved."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import polars as pl
from django.db import connection, transaction

Atomic = Callable[[], AbstractContextManager[object]]

POSTGRES_BATCH_ROWS = 100_000
# SQLite allows one writer, and a waiting writer retries at most every 100 ms. So a long write holds the lock briefly,
# then pauses for longer than that. Batches are larger while nobody else is writing.
CONTENDED_BATCH_S = 0.05
UNCONTENDED_BATCH_S = 1
PAUSE_S = 0.11
UNCONTENDED_AFTER_S = 5


def write_in_batches(
    rows: pl.DataFrame, write: Callable[[pl.DataFrame], object], *, atomic: Atomic = transaction.atomic
) -> None:
    """Call `write` on consecutive slices of `rows`, each in its own transaction. A job passes its `run.atomic`."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        for batch in rows.iter_slices(POSTGRES_BATCH_ROWS):
            with atomic():
                write(batch)
        return
    done, size, last_contended = 0, 4000, float("-inf")
    while done < len(rows):
        with atomic():
            began = time.monotonic()
            write(rows.slice(done, size))
        rate = size / (time.monotonic() - began)
        done += size
        if done < len(rows) and _others_write_during_pause():
            last_contended = time.monotonic()
        seconds = UNCONTENDED_BATCH_S if time.monotonic() - last_contended > UNCONTENDED_AFTER_S else CONTENDED_BATCH_S
        size = max(500, int(rate * seconds))


def _others_write_during_pause() -> bool:
    with connection.cursor() as cursor:
        before = cursor.execute("PRAGMA data_version").fetchone()
        time.sleep(PAUSE_S)
        return bool(cursor.execute("PRAGMA data_version").fetchone() != before)
