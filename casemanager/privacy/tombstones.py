"""Tombstones: a file that lists erased customers, so that restoring an older backup does not bring them back.

A customer is identified by id and creation time, since ids can be reused after a restore.
"""

import os
from datetime import UTC
from pathlib import Path

from django.conf import settings

from casemanager.privacy.models import Erasure
from core.db import bulk
from transactions.ledger.models import Customer


def write_tombstone(customer: Customer) -> None:
    with _path().open("a") as file:
        print(f"\n{_identity(customer)}", end="", file=file, flush=True)
        os.fsync(file)


def restored_customers() -> list[Customer]:
    """Customers who have a tombstone, exist again, and are not already being erased."""
    erased = set(_path().read_text(errors="replace").split()) if _path().exists() else set()
    ids = [int(pk) for pk, _, _ in (one.partition("@") for one in erased) if pk.isdecimal()]
    here = Customer.objects.exclude(pk__in=Erasure.objects.values("customer_id"))
    return [one for some in bulk.chunks(ids) for one in here.filter(pk__in=some) if _identity(one) in erased]


def _identity(customer: Customer) -> str:
    return f"{customer.pk}@{customer.created_at.astimezone(UTC).isoformat()}"


def _path() -> Path:
    return Path(settings.DATA_DIR) / "erased-customers"
