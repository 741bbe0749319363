"""Background work that a case cannot be assessed without. If it is still outstanding, it is done at once."""

from django.core.cache import caches
from django.db import transaction

from lending.cases.holds import statements_of
from transactions.alerts.run_rules import run_live_rules
from transactions.alerts.tasks import check_statement
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.reclassify import reclassify
from transactions.ledger.models import Customer, Transaction
from transactions.ledger.row_versions import rows_version
from transactions.review.backlog import refresh_backlogs


def catch_up(customer: Customer) -> None:
    _classify_with_live_model(customer)
    _check_new_statements_for_fraud(customer)


def _classify_with_live_model(customer: Customer) -> None:
    """A promotion or rollback reclassifies only the customers who have an open case at the time."""
    live = live_version(ModelVersion.Kind.CLASSIFIER, sample=customer.is_sample)
    key, state = f"classified:{customer.pk}", (live and live.pk, rows_version(customer.pk))
    if live is None or caches["process"].get(key) == state:
        return
    rows = Transaction.objects.ready().unreviewed().filter(customer=customer)
    if rows.exclude(model_version_id=live.pk).exists():
        reclassify(rows)
        refresh_backlogs([customer.pk])
    else:
        caches["process"].set(key, state, timeout=None)


def _check_new_statements_for_fraud(customer: Customer) -> None:
    """A statement's rows are visible before the job that checks them has run. That job skips the alerts raised here."""
    waiting = check_statement.jobs().not_done().values_list("arguments", flat=True)
    if unchecked := {arguments["statement"] for arguments in waiting}:
        theirs = list(unchecked.intersection(statements_of(customer).values_list("pk", flat=True)))
        if theirs:
            run_live_rules(Customer.objects.filter(pk=customer.pk), statements=theirs, atomic=transaction.atomic)
