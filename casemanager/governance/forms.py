from datetime import date

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from casemanager.governance.models import Limits
from core.access.roles import Can, users_who

LONGEST_REASON = 4000
LIKELY_DAYS = [MinValueValidator(date(1990, 1, 1)), MaxValueValidator(date(2199, 1, 1))]


class ReasonForm(forms.Form):
    reason = forms.CharField(required=False, max_length=LONGEST_REASON)


class PromoteForm(ReasonForm):
    override = forms.BooleanField(required=False)


class IncidentAssignForm(forms.Form):
    owner = forms.ModelChoiceField(users_who(Can.TRAIN))


class ResolveForm(forms.Form):
    resolution = forms.CharField(
        max_length=LONGEST_REASON,
        widget=forms.Textarea({"rows": 3}),
        help_text="What was found, and what was done about it. Name cases by their numbers, and not their customers.",
    )


class DayForm(forms.Form):
    date = forms.DateField(required=False, validators=LIKELY_DAYS)


class LimitsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Limits
        fields = ["wording", "mix", "rate", "alerts", "fairness", "stress", "material", "train_after"]
