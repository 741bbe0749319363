from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from casemanager.governance.tasks import enqueue_once
from core.audit.trail import record
from core.errors import InputError
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.learning.models import ModelVersion
from transactions.learning.versions import store_version

Kind = ModelVersion.Kind


@task("challengers.train", "Training a challenger", queue=Queue.BULK)
def train_challenger(run: Run, beside: str, sample: bool, fair_by: str) -> dict[str, Any]:
    from casemanager.challengers import training  # This imports LightGBM, which pages never need.

    kind, train = {
        Kind.FRAUD_RULES: (Kind.FRAUD_CHALLENGER, training.train_fraud_challenger),
        Kind.SCORECARD: (Kind.CREDIT_CHALLENGER, training.train_credit_challenger),
    }[Kind(beside)]
    # If this job is a retry, the interrupted attempt may already have stored its version.
    version = ModelVersion.objects.filter(kind=kind, settings__job=run.job.pk).first()
    if version is None:
        model, metrics, settings = train(sample=sample, fair_by=fair_by, progress=run.progress)
        if not any(metrics["importance"].values()):
            raise InputError("No feature tells the two outcomes apart yet. Try again when there are more labels.")
        with run.atomic():
            fields = {"is_sample": sample, "metrics": metrics, "settings": settings | {"job": run.job.pk}}
            version = store_version(kind, model.to_bytes(), by=run.user, **fields)
    return {"message": f"{version} is a candidate.", "url": version.get_absolute_url(), "version": version.pk}


@transaction.atomic
def start_challenger(*, beside: str, sample: bool, fair_by: str, by: User) -> Job:
    """Queue a challenger to the kind `beside`. `fair_by` names the attribute, if any, to level its errors across."""
    job = enqueue_once(train_challenger, by=by, beside=beside, sample=sample, fair_by=fair_by)
    record("model.train", job, by=by, beside=beside, fair_by=fair_by)
    return job
