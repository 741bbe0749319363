"""Cached counts of each customer's pending rows, for ranking customers without reading their transactions."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import BooleanField, Count, ExpressionWrapper, F, FloatField, Q, QuerySet, Sum
from django.db.models.functions import Abs

from core.db import bulk
from core.db.batched_writes import Atomic
from transactions.ledger.models import Customer, Transaction
from transactions.review.models import Backlog

PENDING = Q(source=Transaction.Source.MODEL, auto_accepted=False)
CUSTOMERS_PER_BATCH = 200


def refresh_backlogs(customers: Sequence[int], *, atomic: Atomic = transaction.atomic) -> None:
    doubt = Sum(Abs("amount") * (1 - F("confidence")), filter=PENDING, default=0, output_field=FloatField())
    for some in bulk.chunks(sorted(customers), CUSTOMERS_PER_BATCH):
        rows = Transaction.objects.ready().filter(customer__in=some).order_by("customer")
        counts = rows.values_list("customer").annotate(Count("pk"), pending=Count("pk", filter=PENDING), doubt=doubt)
        backlogs = [Backlog(customer, count, pending, round(cents)) for customer, count, pending, cents in counts]
        with atomic():
            Backlog.objects.bulk_create(
                backlogs, update_conflicts=True, unique_fields=["customer"], update_fields=["rows", "pending", "doubt"]
            )
            Backlog.objects.filter(customer__in={*some} - {backlog.pk for backlog in backlogs}).delete()


def customers_to_review(user: User) -> QuerySet[Customer]:
    """Customers with pending rows: real before sample, then assigned to `user`, then by amount in doubt."""
    assigned = Customer.assignees.through.objects.filter(user=user).values("customer")
    waiting = Customer.objects.visible_to(user).filter(backlog__pending__gt=0).select_related("backlog")
    is_assigned = ExpressionWrapper(Q(pk__in=assigned), output_field=BooleanField())
    return waiting.order_by("is_sample", is_assigned.desc(), "-backlog__doubt", "pk")
