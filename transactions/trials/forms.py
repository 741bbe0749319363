from typing import Any

from django import forms

from ml.trials import detectable_effect
from transactions.ledger.models import Category
from transactions.trials.models import Arm, Trial, TrialDecision

SIZES = (100, 300, 1000)
VERDICTS = [("fraud", "Fraud"), ("genuine", "Not fraud")]


def _size_help() -> str:
    def reach(size: int) -> str:
        agreement, time = (detectable_effect(name, per_arm=size, arms=len(Arm)) for name in ("agreement", "time"))
        return f"With {size:,}, it can find {agreement * 100:.0f} points of agreement or {time:.0%} of the time."

    return " ".join(map(reach, SIZES))


class TrialForm(forms.Form):
    subject = forms.ChoiceField(
        label="On", choices=Trial.Subject.choices, initial=Trial.Subject.REVIEW, widget=forms.RadioSelect
    )
    arms = forms.TypedMultipleChoiceField(
        choices=Arm.choices,
        coerce=int,
        initial=Arm.values,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each adds to the one above it. The others are compared with the first that you tick.",
    )
    measure = forms.ChoiceField(
        label="Judge it by",
        choices=Trial.Measure.choices,
        initial=Trial.Measure.AGREEMENT,
        widget=forms.RadioSelect,
        help_text="Both are reported, with how often a wrong suggestion is followed. Only this one names the best arm.",
    )
    per_arm = forms.IntegerField(
        label="Decisions for each arm", min_value=20, max_value=10_000, initial=100, help_text=_size_help()
    )


class TicketForm(forms.Form):
    """What the review queue sends with a decision on an item that is in a trial."""

    ticket = forms.CharField(required=False)
    seconds = forms.FloatField(required=False)


class ArmForm(forms.Form):
    arm = forms.TypedChoiceField(choices=Arm.choices, coerce=lambda value: Arm(int(value)))


class SettledLabelForm(forms.Form):
    def __init__(self, data: Any, *, decision: TrialDecision) -> None:
        super().__init__(data)
        categories = Category.objects.for_amount(decision.transaction.amount)
        is_alert = decision.trial.subject == Trial.Subject.ALERTS
        choices = VERDICTS if is_alert else [(category.code, str(category)) for category in categories]
        self.fields["answer"] = forms.ChoiceField(label="What is it?", choices=[("", "Choose…"), *choices])
        self.fields["answer"].widget.attrs["autofocus"] = True
