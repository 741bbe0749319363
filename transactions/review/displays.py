"""How much of the model's answer the queue shows with each group: the default, or a trial's arm."""

from dataclasses import replace

from transactions.review.queue import ReviewGroup
from transactions.trials.assignment import Display, assign, default_arm
from transactions.trials.models import Trial


def with_displays(groups: list[ReviewGroup], trial: Trial | None, *, sample: bool) -> list[ReviewGroup]:
    usual = Display(default_arm(Trial.Subject.REVIEW, sample=sample))
    return [
        replace(group, display=_in_trial(group, trial) if trial and group.suggestions else usual) for group in groups
    ]


def _in_trial(group: ReviewGroup, trial: Trial) -> Display:
    """A customer's groups of one counterparty share an arm, since help with one would carry over to the next."""
    row = group.example
    item = f"{row.customer_id}/{row.counterparty_id or -row.wording_id}/{'out' if row.amount < 0 else 'in'}"
    return assign(trial, item, row=row.pk, suggested=group.suggestions[0].category.code)
