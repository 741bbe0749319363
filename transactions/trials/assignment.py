"""Which arm an item is shown in, and recording the decision on it. The queues call these."""

import hashlib
import time
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction

from core.access.roles import Can, users_who
from transactions.trials.lifecycle import QUEUES, advance
from transactions.trials.models import Arm, Trial, TrialDecision

USUAL_ARMS: dict[str, Arm] = {Trial.Subject.REVIEW: Arm.REASON, Trial.Subject.ALERTS: Arm.EVIDENCE}
# A longer time than this is a break, and a shorter one is a key held down.
MIN_SECONDS, MAX_SECONDS = 0.2, 300
SALT = "trials.ticket"


class Display(NamedTuple):
    """How to show one item. `ticket` comes back with the decision, and is empty unless the item is in a trial."""

    arm: Arm
    ticket: str = ""

    @property
    def shows_answer(self) -> bool:
        return self.arm >= Arm.ANSWER

    @property
    def shows_reason(self) -> bool:
        return self.arm >= Arm.REASON

    @property
    def shows_evidence(self) -> bool:
        return self.arm >= Arm.EVIDENCE


def default_arm(subject: str, *, sample: bool) -> Arm:
    adopted = Trial.objects.filter(subject=subject, is_sample=sample).exclude(adopted_arm=None)
    arm = adopted.order_by("adopted_at").values_list("adopted_arm", flat=True).last()
    return USUAL_ARMS[subject] if arm is None else Arm(arm)


def running_trial(subject: str, user: User, *, sample: bool) -> Trial | None:
    """The trial that `user` takes part in. Nobody does unless somebody else could settle their decisions."""
    trial = Trial.objects.filter(subject=subject, is_sample=sample, status=Trial.Status.RUNNING).first()
    may_decide = user.has_perm(QUEUES[subject][0])
    return trial if trial and may_decide and users_who(Can.SUPERVISE).exclude(pk=user.pk).exists() else None


def assign(trial: Trial, item: str, *, row: int, suggested: str) -> Display:
    """An item's arm is random, but the same on every load of the page, so that nobody can draw again."""
    draw = int.from_bytes(hashlib.sha256(f"{trial.seed}/{item}".encode()).digest())
    arm = Arm(trial.arms[draw % len(trial.arms)])
    shown = {"item": item, "transaction_id": row, "arm": arm, "suggested": suggested}
    return Display(arm, signing.dumps([trial.pk, shown, time.time()], salt=SALT))


@transaction.atomic
def record_decision(ticket: str, *, rows: list[int], answer: str, by: User, seconds: float | None = None) -> None:
    """Count a decision on `rows` that has just been saved. Without `seconds`, it is timed from when the page was made.

    The work itself is never refused for a trial's sake, so a ticket that no longer counts is passed over.
    """
    try:
        pk, shown, shown_at = signing.loads(ticket, salt=SALT)
    except signing.BadSignature:
        return
    trial = Trial.objects.select_for_update(no_key=True).filter(pk=pk, status=Trial.Status.RUNNING).first()
    if trial and shown["transaction_id"] in rows:
        taken = min(max(time.time() - shown_at if seconds is None else seconds, MIN_SECONDS), MAX_SECONDS)
        outcome = {"reviewer": by, "answer": answer, "seconds": taken}
        TrialDecision.objects.get_or_create(trial=trial, item=shown.pop("item"), defaults=shown | outcome)
        advance(trial)
