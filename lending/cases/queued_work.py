"""Queued jobs that would change a customer's rows. A decision does their work for that customer first.

A case's pages do not, since such a job can take seconds, and a page changes nothing that cannot follow it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.core.cache import caches

from core.jobs.models import Job
from core.jobs.registry import Task
from lending.cases.holds import statements_of
from transactions.enrichment.re_enrich import re_enrich_batch, reference_data
from transactions.enrichment.tasks import enrich_stored
from transactions.learning.reclassify import reclassify
from transactions.learning.tasks import follow_history, reclassify_customers
from transactions.ledger.models import Customer, Transaction
from transactions.ledger.row_versions import rows_version
from transactions.review.backlog import refresh_backlogs
from transactions.review.categorise import recategorise
from transactions.review.tasks import after_enrichment, apply_rule, reclassify_customer

UNDONE = set(Job.Status) - {Job.Status.DONE}


class QueuedWork(NamedTuple):
    tasks: tuple[Task, ...]
    do_for: Callable[[Customer], object]


def _enrich(customer: Customer) -> None:
    re_enrich_batch([customer.pk], by=None)


def _classify(customer: Customer) -> None:
    reclassify(Transaction.objects.ready().filter(customer=customer))
    refresh_backlogs([customer.pk])


def _apply_rules(customer: Customer) -> None:
    recategorise(Transaction.objects.ready().filter(customer=customer))


# Each can queue the ones after it.
STEPS = (
    QueuedWork((enrich_stored,), _enrich),
    QueuedWork((follow_history, reclassify_customers, reclassify_customer), _classify),
    QueuedWork((after_enrichment, apply_rule), _apply_rules),
)


def do_queued_work(customer: Customer) -> None:
    """The jobs stay queued for their other customers, so this process remembers which it has done for this one."""
    if not any(_jobs_for(customer, step) for step in STEPS):
        return
    key, lists = f"queued_work:{customer.pk}", reference_data()  # One waiting job serves many edits to the lists.
    state, done = caches["process"].get(key, (None, set()))
    if state != (lists, rows_version(customer.pk)):
        done = set()
    for step in STEPS:
        if jobs := _jobs_for(customer, step) - done:
            step.do_for(customer)
            done |= jobs
    caches["process"].set(key, ((lists, rows_version(customer.pk)), done))


def _jobs_for(customer: Customer, step: QueuedWork) -> set[int]:
    jobs = Job.objects.filter(name__in=[task.name for task in step.tasks], status__in=UNDONE)
    waiting = list(jobs.values_list("pk", "arguments"))
    statements = set(statements_of(customer).values_list("pk", flat=True)) if waiting else set()
    return {pk for pk, arguments in waiting if _bears_on(customer, statements, arguments)}


def _bears_on(customer: Customer, statements: set[int], arguments: dict[str, Any]) -> bool:
    if "statement" in arguments:
        return arguments["statement"] in statements
    if "counterparty" in arguments:
        return customer.transactions.filter(counterparty=arguments["counterparty"]).exists()
    return customer.pk in arguments.get("customers", [arguments.get("customer", customer.pk)])
