from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from casemanager.governance import incidents
from casemanager.governance.change_checks import check_change
from casemanager.governance.drift import find_drift
from casemanager.governance.model_kinds import rival_kinds
from casemanager.governance.models import DriftRun, Incident, Limits, Validation
from casemanager.governance.pareto_front import recent_versions
from casemanager.governance.validation import latest_validation, validate
from core.jobs.models import Job, Queue
from core.jobs.registry import Task, task
from core.jobs.runner import Run
from core.notifications.mail import mail_is_set_up
from ml.features.groups import GROUPS
from transactions.learning.datasets import new_corrections
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.tasks import start_training, train_classifier
from transactions.ledger.models import Transaction

Kind = ModelVersion.Kind
VALIDATE_EVERY, KEEP_RUNS_FOR = timedelta(days=7), timedelta(days=400)


def last_job(of: Task, **arguments: Any) -> Job | None:
    named = {f"arguments__{name}": value for name, value in arguments.items()}
    return of.jobs().filter(**named).order_by("pk").last()


def job_to_show(of: Task, **arguments: Any) -> Job | None:
    """The task's latest job with these arguments, if it is unfinished or has failed."""
    job = last_job(of, **arguments)
    return job if job and job.status != Job.Status.DONE else None


@transaction.atomic
def enqueue_once(of: Task, *, by: User | None, **arguments: Any) -> Job:
    """Queue the task, unless a job with the same arguments is unfinished. Return the job either way."""
    job = last_job(of, **arguments)
    return job if job and not job.is_finished else of.enqueue(by=by, **arguments)


@task("governance.check_candidate", "Validating a candidate, and checking it against the live model", queue=Queue.BULK)
def check_candidate(run: Run, version: int) -> dict[str, Any]:
    candidate = ModelVersion.objects.get(pk=version)
    sample = candidate.is_sample
    validation = validate(
        candidate.kind, candidate, sample=sample, progress=lambda done, step: run.progress(done / 2, step)
    )
    with run.atomic():
        validation.save()
    run.progress(0.5, "Comparing it with the live model")
    check = check_change(
        candidate, progress=lambda done: run.progress(0.5 + done / 2, "Working through past decisions")
    )
    return {"message": check.finding, "url": candidate.get_absolute_url()}


@task("governance.validate_model", "Validating a model", queue=Queue.BULK)
def validate_model(run: Run, kind: str, version: int, sample: bool) -> dict[str, Any]:
    """A `version` of 0 is the default for its kind."""
    chosen = ModelVersion.objects.filter(pk=version).first()
    if (version and not chosen) or (sample and not _has_rows(sample=True)):
        return {"message": "The samples were removed before it could run."}
    validation = validate(kind, chosen, sample=sample, progress=run.progress)
    with run.atomic():
        validation.save()
        if chosen == live_version(Kind(kind), sample=sample):
            _queue_emails(incidents.report_fairness(validation))
    url = reverse("governance:report", args=[version]) if version else reverse("governance:default_report")
    return {"message": "The report is ready.", "url": f"{url}?sample={int(sample)}", "validation": validation.pk}


def start_validation(kind: str, version: ModelVersion | None, *, sample: bool, by: User | None) -> Job:
    return enqueue_once(validate_model, by=by, kind=kind, version=version.pk if version else 0, sample=sample)


@task("governance.measure_versions", "Measuring recent versions on the same rows", queue=Queue.BULK)
def measure_versions(run: Run, kind: str, sample: bool) -> dict[str, Any]:
    versions, validations = recent_versions(Kind(kind), sample=sample), []
    for done, version in enumerate(versions):
        run.progress(done / len(versions), f"Measuring {str(version).lower()}")
        validations.append(validate(version.kind, version, sample=sample, among=versions))
    with run.atomic():
        Validation.objects.filter(kind__in=rival_kinds(Kind(kind)), is_sample=sample).exclude(among="").delete()
        Validation.objects.bulk_create(validations)
    return {"url": reverse("governance:choose", query={"kind": kind, "sample": int(sample)})}


@task("governance.train_and_measure", "Training a candidate, and measuring it beside the others", queue=Queue.BULK)
def train_and_measure(run: Run, dataset: int, sample: bool) -> dict[str, Any]:
    trained = train_classifier.function(run, dataset=dataset, sample=sample, groups=list(GROUPS), seed=0) or {}
    check_candidate.function(run, version=trained["version"])
    measure_versions.function(run, kind=Kind.CLASSIFIER, sample=sample)
    return trained


@task("governance.check_drift", "Looking for drift", queue=Queue.BULK)
def check_drift(run: Run, sample: bool) -> dict[str, Any]:
    found = find_drift(sample=sample, progress=run.progress)
    if found is None:
        return {"message": "There are no transactions to look at."}
    with run.atomic():
        found.save()
        DriftRun.objects.filter(created_at__lt=timezone.now() - KEEP_RUNS_FOR).delete()
        _queue_emails(opened := incidents.report_drift(found))
    return {"message": f"New incidents: {len(opened)}.", "url": f"{reverse('governance:drift')}?sample={int(sample)}"}


@task("governance.monitor", "Monitoring the live models", queue=Queue.BULK, every=timedelta(days=1))
def monitor(run: Run) -> None:
    """Check for drift, and validate each live model that has no recent validation. Samples are static, so skip them."""
    if _has_rows(sample=False):
        start_monitoring(sample=False)


def start_monitoring(*, sample: bool) -> None:
    enqueue_once(check_drift, by=None, sample=sample)
    for kind in Kind:
        version = live_version(kind, sample=sample)
        last = latest_validation(kind, version, sample=sample)
        if (version or kind == Kind.SCORECARD) and not (last and last.created_at > timezone.now() - VALIDATE_EVERY):
            start_validation(kind, version, sample=sample, by=None)


@task("governance.train_if_due", "Seeing whether a new candidate is due", queue=Queue.BULK, every=timedelta(hours=1))
def train_if_due(run: Run) -> dict[str, Any]:
    wanted, corrections = Limits.in_force().train_after, new_corrections(sample=False)
    if wanted and corrections >= wanted and not train_classifier.jobs().unfinished().exists():
        live = live_version(Kind.CLASSIFIER)
        with run.atomic():
            job = start_training(by=None, groups=live.settings.get("groups", GROUPS) if live else GROUPS)
        return {"message": f"Training a candidate, after {corrections:,} corrections.", "url": job.get_absolute_url()}
    return {"message": f"Corrections that are in no dataset: {corrections:,}."}


@task("governance.email_incident", "Emailing about an incident")
def email_incident(run: Run, incident: int) -> dict[str, Any]:
    sent = sum(map(incidents.send_email, Incident.objects.filter(pk=incident)))
    return {"message": f"Addresses sent to: {sent}."}


def _queue_emails(opened: list[Incident]) -> None:
    for incident in opened:
        if mail_is_set_up() and not incident.is_sample:
            email_incident.enqueue(by=None, incident=incident.pk)


def _has_rows(*, sample: bool) -> bool:
    return Transaction.objects.ready().filter(customer__is_sample=sample).exists()
