"""A trial runs until it has its decisions, waits for their settled labels, and is then analysed once."""

from collections.abc import Collection
from typing import cast

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from core.access.roles import Can, users_who
from core.audit.trail import record
from core.db import bulk
from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from core.notifications.inbox import notify
from ml.trials import OUTCOMES, Measure, arm_outcomes, best_arm
from transactions.ledger.categories import retired_categories
from transactions.trials.models import Arm, Trial, TrialDecision

Status = Trial.Status
# Who decides each subject's items, and where.
QUEUES: dict[str, tuple[Can, str]] = {
    Trial.Subject.REVIEW: (Can.REVIEW, "review:queue"),
    Trial.Subject.ALERTS: (Can.DECIDE, "alerts:list"),
}


@transaction.atomic
def start_trial(*, subject: str, arms: Collection[int], per_arm: int, measure: str, sample: bool, by: User) -> Trial:
    if len({*arms}) < 2:
        raise InputError("Choose at least two arms to compare.")
    if not users_who(Can.SUPERVISE).exists() or users_who(QUEUES[subject][0]).count() < 2:
        raise InputError("A trial needs one person to decide, and an analyst who is someone else to settle the labels.")
    advisory_lock("trials")
    if other := Trial.objects.filter(subject=subject, is_sample=sample, status=Status.RUNNING).first():
        raise ConflictError(f"{other} is still running there. Stop it, or wait until it has its decisions.")
    trial = Trial.objects.create(
        subject=subject,
        arms=sorted({*arms}),
        size=per_arm * len({*arms}),
        measure=measure,
        is_sample=sample,
        created_by=by,
    )
    record("trial.start", trial, by=by, on=subject, arms=trial.arms, size=trial.size, measure=measure)
    _tell_reviewers(
        trial,
        "is in a trial. Items will show more or less of the model's answer, at random, and your answers and times "
        "are recorded. Results are by arm, and never by person.",
    )
    return trial


@transaction.atomic
def settle_decision(decision: TrialDecision, answer: str, *, by: User) -> None:
    trial = _locked(decision.trial)
    if not TrialDecision.objects.to_settle_by(by).filter(pk=decision.pk).exists():
        raise ConflictError("This item no longer needs your answer, so it was not saved.")
    TrialDecision.objects.filter(pk=decision.pk).update(settled=answer, settled_by=by)
    record("trial.settle", trial, by=by)
    advance(trial)


def advance(trial: Trial) -> None:
    """Move a locked trial on, if it has what its next stage needs."""
    if trial.status == Status.RUNNING and trial.decisions.count() >= trial.size:
        trial.status = Status.SETTLING
        trial.save(update_fields=["status"])
        text = f"{trial} has all its decisions, and is waiting for analysts to settle their labels."
        notify(users_who(Can.SUPERVISE), text, reverse("trials:settle"), about=trial)
    if trial.status == Status.SETTLING and not trial.decisions.filter(settled="").exists():
        _finish(trial)


def _finish(trial: Trial) -> None:
    labels = ["suggested", "answer", "settled"]
    decisions = bulk.load(trial.decisions.all(), "arm", "seconds", *labels, reviewer="reviewer_id")
    if merged := {old: new for old, new in retired_categories().items() if new}:
        decisions = decisions.with_columns(pl.col(labels).replace(merged))
    outcomes = {measure: arm_outcomes(decisions, trial.arms, measure) for measure in OUTCOMES}
    measure = cast(Measure, trial.measure)
    trial.results = {name: [outcome._asdict() for outcome in by_arm.values()] for name, by_arm in outcomes.items()}
    trial.status, trial.best_arm = Status.FINISHED, best_arm(outcomes[measure], measure)
    trial.save(update_fields=["status", "results", "best_arm"])
    record("trial.finish", trial, by=None, best_arm=trial.best_arm)
    notify([trial.created_by], f"{trial} has its results.", trial.get_absolute_url(), about=trial)


@transaction.atomic
def stop_trial(trial: Trial, *, by: User) -> None:
    """A trial that is stopped gives no results, since stopping when they look good would invent effects."""
    trial = _locked(trial)
    if not trial.is_open:
        raise ConflictError(f"{trial} has already ended.")
    trial.status = Status.STOPPED
    trial.save(update_fields=["status"])
    record("trial.stop", trial, by=by)


@transaction.atomic
def adopt_arm(trial: Trial, arm: Arm, *, by: User) -> None:
    """Make `arm` how the trial's queue shows every item."""
    if not Trial.objects.filter(pk=trial.pk, status=Status.FINISHED).update(adopted_arm=arm, adopted_at=timezone.now()):
        raise InputError("Only a trial that has finished can change the default.")
    record("trial.adopt", trial, by=by, arm=arm)
    _tell_reviewers(trial, f"has a new default after a trial: {arm.label.lower()}.")


def _locked(trial: Trial) -> Trial:
    locked: Trial = Trial.objects.select_for_update(no_key=True).get(pk=trial.pk)
    return locked


def _tell_reviewers(trial: Trial, news: str) -> None:
    permission, page = QUEUES[trial.subject]
    queue = "The review queue" if trial.subject == Trial.Subject.REVIEW else "The alert queue"
    notify(
        users_who(permission), f"{queue}{' for sample customers' * trial.is_sample} {news}", reverse(page), about=None
    )
