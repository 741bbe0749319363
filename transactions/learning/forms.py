from typing import Any

from django import forms

from core.access.roles import Can, users_who
from core.errors import InputError
from core.web.edit_forms import EditForm
from ml.features.groups import GROUPS
from transactions.learning.feature_groups import GROUP_NAMES
from transactions.learning.labelled_rows import LIMITS
from transactions.learning.models import Dataset, ModelVersion
from transactions.ledger.populations import only_samples_are_labelled, samples_exist

MAX_SEED = 2**31 - 1
DATE_ORDERS = [("dmy", "Day first"), ("mdy", "Month first")]


def freeze_arguments(values: dict[str, Any]) -> dict[str, Any]:
    """Convert validated form or API data to the JSON arguments of the `freeze_dataset` job."""
    if values.get("date_from") and values.get("date_to") and values["date_from"] > values["date_to"]:
        raise InputError("The first date is after the last, so no transaction could be between them.")
    limits = {name: str(values[name]) for name in LIMITS if values.get(name)}
    return {name: value for name, value in values.items() if name not in LIMITS} | limits


class TrainingPopulationForm(forms.Form):
    """Adds a choice between real and sample customers, if the install has samples."""

    sample = forms.BooleanField(
        label="Use the sample customers", required=False, help_text="They are never mixed with real ones."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if samples_exist():
            self.fields["sample"].initial = only_samples_are_labelled()
        else:
            del self.fields["sample"]


class FreezeForm(TrainingPopulationForm):
    note = forms.CharField(required=False, max_length=200, help_text="What it is for. Do not name a customer.")
    date_from = forms.DateField(label="Only transactions from", required=False)
    date_to = forms.DateField(label="Only transactions up to", required=False)
    industry = forms.CharField(label="Only this industry", required=False, max_length=100)
    with_imported = forms.BooleanField(label="Add all the labels of imported datasets", required=False, initial=True)


class TrainForm(TrainingPopulationForm):
    field_order = ["dataset", "sample"]
    dataset = forms.ModelChoiceField(
        Dataset.objects.order_by("-pk"), required=False, empty_label="A new one, of every label as it stands now"
    )
    groups = forms.MultipleChoiceField(
        label="Feature groups",
        choices=[(group, GROUP_NAMES[group]) for group in GROUPS],
        initial=GROUPS,
        widget=forms.CheckboxSelectMultiple,
    )
    seed = forms.IntegerField(
        initial=0, min_value=0, max_value=MAX_SEED, help_text="The same dataset and seed give the same model."
    )


class DatasetImportForm(forms.Form):
    file = forms.FileField(
        help_text="A table of date, amount, description and category, and of customer, industry and bank if known."
    )
    note = forms.CharField(required=False, max_length=200, help_text="Where it came from. Do not name a customer.")
    date_order = forms.TypedChoiceField(
        choices=[("", "Work it out"), *DATE_ORDERS], required=False, empty_value=None, label="Dates"
    )


class CompareForm(forms.Form):
    old = forms.ModelChoiceField(ModelVersion.objects.classifiers().order_by("-pk"), label="Against", empty_label=None)


class DescribeForm(EditForm, forms.Form):
    owner = forms.ModelChoiceField(users_who(Can.TRAIN), required=False, help_text="Who answers for this model.")
    purpose = forms.CharField(required=False, max_length=2000, widget=forms.Textarea({"rows": 4}))
