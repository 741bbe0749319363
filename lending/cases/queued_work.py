"""Queued jobs that would change a customer's rows. A decision does their work for that customer first.

A case's pages do not, since such a job can take seconds, and a page changes nothing that cannot follow it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.core.cache import caches
from django.db import transaction

from core.jobs.models import Job
from core.jobs.registry import Task
from lending.cases.holds import statements_of
from transactions.enrichment.re_enrich import re_enrich_batch, reference_data
from transactions.enrichment.tasks import enrich_stored
from transactions.learning.reclassify import reclassify
from transactions.learning.tasks import follow_history, reclassify_customers
from transactions.ledger.models import Action, Customer, Label, Transaction
from transactions.ledger.row_versions import rows_version
from transactions.review.backlog import refresh_backlogs
from transactions.review.categorise import recategorise
from transactions.review.propagate_labels import reclassify_after_labels
from transactions.review.tasks import after_enrichment, after_import, apply_rule, learn_from_labels, reclassify_customer

Arguments = dict[str, Any]


class QueuedWork(NamedTuple):
    tasks: tuple[Task, ...]
    do_for: Callable[[Customer, list[Arguments]], object]


def _enrich(customer: Customer, jobs: list[Arguments]) -> None:
    re_enrich_batch([customer.pk], by=None)


def _learn(customer: Customer, jobs: list[Arguments]) -> None:
    """As the jobs would, so that each label still knows which rows followed it."""
    actions = Action.objects.filter(pk__in=[job["action"] for job in jobs]).order_by("pk")
    results = [reclassify_after_labels(one, atomic=transaction.atomic, only=customer) for one in actions]
    if any(deferred for _, deferred in results):
        _classify(customer, jobs)


def _classify(customer: Customer, jobs: list[Arguments]) -> None:
    reclassify(Transaction.objects.ready().filter(customer=customer))
    refresh_backlogs([customer.pk])


def _apply_rules(customer: Customer, jobs: list[Arguments]) -> None:
    recategorise(Transaction.objects.ready().filter(customer=customer))


# Each can queue the ones after it.
STEPS = (
    QueuedWork((enrich_stored,), _enrich),
    QueuedWork((learn_from_labels,), _learn),
    QueuedWork((follow_history, reclassify_customers, reclassify_customer), _classify),
    QueuedWork((after_enrichment, after_import, apply_rule), _apply_rules),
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
        if jobs := {pk: arguments for pk, arguments in _jobs_for(customer, step).items() if pk not in done}:
            step.do_for(customer, list(jobs.values()))
            done |= set(jobs)
    caches["process"].set(key, ((lists, rows_version(customer.pk)), done))


def _jobs_for(customer: Customer, step: QueuedWork) -> dict[int, Arguments]:
    jobs = Job.objects.not_done().filter(name__in=[task.name for task in step.tasks])
    waiting = list(jobs.values_list("pk", "arguments"))
    statements = set(statements_of(customer).values_list("pk", flat=True)) if waiting else set()
    return {pk: arguments for pk, arguments in waiting if _bears_on(customer, statements, arguments)}


def _bears_on(customer: Customer, statements: set[int], arguments: Arguments) -> bool:
    if "action" in arguments:
        return Label.objects.filter(action=arguments["action"], transaction__customer=customer).exists()
    if "statement" in arguments:
        return arguments["statement"] in statements
    if "counterparty" in arguments:
        return customer.transactions.filter(counterparty=arguments["counterparty"]).exists()
    return customer.pk in arguments.get("customers", [arguments.get("customer", customer.pk)])
