from typing import Any

from django import forms

from casemanager.privacy.models import Retention
from casemanager.privacy.near_matches import NearMatch
from core.web.edit_forms import EditForm
from transactions.ledger.models import Customer


class RetentionForm(EditForm, forms.ModelForm[Retention]):
    class Meta:
        model = Retention
        fields = ["decision_years", "idle_years", "is_automatic"]


class EraseForm(forms.Form):
    name = forms.CharField(label="Type the customer's name to confirm", widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, *args: Any, customer: Customer) -> None:
        super().__init__(*args)
        self.customer = customer

    def clean_name(self) -> None:
        if self.cleaned_data["name"].casefold().split() != self.customer.name.casefold().split():
            raise forms.ValidationError("That is not this customer's name.")


class DueForm(forms.Form):
    shown = forms.IntegerField(widget=forms.HiddenInput, help_text="How many customers the admin was shown.")


class NearMatchesForm(forms.Form):
    """It has no defaults, since erasing somebody else's data is as wrong as keeping the customer's."""

    def __init__(self, *args: Any, matches: list[NearMatch]) -> None:
        super().__init__(*args)
        choices = [("erase", "It is theirs: erase it"), ("keep", "Keep it")]
        self.fields = {one.key: forms.ChoiceField(choices=choices, widget=forms.RadioSelect) for one in matches}
        self.rows = [(one, self[one.key]) for one in matches]

    def keys_to_erase(self) -> list[str]:
        return [key for key, answer in self.cleaned_data.items() if answer == "erase"]
