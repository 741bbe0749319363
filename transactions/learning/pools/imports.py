"""Other lenders' pools: importing and withdrawing them, and adding them to what a classifier learns from."""

import hashlib
import json
from collections.abc import Sequence
from typing import IO

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.audit.trail import record
from core.errors import ConflictError, InputError
from ml.pools.entries import MAX_BYTES, read_pool
from ml.pools.patterns import pooled_rows
from transactions.learning.models import ImportedPool, ModelVersion
from transactions.learning.versions import lock_versions
from transactions.ledger.categories import retired_categories
from transactions.ledger.models import Category

MAX_NAME = 60


@transaction.atomic
def import_pool(file: IO[bytes], *, name: str, by: User | None) -> tuple[ImportedPool, bool]:
    """Store a pool for the next candidate. Return it, and whether it is new."""
    entries = read_pool(file.read(MAX_BYTES + 1))
    if not (name := " ".join(name.split())) or not name.isprintable():
        raise InputError("Give the pool a name, such as its lender's. Evidence will show it.")
    pool, is_new = ImportedPool.objects.get_or_create(
        sha256=hashlib.sha256(json.dumps(entries).encode()).hexdigest(),
        withdrawn_at=None,
        defaults={"name": name[:MAX_NAME], "entries": entries, "created_by": by},
    )
    if is_new:
        record("pool.import", pool, by=by, entries=len(entries), sha256=pool.sha256)
    return pool, is_new


@transaction.atomic
def withdraw_pool(pool: ImportedPool, *, by: User) -> None:
    lock_versions()  # A promotion looks for withdrawn pools under the same lock.
    if not ImportedPool.objects.in_use().filter(pk=pool.pk).update(withdrawn_at=timezone.now()):
        raise ConflictError(f"{pool} has already been withdrawn.")
    record("pool.withdraw", pool, by=by)


def versions_using(pool: ImportedPool) -> list[ModelVersion]:
    versions = ModelVersion.objects.classifiers().filter(settings__has_key="pools").order_by("-pk")
    return [version for version in versions if pool.pk in version.settings["pools"]]


def refuse_withdrawn_pools(version: ModelVersion) -> None:
    if pool := ImportedPool.objects.filter(
        pk__in=version.settings.get("pools", []), withdrawn_at__isnull=False
    ).first():
        raise InputError(f"{version} learned from {pool}, which is withdrawn, so it cannot go live. Train another.")


def pools_for(*, sample: bool) -> list[ImportedPool]:
    """Pools come from real customers, so a model of the samples gets none."""
    return [] if sample else list(ImportedPool.objects.in_use().order_by("pk"))


def category_codes() -> dict[str, str]:
    """The code now in force for each category's name and code, in lower case. Retired categories are left out."""
    retired = retired_categories()
    current = {one: retired.get(one.code, one.code) for one in Category.objects.all()}
    return {text.lower(): code for one, code in current.items() if code for text in (one.name, one.code)}


def unknown_categories(pool: ImportedPool) -> list[str]:
    codes = category_codes()
    return sorted({entry["category"] for entry in pool.entries if entry["category"].lower() not in codes})


def with_pooled_rows(rows: pl.DataFrame, pools: Sequence[ImportedPool]) -> pl.DataFrame:
    """Add the pools' rows to people's labelled `rows`."""
    if not pools:
        return rows
    pooled = pooled_rows({pool.pk: pool.entries for pool in pools}, rows, category_codes())
    return pl.concat([rows, pooled.select(name for name in rows.columns if name in pooled)], how="diagonal_relaxed")
