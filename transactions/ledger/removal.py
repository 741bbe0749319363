"""Deleting transactions, with all that hangs on them."""

import polars as pl
from django.db import models, transaction

from transactions.ledger import bulk
from transactions.ledger.models import Transaction
from transactions.ledger.pacing import Atomic, write_in_batches


def delete_rows(rows: models.QuerySet[Transaction], *, atomic: Atomic = transaction.atomic) -> None:
    """Django's own cascade would build an instance of every row, so it is left only what hangs on them."""

    def delete(batch: pl.DataFrame) -> None:
        ids = bulk.listed(batch["id"])
        for link in Transaction._meta.get_fields(include_hidden=True):
            if isinstance(link, models.ManyToOneRel):
                link.related_model._base_manager.filter(**{f"{link.field.name}__in": ids}).delete()
        bulk.delete(Transaction, batch["id"])

    write_in_batches(bulk.load(rows, "id"), delete, atomic=atomic)
