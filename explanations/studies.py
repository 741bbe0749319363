"""Starting studies of the live model, and trying the feature set that one proposes."""

from django.contrib.auth.models import User
from django.db import transaction

from core.audit.trail import record
from core.errors import InputError
from core.jobs.models import Job
from explanations import tasks
from explanations.models import Study
from transactions.learning.live import live_classifier_version


def latest_study(kind: str, *, sample: bool) -> Study | None:
    return Study.objects.filter(kind=kind, is_sample=sample).select_related("job", "trial", "version").last()


@transaction.atomic
def start_study(kind: str, *, sample: bool, by: User) -> Study:
    """Queue a study of the live model, or return the one that is already running."""
    last = latest_study(kind, sample=sample)
    if last and last.job and not last.job.is_finished:
        return last
    study = Study.objects.create(kind=kind, is_sample=sample, version=live_classifier_version(sample=sample))
    study.job = tasks.run_study.enqueue(by=by, study=study.pk)
    study.save(update_fields=["job"])
    record("study.start", study, by=by, kind=kind)
    return study


@transaction.atomic
def try_proposal(study: Study, *, by: User) -> Job:
    """Train a candidate on the proposed groups and compare it with the live model. It does not go live."""
    result = study.result or {}
    if len(result.get("proposed", ())) == len(result.get("groups", ())):
        raise InputError("This study proposes no smaller set of features.")
    if study.trial and not study.trial.is_finished:
        return study.trial
    study.trial = job = tasks.train_and_compare.enqueue(by=by, sample=study.is_sample, groups=result["proposed"])
    study.save(update_fields=["trial"])
    record("model.train", job, by=by, study=study.pk)
    return job
