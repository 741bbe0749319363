"""How many of each customer's transactions are still to be reviewed."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Q

from transactions.ledger.models import Customer, Transaction


class ReviewProgress(NamedTuple):
    rows: int
    pending: int

    @property
    def settled(self) -> int:
        return self.rows - self.pending


def review_progress(customers: Sequence[Customer]) -> dict[int, ReviewProgress]:
    """Progress by customer id. Customers with no transactions are left out."""
    counts = (
        Transaction.objects.ready()
        .filter(customer__in=customers)
        .values_list("customer")
        .annotate(Count("pk"), pending=Count("pk", filter=Q(source=Transaction.Source.MODEL, auto_accepted=False)))
    )
    return {customer: ReviewProgress(rows, pending) for customer, rows, pending in counts}
