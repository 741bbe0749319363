from typing import Any

from django import forms

from core.web.edit_forms import EditForm
from transactions.enrichment.models import RECORDED_SOURCES, Check, ListEntry, Register
from transactions.ledger.models import Counterparty

RECORDED_OUTCOMES = (Check.Outcome.CLEAR, Check.Outcome.CONCERN, Check.Outcome.NOT_FOUND, Check.Outcome.UNAVAILABLE)
SOURCE_CHOICES = [(source.value, source.label) for source in RECORDED_SOURCES]
OUTCOME_CHOICES = [(outcome.value, outcome.label) for outcome in RECORDED_OUTCOMES]


class EntryForm(EditForm, forms.ModelForm[ListEntry]):
    class Meta:
        model = ListEntry
        fields = ["name", "kind", "same_as", "ordinary", "is_active"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.pk:
            del self.fields["name"]


class RegisterForm(forms.ModelForm[Register]):
    class Meta:
        model = Register
        fields = ["name", "layout", "kind", "file", "published_on"]
        widgets = {"published_on": forms.DateInput(attrs={"type": "date"})}


class KeyForm(forms.Form):
    key = forms.CharField(
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "off"}),
        help_text="It is never shown again. Leave it empty to turn the service off.",
    )


class RenameForm(forms.Form):
    name = forms.CharField(max_length=100)


class CounterpartyMergeForm(forms.Form):
    into = forms.ModelChoiceField(Counterparty.objects.all(), widget=forms.HiddenInput, label="Merge into")


class LookUpForm(forms.Form):
    query = forms.CharField(label="ABN, ACN or name", max_length=200)


class ResultForm(forms.ModelForm[Check]):
    source = forms.ChoiceField(choices=SOURCE_CHOICES)
    outcome = forms.ChoiceField(choices=OUTCOME_CHOICES)
    document = forms.FileField(required=False, help_text="The report or a screenshot, up to 20 MB.")

    class Meta:
        model = Check
        fields = ["source", "outcome", "summary"]
        labels = {"summary": "What it said"}
        widgets = {"summary": forms.Textarea(attrs={"rows": 4})}
