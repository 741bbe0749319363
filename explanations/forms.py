"""The forms of the explanation pages. The API validates its query strings with the same forms."""

from typing import Any

from django import forms

from core.web.filters import LARGEST_ID
from core.web.forms import MoneyField, cleaned
from explanations.models import AttributionComparison
from explanations.row_comparison import FEATURES, PEERS
from transactions.ledger.models import Category

YEARS = range(1900, 2200)


class ExampleLabelsForm(forms.Form):
    labels = forms.RegexField(r"^[0-9]{1,18}(,[0-9]{1,18}){0,199}$", widget=forms.HiddenInput)

    def clean_labels(self) -> list[int]:
        return [int(label) for label in self.cleaned_data["labels"].split(",")]


class FixForm(ExampleLabelsForm):
    category = forms.ModelChoiceField(Category.objects.active())
    note = forms.CharField(max_length=2000, required=False)


class WhatIfForm(forms.Form):
    description = forms.CharField(max_length=2000, required=False, widget=forms.Textarea(attrs={"rows": 3}))
    amount = MoneyField(required=False, help_text="Money out is negative.")
    date = forms.DateField(required=False)
    bank = forms.CharField(max_length=100, required=False)
    industry = forms.CharField(max_length=100, required=False)

    def clean_date(self) -> Any:
        if (day := self.cleaned_data["date"]) and day.year not in YEARS:
            raise forms.ValidationError(f"Choose a year from {YEARS[0]} to {YEARS[-1]}.")
        return day

    def changes(self) -> dict[str, Any]:
        """A text that is given but empty is a change. An empty amount or date is not."""
        return {name: value for name, value in cleaned(self).items() if name in self.data and value is not None}


class TargetForm(forms.Form):
    target = forms.ModelChoiceField(
        Category.objects.active(), required=False, label="Make it", empty_label="Any other category"
    )


class BaselineForm(forms.Form):
    baseline = forms.ChoiceField(choices=AttributionComparison.Baseline.choices, required=False)

    def clean_baseline(self) -> str:
        return str(self.cleaned_data["baseline"] or AttributionComparison.Baseline.EVERYONE)


class OtherRowForm(forms.Form):
    other = forms.IntegerField(min_value=0, max_value=LARGEST_ID, help_text="The id of the second transaction.")


class RowSearchForm(forms.Form):
    q = forms.CharField(label="Search descriptions", max_length=300, required=False)


class StandingForm(forms.Form):
    feature = forms.ChoiceField(label="By", choices=list(FEATURES.items()), required=False)
    among = forms.ChoiceField(label="Among rows with", choices=list(PEERS.items()), required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        return {"feature": values.get("feature") or "amount", "among": values.get("among") or "category"}


class ExternalPredictionsForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="What to call it on the dashboard.")
    file = forms.FileField(
        label="Predictions",
        help_text="A table of Sha and FinalClassification, with Confidence and ApplicationId if you have them. "
        "Or JSON in the shape of our own answer.",
    )
