from typing import Any

from django.urls import reverse
from django.utils import timezone

from core.jobs.models import Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from explanations.bulk_explanations import explain_rows
from explanations.match_predictions import match
from explanations.models import AttributionComparison, ExternalPredictions, Study
from transactions.learning.live import live_classifier_version
from transactions.learning.tasks import compare_versions, train_classifier
from transactions.ledger.models import Transaction


@task("explanations.compare_attributions", "Asking the other explanation methods")
def compare_attributions(run: Run, opinion: int) -> dict[str, Any]:
    from explanations.run_studies import run_attribution_methods

    pending = AttributionComparison.objects.filter(pk=opinion)
    if not (found := pending.first()):
        return {"message": "The transaction is no longer there."}
    run.progress(0.2, "Running SHAP, LIME and Integrated Gradients…")
    result = run_attribution_methods(found)
    with run.atomic():
        pending.update(result=result, finished_at=timezone.now())
    return {"url": f"{reverse('explanations:opinion', args=[found.transaction_id])}?baseline={found.baseline}"}


@task("explanations.explain_customer", "Explaining a customer's transactions", queue=Queue.BULK)
def explain_customer(run: Run, customer: int) -> dict[str, Any]:
    done = explain_rows(Transaction.objects.ready().filter(customer=customer), atomic=run.atomic, progress=run.progress)
    return {"message": f"Explained {done:,} rows.", "url": reverse("explanations:bulk", args=[customer]), "rows": done}


@task("explanations.run_study", "Studying the model", queue=Queue.BULK)
def run_study(run: Run, study: int) -> dict[str, Any]:
    from explanations.run_studies import study_features, study_methods

    pending = Study.objects.filter(pk=study)
    if not (found := pending.first()):
        return {"message": "Its model version is no longer there."}
    result = (study_features if found.kind == Study.Kind.FEATURES else study_methods)(found, run.progress)
    with run.atomic():
        pending.update(result=result)
    return {"message": f"{found}, measured on {result['rows']:,} rows.", "url": found.get_absolute_url()}


@task(
    "explanations.train_and_compare", "Training on fewer features, and comparing with the live model", queue=Queue.BULK
)
def train_and_compare(run: Run, sample: bool, groups: list[str]) -> dict[str, Any]:
    trained = train_classifier.function(run, dataset=None, sample=sample, groups=groups, seed=0) or {}
    compared = compare_versions.function(run, old=live_classifier_version(sample=sample).pk, new=trained["version"])
    return trained | (compared or {})


@task("explanations.match_predictions", "Matching another system's predictions", queue=Queue.BULK)
def match_predictions(run: Run, system: int) -> dict[str, Any]:
    if waiting := ExternalPredictions.objects.filter(pk=system, matched=None).first():
        match(waiting, atomic=run.atomic)
    if not (done := ExternalPredictions.objects.filter(pk=system).first()):
        return {"message": "The predictions were removed."}
    return {"message": f"Matched {done.matched:,} of {done.rows:,} predictions.", "url": done.get_absolute_url()}
