"""Deleting transactions, with the rows that depend on them."""

import polars as pl
from django.db import models, transaction

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from transactions.ledger.models import Transaction
from transactions.ledger.models.dependents import DEPENDENTS


def delete_rows(rows: models.QuerySet[Transaction], *, atomic: Atomic = transaction.atomic) -> None:
    """Delete in batches with plain SQL, because Django's cascade would build a model instance for every transaction."""

    def delete(batch: pl.DataFrame) -> None:
        ids = bulk.id_list(batch["id"])
        for model, field in DEPENDENTS:
            model._base_manager.filter(**{f"{field}__in": ids}).delete()
        bulk.delete(Transaction, batch["id"])

    write_in_batches(bulk.load(rows, "id"), delete, atomic=atomic)
