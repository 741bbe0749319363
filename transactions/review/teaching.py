"""A label teaches at once: the customer's other rows from that counterparty are classified again."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet

from transactions.learning.reclassifying import reclassify
from transactions.ledger import bulk
from transactions.ledger.models import Action, Transaction
from transactions.ledger.pacing import Atomic
from transactions.review.backlog import refresh_backlogs

NAMED_AT_MOST = 2000


def teach(action: Action, *, atomic: Atomic) -> int:
    """Returns how many rows moved to another category. After an undo, this is what makes the model forget."""
    moved = 0
    for customer, related in _related_rows(action):
        moved += reclassify(related, atomic=atomic)
        refresh_backlogs([customer], atomic=atomic)
    return moved


def _related_rows(action: Action) -> Iterator[tuple[int, QuerySet[Transaction]]]:
    """Customer by customer. Rows that name no counterparty are related by their wording."""
    labelled = Transaction.objects.filter(pk__in=action.labels.values("transaction"))
    dealings = bulk.load(labelled.distinct(), "customer_id", "counterparty_id", "wording_id")
    for (customer,), theirs in dealings.partition_by("customer_id", as_dict=True).items():
        rows = Transaction.objects.ready().filter(customer=customer)
        named = theirs["counterparty_id"].drop_nulls().unique().to_list()
        unnamed = theirs.filter(theirs["counterparty_id"].is_null())["wording_id"].to_list()
        if len(named) + len(unnamed) <= NAMED_AT_MOST:
            rows = rows.filter(Q(counterparty__in=named) | Q(counterparty=None, wording__in=unnamed))
        yield customer, rows
