from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.html import format_html, format_html_join

from core.access.roles import Can, users_who
from core.web.edit_forms import EditForm
from transactions.ledger.customers import lookalikes
from transactions.ledger.models import Account, Customer


class CustomerForm(EditForm, forms.ModelForm[Customer]):
    class Meta:
        model = Customer
        fields = ["name", "trading_name", "abn", "industry", "state", "owners"]
        widgets = {"owners": forms.Textarea(attrs={"rows": 3})}
        help_texts = {
            "industry": "In everyday words, such as cafe or plumber.",
            "owners": "One name on each line. Payments to and from these people are told apart from trade.",
        }

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user = user

    def clean(self) -> None:
        """Ask before saving a second customer with a name or an ABN. Only those that the user may see are looked at."""
        super().clean()
        changed = {name: self.cleaned_data.get(name, "") for name in ("name", "abn") if name in self.changed_data}
        others = lookalikes(Customer.objects.visible_to(self.user).exclude(pk=self.instance.pk or 0), **changed)
        if not others:
            return
        self.fields["is_another"] = forms.BooleanField(label="This is a different business", required=False)
        if not self["is_another"].data:
            links = format_html_join(", ", '<a href="{}">{}</a>', ((one.get_absolute_url(), one) for one in others))
            warning = (
                "<span>You already have a customer with this name or ABN: {}. Open it, or tick the box below.</span>"
            )
            self.add_error(None, format_html(warning, links))


class AccountForm(EditForm, forms.ModelForm[Account]):
    class Meta:
        model = Account
        fields = ["bank", "name", "number", "type"]
        help_texts = {
            "number": "The last four digits are enough to recognise transfers to this account.",
            "type": "Left empty, it is worked out from the account's name and transactions.",
        }


class CustomerAssignForm(EditForm, forms.Form):
    assignees = forms.ModelMultipleChoiceField(
        users_who(Can.REVIEW), required=False, widget=forms.CheckboxSelectMultiple, label="Assigned to"
    )
