"""Receivers for the signals of lower apps."""

from django.db.models.signals import post_save

from lending.cases.models import Case
from lending.intake.contacts import customers_with_same_contact
from lending.intake.tasks import follow_import
from transactions.ledger.events import find_same_contact
from transactions.ledger.models import Statement


def connect() -> None:
    find_same_contact.connect(customers_with_same_contact)
    post_save.connect(follow_stopped_import, Statement)


def follow_stopped_import(*, instance: Statement, **_: object) -> None:
    """The next step is then the lender's, so the case must not go on waiting for its applicant."""
    is_stopped = instance.status == Statement.Status.HELD or (
        instance.status == Statement.Status.WAITING and instance.warnings
    )
    if is_stopped and Case.objects.filter(customer=instance.customer_id or 0, status=Case.Status.WAITING).exists():
        follow_import.enqueue(by=None, statement=instance.pk)
