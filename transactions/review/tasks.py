from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from core.db import bulk
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.learning.events import MODEL_PROMOTED, ROWS_RECLASSIFIED
from transactions.learning.reclassify import reclassify
from transactions.ledger.events import ROWS_ENRICHED, STATEMENT_IMPORTED
from transactions.ledger.follow_ups import join_follow_ups
from transactions.ledger.models import Action, Category, Customer, Transaction
from transactions.review import accept_thresholds, propagate_labels, spot_checks
from transactions.review.backlog import refresh_backlogs
from transactions.review.categorise import recategorise
from transactions.review.category_migration import move_rows_back, move_rows_out
from transactions.review.match_rules import candidate_rows
from transactions.review.models import AcceptPolicy, Rule


@task("review.learn_from_labels", "Learning from a correction")
def learn_from_labels(run: Run, action: int) -> dict[str, Any]:
    labelling = Action.objects.filter(pk=action).first()
    moved, deferred = propagate_labels.reclassify_after_labels(labelling, atomic=run.atomic) if labelling else (0, [])
    waiting = reclassify_customer.jobs().filter(status=Job.Status.QUEUED)
    for customer in deferred:
        if not waiting.filter(arguments__customer=customer).exists():  # One job serves a whole run of corrections.
            reclassify_customer.enqueue(by=None, customer=customer)
    return {"moved": moved, "message": f"{moved:,} other row{pluralize(moved)} moved." if moved else "No others moved."}


@task("review.reclassify_customer", "Carrying corrections to a customer's other rows", queue=Queue.BULK)
def reclassify_customer(run: Run, customer: int) -> None:
    reclassify(Transaction.objects.filter(customer=customer), atomic=run.atomic)
    refresh_backlogs([customer], atomic=run.atomic)


@task("review.after_import", "Preparing a statement for review", after=[STATEMENT_IMPORTED])
def after_import(run: Run, statement: int) -> None:
    """Apply any rule or threshold that was set during the import, while the statement's rows were hidden."""
    statements = join_follow_ups(run, statement)
    if Rule.objects.exists() or AcceptPolicy.objects.exists():
        recategorise(Transaction.objects.ready().filter(statement__in=statements), atomic=run.atomic)
    _refresh_backlogs(run, Customer.objects.filter(accounts__coverages__statement__in=statements).distinct())


@task("review.after_enrichment", "Applying rules again", queue=Queue.BULK, after=[ROWS_ENRICHED])
def after_enrichment(run: Run, customers: list[int]) -> None:
    for some in bulk.chunks(customers):
        recategorise(Transaction.objects.ready().filter(customer__in=some), atomic=run.atomic)
        _refresh_backlogs(run, Customer.objects.filter(pk__in=some))


@task("review.after_reclassifying", "Counting rows to review", after=[ROWS_RECLASSIFIED])
def after_reclassifying(run: Run, customers: list[int]) -> None:
    _refresh_backlogs(run, Customer.objects.filter(pk__in=customers))


@task("review.apply_rule", "Applying a rule to all customers", queue=Queue.BULK)
def apply_rule(run: Run, rule: int, was_changed: bool) -> dict[str, Any]:
    """Recategorise the rows that a rule may match and, if it was edited, those that it matched before."""
    candidates = [candidate_rows(found) for found in Rule.objects.filter(pk=rule)]
    matched_before = [Transaction.objects.filter(rule_id=rule)] if was_changed else []
    changed = sum(recategorise(rows, atomic=run.atomic, progress=run.progress) for rows in candidates + matched_before)
    return {"message": f"{changed:,} row{pluralize(changed)} changed.", "url": reverse("review:rules")}


@task("review.apply_accept_policy", "Setting the auto-accept threshold", queue=Queue.BULK, after=[MODEL_PROMOTED])
def apply_accept_policy(run: Run, version: int | None = None) -> dict[str, Any]:
    """Recompute and apply the thresholds. It also runs when a `version` is promoted, as that needs its own."""
    if not AcceptPolicy.objects.exists():
        return {"message": "Auto-accept is off."}
    with run.atomic():
        accept_thresholds.set_thresholds(by=run.user)
    changed = recategorise(Transaction.objects.ready(), atomic=run.atomic, progress=run.progress)
    with run.atomic():
        spot_checks.draw_checks()
    return {"message": f"{changed:,} row{pluralize(changed)} changed.", "url": reverse("review:auto_accept")}


@task("review.move_rows_out_of_category", "Moving rows out of a category", queue=Queue.BULK)
def move_rows_out_of_category(run: Run, category: str) -> dict[str, Any]:
    for retired in Category.objects.filter(pk=category, is_retired=True):
        move_rows_out(retired, atomic=run.atomic, progress=run.progress)
    return {"message": "The model and the rules no longer give this category.", "url": reverse("review:categories")}


@task("review.move_rows_back_to_category", "Moving rows back into a category", queue=Queue.BULK)
def move_rows_back_to_category(run: Run, category: str, out_of: str) -> dict[str, Any]:
    for restored in Category.objects.active().filter(pk=category):
        move_rows_back(restored, out_of=out_of, atomic=run.atomic, progress=run.progress)
    return {"message": "The category has its rows and rules again.", "url": reverse("review:category", args=[category])}


@task(
    "review.count_backlogs",
    "Counting what is left to review, and drawing spot checks",
    queue=Queue.BULK,
    every=timedelta(days=1),
)
def count_backlogs(run: Run) -> None:
    _refresh_backlogs(run, Customer.objects.all())
    with run.atomic():
        spot_checks.draw_checks()


def _refresh_backlogs(run: Run, customers: QuerySet[Customer]) -> None:
    refresh_backlogs(list(customers.values_list("pk", flat=True)), atomic=run.atomic)
