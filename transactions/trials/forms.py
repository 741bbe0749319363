from typing import Any

from django import forms

from ml.trials import detectable_effect
from transactions.ledger.models import Category
from transactions.trials.models import Arm, Trial, TrialDecision

SIZES = (30, 100, 300, 1000)
VERDICTS = [("fraud", "Fraud"), ("genuine", "Not fraud")]


def _size_help() -> str:
    agreement, time = (
        ", ".join(f"{detectable_effect(measure, per_arm=size, arms=len(Arm)) * 100:.0f}" for size in SIZES)
        for measure in ("agreement", "time")
    )
    return (
        f"With {', '.join(f'{size:,}' for size in SIZES)}, a trial of four arms can expect to find a change of "
        f"{agreement} points of agreement, or a saving of {time} per cent of the time."
    )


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
