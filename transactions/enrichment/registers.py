"""Storing and deleting a register's entries."""

from collections.abc import Iterator
from datetime import date
from functools import partial

import polars as pl
from django.db.models import QuerySet

from core.db import bulk
from core.db.batched_writes import write_in_batches
from core.errors import InputError
from core.jobs.runner import Run
from ml.enrichment.text import normalise_name
from transactions.enrichment.models import Register, RegisterEntry
from transactions.enrichment.register_files import read_abn_extract, read_name_table

DELETE_BATCH_SIZE = 500_000


def ready_entries() -> QuerySet[RegisterEntry]:
    return RegisterEntry.objects.filter(register__status=Register.Status.READY)


def store_entries(run: Run, register: Register) -> int:
    """Return how many were stored. Where the file states its date, set that as `register.published_on`."""
    stored = 0
    for share, names in _read(register):
        entries = names.with_columns(key=normalise_name(pl.col("name")), register_id=register.pk)
        write_in_batches(entries, partial(bulk.insert, RegisterEntry), atomic=run.atomic)
        stored += len(entries)
        run.progress(share, f"Stored {stored:,} names…")
    if not stored:
        raise InputError("The file holds no names.")
    return stored


def _read(register: Register) -> Iterator[tuple[float, pl.DataFrame]]:
    """Batches of names, each with the share of the file that has been read."""
    size = register.file.size
    with register.file.open("rb") as file:
        if register.layout == Register.Layout.TABLE:
            yield 1.0, read_name_table(file.read())
            return
        dates: list[date] = []
        for names in read_abn_extract(file, size=size, on_date=dates.append):
            yield file.tell() / size, names
        register.published_on = min(dates, default=register.published_on)


def delete_register(run: Run, register_id: int) -> None:
    delete_entries(run, register_id)
    for register in Register.objects.filter(pk=register_id):
        register.file.delete(save=False)
        with run.atomic():
            register.delete()


def delete_entries(run: Run, register_id: int) -> None:
    def delete(batch: pl.DataFrame) -> None:
        bulk.delete(RegisterEntry, batch["id"])

    while len(some := bulk.load(RegisterEntry.objects.filter(register=register_id)[:DELETE_BATCH_SIZE], "id")):
        write_in_batches(some, delete, atomic=run.atomic)
