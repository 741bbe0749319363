"""How much of the rules' and the challenger's opinion an open alert shows: the default, or a trial's arm."""

from django.contrib.auth.models import User

from transactions.alerts.models import Alert, FraudLabel
from transactions.trials.assignment import Display, assign, default_arm, running_trial
from transactions.trials.models import Arm, Trial

SUBJECT = Trial.Subject.ALERTS


def _suggestion(alert: Alert) -> FraudLabel.Verdict:
    """The challenger's answer where there is one. The rules alone can only suggest fraud."""
    return FraudLabel.Verdict.GENUINE if alert.risk is not None and alert.risk < 0.5 else FraudLabel.Verdict.FRAUD


def display_of(alert: Alert, user: User) -> Display:
    if alert.status != Alert.Status.OPEN:
        return Display(Arm.EVIDENCE)
    sample = alert.transaction.customer.is_sample
    if trial := running_trial(SUBJECT, user, sample=sample):
        return assign(trial, str(alert.pk), row=alert.transaction_id, suggested=_suggestion(alert))
    return Display(default_arm(SUBJECT, sample=sample))


def in_trial(user: User) -> bool:
    """If so, lists must not give away the rules or the risk of an open alert."""
    return any(running_trial(SUBJECT, user, sample=sample) for sample in (False, True))
