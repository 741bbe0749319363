from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.urls import reverse

from core.db import bulk
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from lending.cases import scorecard_training
from lending.cases.assessments import assess_case, save_summary, summary_of
from lending.cases.models import Case
from lending.cases.policy_drafts import calculate_as_it_stood
from lending.policy.events import POLICY_CHANGED
from lending.policy.models import PolicyVersion
from transactions.imports.linked_customers import in_extracts
from transactions.imports.tasks import find_links_in_extracts
from transactions.learning.events import MODEL_PROMOTED, ROWS_RECLASSIFIED
from transactions.learning.models import ModelVersion
from transactions.learning.reclassify import reclassify
from transactions.learning.versions import store_version
from transactions.ledger.events import CUSTOMERS_CHANGED, ROWS_ENRICHED, STATEMENT_IMPORTED, STATEMENT_UNDONE
from transactions.ledger.follow_ups import join_follow_ups
from transactions.ledger.models import Transaction


@task(
    "cases.assess_open_cases",
    "Assessing open cases again",
    queue=Queue.BULK,
    after=[STATEMENT_IMPORTED, STATEMENT_UNDONE, ROWS_ENRICHED, ROWS_RECLASSIFIED, CUSTOMERS_CHANGED, POLICY_CHANGED],
    every=timedelta(hours=1),
)
def assess_open_cases(run: Run, statement: int | None = None, customers: list[int] | None = None) -> None:
    """Reassess the open cases of a statement's customers, or of `customers`, or else all open cases."""
    cases = Case.objects.open().select_related("customer")
    if statement is not None:
        cases = cases.filter(customer__accounts__coverages__statement__in=join_follow_ups(run, statement)).distinct()
    if customers is not None:
        cases = cases.filter(customer__in=customers)
    for done, case in enumerate(chosen := list(cases)):
        run.progress(done / len(chosen))
        if statement is not None:
            queue_comparison(case, statement=statement)
        assess_case(case)


def queue_comparison(case: Case, **only: int) -> None:
    """Rows that came in an extract have not been compared with other customers'."""
    if in_extracts(case.customer_id).filter(**only).exists():
        find_links_in_extracts.enqueue(by=None, customer=case.customer_id)


@transaction.atomic
def queue_assessment(customers: Iterable[int]) -> None:
    """Queue a job to reassess these customers' open cases, if they have any.

    An equal job that has not started is reused. It stays locked, so that it cannot start before the caller commits.
    """
    applying = Case.objects.open().filter(customer__in=bulk.id_list(list(customers)))
    if ids := sorted(applying.values_list("customer", flat=True).distinct()):
        waiting = assess_open_cases.jobs().filter(status=Job.Status.QUEUED, arguments={"customers": ids})
        if not waiting.select_for_update(skip_locked=True).first():
            assess_open_cases.enqueue(by=None, queue=Queue.QUICK if len(ids) == 1 else None, customers=ids)


@task("cases.follow_promotion", "Classifying open cases again", queue=Queue.BULK, after=[MODEL_PROMOTED])
def follow_promotion(run: Run, version: int) -> None:
    """Reassess open cases after a promotion, reclassifying their rows if needed. Decisions are not affected."""
    if ModelVersion.objects.filter(pk=version, kind=ModelVersion.Kind.CLASSIFIER).exists():
        rows = Transaction.objects.filter(customer__in=Case.objects.open().values("customer"))
        reclassify(rows, atomic=run.atomic, progress=run.progress)
    assess_open_cases.function(run)


@task("cases.assess_past_loans", "Scoring imported loans", queue=Queue.BULK)
def assess_past_loans(run: Run) -> None:
    unscored = Case.objects.with_outcome().filter(recommendation="").select_related("customer")
    for done, case in enumerate(cases := list(unscored)):
        run.progress(done / len(cases))
        save_summary(case, scorecard_training.as_at_application(case))


@task("cases.store_past_facts", "Preparing past cases for draft policies", queue=Queue.BULK, every=timedelta(days=1))
def store_past_facts(run: Run) -> None:
    """Cases that were closed under release 0.1.0 have none of the facts that a draft is tried on."""
    policy = PolicyVersion.objects.in_force().policy
    lacking = Case.objects.filter(facts={}).exclude(status__in=Case.OPEN).select_related("customer")
    for done, case in enumerate(cases := [case for case in lacking if not case.is_summary]):
        run.progress(done / len(cases))
        Case.objects.filter(pk=case.pk).update(facts=summary_of(calculate_as_it_stood(case, policy))["facts"])


@task("cases.fit_scorecard", "Fitting a scorecard", queue=Queue.BULK)
def fit_scorecard(run: Run, sample: bool = False) -> dict[str, Any]:
    loans = scorecard_training.measure_past_loans(
        sample=sample, progress=lambda share: run.progress(share, "Measuring loans")
    )
    scorecard, fields = scorecard_training.train_scorecard(loans, sample=sample)
    with run.atomic():
        version = store_version(ModelVersion.Kind.SCORECARD, scorecard.to_bytes(), by=run.user, **fields)
    return {
        "version": version.pk,
        "message": f"{version} is a candidate, with a held-out AUC of {version.metrics['auc']:.3f}.",
        "url": reverse("cases:scorecard", args=[version.pk]),
    }
