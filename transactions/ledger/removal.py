"""Deleting transactions, with all that hangs on them."""

from django.db import transaction
from django.db.models import QuerySet

from transactions.ledger import bulk
from transactions.ledger.models import Transaction
from transactions.ledger.pacing import Atomic, write_in_batches

COLLECTED_AT_ONCE = 5000


def delete_rows(rows: QuerySet[Transaction], *, atomic: Atomic = transaction.atomic) -> None:
    """In batches, since Django holds in memory whatever one call deletes."""

    def delete(ids: list[int]) -> None:
        for some in bulk.chunks(ids, COLLECTED_AT_ONCE):
            Transaction.objects.filter(pk__in=some).only("pk").delete()

    write_in_batches(bulk.load(rows, "id"), lambda batch: delete(batch["id"].to_list()), atomic=atomic)
