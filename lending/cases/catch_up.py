"""Background work that a case cannot be assessed without. If it is still outstanding, it is done at once."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from core.jobs.models import Job
from lending.cases.holds import statements_of
from transactions.alerts.run_rules import run_live_rules
from transactions.alerts.tasks import check_statement
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.reclassify import reclassify
from transactions.learning.tasks import follow_history
from transactions.ledger.models import Customer, Transaction
from transactions.review.backlog import refresh_backlogs


def catch_up(customer: Customer) -> None:
    _classify_with_live_model(customer)
    _check_new_statements_for_fraud(customer)


def classify_if_history_changed(customer: Customer) -> None:
    """An import, an undo or an account's new type can change the categories of the customer's other rows.

    Only a decision calls this, because a page would repeat the work each time until the job had run.
    """
    waiting = _outstanding(follow_history.jobs())
    statements = {arguments.get("statement") for arguments in waiting}
    is_named = any(customer.pk in arguments.get("customers", ()) for arguments in waiting)
    if is_named or statements.intersection(statements_of(customer).values_list("pk", flat=True)):
        reclassify(Transaction.objects.ready().filter(customer=customer))
        refresh_backlogs([customer.pk])


def _outstanding(jobs: QuerySet[Job]) -> list[dict[str, Any]]:
    """The arguments of those that are not done."""
    return list(jobs.filter(status__in=set(Job.Status) - {Job.Status.DONE}).values_list("arguments", flat=True))


def _classify_with_live_model(customer: Customer) -> None:
    """A promotion or rollback reclassifies only the customers who have an open case at the time."""
    live = live_version(ModelVersion.Kind.CLASSIFIER, sample=customer.is_sample)
    rows = Transaction.objects.ready().unreviewed().filter(customer=customer)
    if live and rows.exclude(model_version_id=live.pk).exists():
        reclassify(rows)
        refresh_backlogs([customer.pk])


def _check_new_statements_for_fraud(customer: Customer) -> None:
    """A statement's rows are visible before the job that checks them has run. That job skips the alerts raised here."""
    if unchecked := {arguments["statement"] for arguments in _outstanding(check_statement.jobs())}:
        theirs = list(unchecked.intersection(statements_of(customer).values_list("pk", flat=True)))
        if theirs:
            run_live_rules(Customer.objects.filter(pk=customer.pk), statements=theirs, atomic=transaction.atomic)
