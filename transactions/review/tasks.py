from typing import Any

from django.template.defaultfilters import pluralize
from django.urls import reverse

from transactions.jobs.models import Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.ledger import bulk
from transactions.ledger.models import Action, Customer, Transaction
from transactions.review import automation, teaching
from transactions.review.backlog import COUNTED_AT_ONCE, refresh_backlogs
from transactions.review.matching import within_reach
from transactions.review.models import Rule


@task("Learning from a correction")
def teach(run: Run, action: int) -> dict[str, Any]:
    moved = sum(teaching.teach(done, atomic=run.atomic) for done in Action.objects.filter(pk=action))
    return {"moved": moved, "message": f"{moved or 'No'} other row{pluralize(moved)} moved."}


@task("Preparing a statement for review")
def after_import(run: Run, statement: int) -> None:
    """A rule made while the statement was importing could not see its rows, so rules are applied once more."""
    automation.recategorise(Transaction.objects.ready().filter(statement=statement), atomic=run.atomic)
    _count(run, Customer.objects.filter(accounts__coverages__statement=statement).distinct())


@task("Applying rules again", queue=Queue.BULK)
def after_enrichment(run: Run, customers: list[int]) -> None:
    for some in bulk.chunks(customers):
        automation.recategorise(Transaction.objects.ready().filter(customer__in=some), atomic=run.atomic)
        _count(run, Customer.objects.filter(pk__in=some))


@task("Counting what is left to review", queue=Queue.BULK)
def count_backlogs(run: Run) -> None:
    _count(run, Customer.objects.all())


def _count(run: Run, customers: Any) -> None:
    for some in bulk.chunks(list(customers.values_list("pk", flat=True)), COUNTED_AT_ONCE // 10):
        with run.atomic():
            refresh_backlogs(some)


@task("Applying a rule to all customers", queue=Queue.BULK)
def apply_rule(run: Run, rule: int, was_changed: bool) -> dict[str, Any]:
    """A rule that was changed may hold rows that it no longer reaches."""
    reached = [within_reach(found) for found in Rule.objects.filter(pk=rule)]
    held = [Transaction.objects.filter(rule_id=rule)] if was_changed else []
    changed = sum(automation.recategorise(rows, atomic=run.atomic, progress=run.progress) for rows in reached + held)
    return {"message": f"{changed:,} row{pluralize(changed)} changed.", "url": reverse("review:rules")}
