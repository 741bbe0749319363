"""Queues a check when something changes for a borrower. An import's own follow-up jobs would be one for every file."""

from django.db.models.signals import post_save

from lending.cases.events import case_changed
from lending.cases.models import Case, Event
from lending.monitoring.tasks import queue_checks, queue_checks_of
from transactions.enrichment.models import Check
from transactions.ledger.events import findings_changed
from transactions.ledger.models import Statement

# The acts that start or end a loan. Each also changes what the customer's other loans are checked against.
LOAN_ACTIONS = {"offer_lapsed", "settled", "outcome", "remove_outcome"}
# These do so only where a loan is already monitored.
DECISION_ACTIONS = {"decide", "second", "offer", "offer_accepted", "move"}


def connect() -> None:
    post_save.connect(check_after_import, Statement)
    post_save.connect(check_after_lookup, Check)
    findings_changed.connect(check_after_corrections)
    case_changed.connect(check_after_act)


def check_after_import(*, instance: Statement, **_: object) -> None:
    """Not only on `rows_published`: a statement that adds no rows can still cover more days, or replace rows."""
    if instance.status == Statement.Status.READY:
        queue_checks(Case.objects.filter(customer__in=instance.coverages.values("account__customer")))


def check_after_lookup(*, instance: Check, **_: object) -> None:
    queue_checks_of([instance.customer_id])


def check_after_corrections(*, customers: list[int], **_: object) -> None:
    queue_checks_of(customers)


def check_after_act(*, case: Case, event: Event, **_: object) -> None:
    if event.action in LOAN_ACTIONS:
        queue_checks_of([case.customer_id])
    elif event.action in DECISION_ACTIONS:
        queue_checks(Case.objects.filter(customer=case.customer_id, monitoring__isnull=False))
