"""How far the review of each customer has come."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Q

from transactions.ledger.models import Customer, Transaction


class Progress(NamedTuple):
    rows: int
    pending: int

    @property
    def settled(self) -> int:
        return self.rows - self.pending


def progress_of(customers: Sequence[Customer]) -> dict[int, Progress]:
    """By customer id, for those who have rows."""
    counts = (
        Transaction.objects.ready()
        .filter(customer__in=customers)
        .values_list("customer")
        .annotate(Count("pk"), pending=Count("pk", filter=Q(source=Transaction.Source.MODEL, auto_accepted=False)))
    )
    return {customer: Progress(rows, pending) for customer, rows, pending in counts}
