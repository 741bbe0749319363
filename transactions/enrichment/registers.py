"""Importing and removing registers."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from ml.enrichment.text import normalise_name
from ml.errors import InputError
from transactions.audit.trail import record
from transactions.enrichment.models import Register, RegisterEntry
from transactions.enrichment.queueing import enqueue, enrich_again
from transactions.enrichment.register_files import read_abn_extract, read_name_table
from transactions.jobs.models import Job
from transactions.jobs.running import Run
from transactions.ledger import bulk
from transactions.ledger.pacing import write_in_batches

DELETED_AT_ONCE = 500_000


def ready_entries() -> QuerySet[RegisterEntry]:
    return RegisterEntry.objects.filter(register__status=Register.Status.READY)


def start_import(register: Register, *, by: User | None) -> Job:
    """Store a new register's file, and queue its import."""
    if register.file.size > settings.LARGEST_UPLOAD_BYTES:
        raise InputError(f"The file is larger than the limit of {settings.LARGEST_UPLOAD_BYTES // 2**20:,} MB.")
    register.file.save("register", register.file.file, save=False)
    with transaction.atomic():
        register.save()
        register.job = enqueue("import_register", by=by, register=register.pk)
        register.save(update_fields=["job"])
        record("register.import", register, by=by)
    return register.job


@transaction.atomic
def start_removal(register: Register, *, by: User | None) -> Job:
    Register.objects.filter(pk=register.pk).update(status=Register.Status.REMOVING)
    record("register.remove", register, by=by)
    job = enqueue("remove_register", by=by, register=register.pk)
    enrich_again(by=by)
    return job


def import_entries(run: Run, register: int) -> dict[str, str]:
    importing = Register.objects.filter(pk=register, status=Register.Status.IMPORTING)
    if (pending := importing.first()) is None:
        return {}
    _delete_entries(run, register)
    try:
        size = _store_entries(run, pending)
    except InputError:
        delete_register(run, register)
        raise
    with run.atomic():
        is_wanted = importing.update(status=Register.Status.READY, size=size, file="", imported_at=timezone.now())
        if is_wanted:
            for earlier in Register.objects.filter(name__iexact=pending.name, pk__lt=register):
                start_removal(earlier, by=run.user)
            enrich_again(by=run.user)
    pending.file.delete(save=False)
    if not is_wanted:
        delete_register(run, register)
        return {"message": "The register was removed while it was being imported."}
    return {"message": f"Imported {size:,} name{pluralize(size)}."}


def _store_entries(run: Run, register: Register) -> int:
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
        for names in read_abn_extract(file, size=size):
            yield file.tell() / size, names


def delete_register(run: Run, register_id: int) -> None:
    _delete_entries(run, register_id)
    for register in Register.objects.filter(pk=register_id):
        register.file.delete(save=False)
        with run.atomic():
            register.delete()


def _delete_entries(run: Run, register_id: int) -> None:
    def delete(batch: pl.DataFrame) -> None:
        bulk.delete(RegisterEntry, batch["id"])

    while len(some := bulk.load(RegisterEntry.objects.filter(register=register_id)[:DELETED_AT_ONCE], "id")):
        write_in_batches(some, delete, atomic=run.atomic)
