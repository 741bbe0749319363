from typing import Any

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from transactions.jobs.models import Job, Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.learning.reclassifying import reclassify
from transactions.ledger import bulk
from transactions.ledger.models import Action, Category, Customer, Transaction
from transactions.review import acceptance, spot_checks, teaching
from transactions.review.automation import recategorise
from transactions.review.backlog import refresh_backlogs
from transactions.review.matching import within_reach
from transactions.review.models import AcceptPolicy, Rule
from transactions.review.vacating import refill, vacate


@task("Learning from a correction")
def teach(run: Run, action: int) -> dict[str, Any]:
    done = Action.objects.filter(pk=action).first()
    moved, behind = teaching.teach(done, atomic=run.atomic) if done else (0, [])
    waiting = Job.objects.filter(name=catch_up.name, status=Job.Status.QUEUED)
    for customer in behind:
        if not waiting.filter(arguments__customer=customer).exists():  # One job serves a whole run of corrections.
            catch_up.enqueue(by=None, customer=customer)
    return {"moved": moved, "message": f"{moved:,} other row{pluralize(moved)} moved." if moved else "No others moved."}


@task("Carrying corrections to a customer's other rows", queue=Queue.BULK)
def catch_up(run: Run, customer: int) -> None:
    reclassify(Transaction.objects.filter(customer=customer), atomic=run.atomic)
    refresh_backlogs([customer], atomic=run.atomic)


@task("Preparing a statement for review")
def after_import(run: Run, statement: int) -> None:
    """A rule or a threshold that was set while the statement was importing could not see its rows."""
    if Rule.objects.exists() or AcceptPolicy.objects.exists():
        recategorise(Transaction.objects.ready().filter(statement=statement), atomic=run.atomic)
    _count(run, Customer.objects.filter(accounts__coverages__statement=statement).distinct())


@task("Applying rules again", queue=Queue.BULK)
def after_enrichment(run: Run, customers: list[int]) -> None:
    for some in bulk.chunks(customers):
        recategorise(Transaction.objects.ready().filter(customer__in=some), atomic=run.atomic)
        _count(run, Customer.objects.filter(pk__in=some))


@task("Applying a rule to all customers", queue=Queue.BULK)
def apply_rule(run: Run, rule: int, was_changed: bool) -> dict[str, Any]:
    """A rule that was changed may hold rows that it no longer reaches."""
    reached = [within_reach(found) for found in Rule.objects.filter(pk=rule)]
    held = [Transaction.objects.filter(rule_id=rule)] if was_changed else []
    changed = sum(recategorise(rows, atomic=run.atomic, progress=run.progress) for rows in reached + held)
    return {"message": f"{changed:,} row{pluralize(changed)} changed.", "url": reverse("review:rules")}


@task("Setting the auto-accept threshold", queue=Queue.BULK)
def apply_accept_policy(run: Run, version: int | None = None) -> dict[str, Any]:
    """It also follows the promotion of a `version`, whose threshold must be proved afresh."""
    if not AcceptPolicy.objects.exists():
        return {"message": "Auto-accept is off."}
    with run.atomic():
        acceptance.set_thresholds(by=run.user)
    changed = recategorise(Transaction.objects.ready(), atomic=run.atomic, progress=run.progress)
    with run.atomic():
        spot_checks.draw_checks()
    return {"message": f"{changed:,} row{pluralize(changed)} changed.", "url": reverse("review:auto_accept")}


@task("Moving rows out of a category", queue=Queue.BULK)
def vacate_category(run: Run, category: str) -> dict[str, Any]:
    for gone in Category.objects.filter(pk=category, is_retired=True):
        vacate(gone, atomic=run.atomic, progress=run.progress)
    return {"message": "The model and the rules no longer give this category.", "url": reverse("review:categories")}


@task("Moving rows back into a category", queue=Queue.BULK)
def refill_category(run: Run, category: str, out_of: str) -> dict[str, Any]:
    for restored in Category.objects.active().filter(pk=category):
        refill(restored, out_of=out_of, atomic=run.atomic, progress=run.progress)
    return {"message": "The category has its rows and rules again.", "url": reverse("review:category", args=[category])}


@task("Counting what is left to review, and drawing spot checks", queue=Queue.BULK)
def count_backlogs(run: Run) -> None:
    _count(run, Customer.objects.all())
    with run.atomic():
        spot_checks.draw_checks()


def _count(run: Run, customers: QuerySet[Customer]) -> None:
    refresh_backlogs(list(customers.values_list("pk", flat=True)), atomic=run.atomic)
