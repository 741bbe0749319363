from datetime import date

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from casemanager.governance.models import Limits
from core.access.roles import Can, users_who
from core.web.edit_forms import EditForm

MAX_REASON_LENGTH = 4000
DATE_VALIDATORS = [MinValueValidator(date(1990, 1, 1)), MaxValueValidator(date(2199, 1, 1))]


class ReasonForm(forms.Form):
    reason = forms.CharField(required=False, max_length=MAX_REASON_LENGTH)


class PromoteForm(ReasonForm):
    override = forms.BooleanField(required=False)


class IncidentAssignForm(forms.Form):
    owner = forms.ModelChoiceField(users_who(Can.TRAIN))


class ResolveForm(forms.Form):
    resolution = forms.CharField(
        max_length=MAX_REASON_LENGTH,
        widget=forms.Textarea({"rows": 3}),
        help_text="What was found, and what was done about it. Name cases by their numbers, and not their customers.",
    )


class DayForm(forms.Form):
    date = forms.DateField(required=False, validators=DATE_VALIDATORS)


class LimitsForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Limits
        fields = ["wording", "mix", "rate", "alerts", "fairness", "stress", "material", "train_after"]
