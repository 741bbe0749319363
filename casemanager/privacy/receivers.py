"""Receivers for the ledger's signals."""

from casemanager.privacy.models import Erasure
from core.errors import ConflictError
from transactions.ledger.models import Statement


def refuse_erased_customer(*, statement: Statement, **_: object) -> None:
    if statement.customer and Erasure.objects.unfinished().filter(customer_id=statement.customer.pk).exists():
        raise ConflictError("This customer is being erased, so nothing more can be stored for them.")
