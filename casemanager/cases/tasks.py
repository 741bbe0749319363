from typing import Any

from django.urls import reverse

from casemanager.cases import scorecards
from casemanager.cases.assessing import assess_now, summarise
from casemanager.cases.models import Case
from transactions.jobs.models import Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.learning.models import ModelVersion
from transactions.learning.reclassifying import reclassify
from transactions.learning.versions import store_version
from transactions.ledger.models import Transaction


@task("Assessing open cases again", queue=Queue.BULK)
def assess_open_cases(run: Run, statement: int | None = None, customers: list[int] | None = None) -> None:
    """Those of one statement's customers, or of `customers`, or else all."""
    cases = Case.objects.filter(status__in=Case.WORKABLE).select_related("customer")
    if statement is not None:
        cases = cases.filter(customer__accounts__coverages__statement=statement).distinct()
    if customers is not None:
        cases = cases.filter(customer__in=customers)
    for done, case in enumerate(chosen := list(cases)):
        run.progress(done / len(chosen))
        assess_now(case)


@task("Classifying open cases again", queue=Queue.BULK)
def follow_promotion(run: Run, version: int) -> None:
    """Decided cases keep their decisions, whatever becomes of their rows."""
    if ModelVersion.objects.filter(pk=version, kind=ModelVersion.Kind.CLASSIFIER).exists():
        rows = Transaction.objects.filter(customer__in=Case.objects.open().values("customer"))
        reclassify(rows, atomic=run.atomic, progress=run.progress)
    assess_open_cases.function(run)


@task("Scoring imported loans", queue=Queue.BULK)
def assess_past_loans(run: Run) -> None:
    unscored = Case.objects.with_outcome().filter(recommendation="").select_related("customer")
    for done, case in enumerate(cases := list(unscored)):
        run.progress(done / len(cases))
        summarise(case, scorecards.as_at_application(case))


@task("Fitting a scorecard", queue=Queue.BULK)
def fit_scorecard(run: Run, sample: bool = False) -> dict[str, Any]:
    loans = scorecards.measure_past_loans(sample=sample, progress=lambda share: run.progress(share, "Measuring loans"))
    scorecard, fields = scorecards.fit_to(loans, sample=sample)
    with run.atomic():
        version = store_version(ModelVersion.Kind.SCORECARD, scorecard.to_bytes(), by=run.user, **fields)
    return {
        "version": version.pk,
        "message": f"{version} is a candidate, with a held-out AUC of {version.metrics['auc']:.3f}.",
        "url": reverse("cases:scorecard", args=[version.pk]),
    }
