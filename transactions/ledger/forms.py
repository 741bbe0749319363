from django import forms

from core.access.roles import Can, users_who
from transactions.ledger.models import Account, Customer


class CustomerForm(forms.ModelForm[Customer]):
    class Meta:
        model = Customer
        fields = ["name", "trading_name", "abn", "industry", "state", "owners"]
        widgets = {"owners": forms.Textarea(attrs={"rows": 3})}
        help_texts = {
            "industry": "In everyday words, such as cafe or plumber.",
            "owners": "One name on each line. Payments to and from these people are told apart from trade.",
        }


class AccountForm(forms.ModelForm[Account]):
    class Meta:
        model = Account
        fields = ["bank", "name", "number"]
        help_texts = {"number": "The last four digits are enough to recognise transfers to this account."}


class CustomerAssignForm(forms.Form):
    assignees = forms.ModelMultipleChoiceField(
        users_who(Can.REVIEW), required=False, widget=forms.CheckboxSelectMultiple, label="Assigned to"
    )
