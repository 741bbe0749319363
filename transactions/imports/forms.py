from typing import Any, cast

from django import forms
from django.contrib.auth.models import User

from transactions.formats.reading import FIELDS, Layout
from transactions.imports import match_accounts, match_customers
from transactions.ledger.models import Account, Customer, Statement

DATE_ORDERS = [
    ("", "As the file shows"),
    ("dmy", "Day first: 03/04 is 3 April"),
    ("mdy", "Month first: 03/04 is 4 March"),
]
CUSTOMERS_OFFERED = 200


class CustomerField(forms.ModelChoiceField[Customer]):
    """Offers the latest real customers. An older one is chosen by uploading from its own page."""

    def offer(self, user: User) -> None:
        self.queryset = Customer.objects.visible_to(user).filter(is_sample=False)
        latest = self.queryset.order_by("-pk").values_list("pk", "name")[:CUSTOMERS_OFFERED]
        self.widget.choices = [("", self.empty_label), *sorted(latest, key=lambda choice: choice[1].casefold())]


class DestinationForm(forms.Form):
    """The customer and account that a file goes to. It has an `account` field only once the customer is known."""

    no_account = "As the files say"

    customer = CustomerField(None, required=False, empty_label="As the files say")
    account = forms.ModelChoiceField(Account.objects.none(), required=False)

    def __init__(self, *args: Any, user: User, customer: Customer | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user, self.known_customer = user, customer
        fields: dict[str, Any] = self.fields
        if customer:
            del fields["customer"]
        else:
            fields["customer"].offer(user)
        holder = self.account_holder()
        if holder and holder.accounts.exists():
            fields["account"].queryset = holder.accounts.order_by("pk")
            fields["account"].empty_label = self.no_account
        else:
            del fields["account"]

    def account_holder(self) -> Customer | None:
        return self.known_customer

    def destination(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {"customer": self.known_customer or given["customer"], "account": given.get("account")}


class PasswordField(forms.CharField):
    widget = forms.PasswordInput(attrs={"autocomplete": "new-password"})

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=200, strip=False, help_text="It is used once, and never stored.", **options)


class UnlockForm(forms.Form):
    password = PasswordField()


class RemoveFileForm(forms.Form):
    back = forms.CharField(required=False, widget=forms.HiddenInput)


class UploadForm(DestinationForm):
    password = PasswordField(label="Password, if a file is locked", required=False)
    check_first = forms.BooleanField(required=False, label="Let me check the dates and columns first")


class ConfirmForm(DestinationForm):
    """The answers to a waiting statement's `questions`. It offers the accounts of whichever customer is chosen."""

    no_account = "A new account"

    new_customer = forms.CharField(label="Legal name", max_length=200, required=False)
    bank = forms.CharField(max_length=100, required=False, help_text="Such as CommBank.")
    name = forms.CharField(label="Account name", max_length=100, required=False, help_text="Such as Trading.")
    number = forms.CharField(
        label="Account number", max_length=100, required=False, help_text="Its last four digits are enough."
    )

    def __init__(self, *args: Any, statement: Statement, questions: set[str], **kwargs: Any) -> None:
        super().__init__(*args, customer=statement.customer, **kwargs)
        self.ask_customer = "customer" in questions and statement.customer is None
        self.ask_account = "account" in questions and statement.account is None
        self.is_overruled = "other_account" in questions
        fields: dict[str, Any] = self.fields
        if self.ask_customer:
            fields["customer"].empty_label = "A new customer"
            fields["customer"].offer(self.user)
        else:
            del fields["new_customer"]
        for name in () if self.ask_account else ("account", "bank", "name", "number"):
            fields.pop(name, None)
        if self.is_overruled:
            chosen = Account.objects.filter(pk=statement.account_id or 0)
            fields["account"] = forms.ModelChoiceField(
                chosen, label="Import it into", required=False, empty_label="The account that the file names"
            )
        elif "account" in fields:
            fields["account"].initial = match_accounts.account_in_filename(
                statement.filename, fields["account"].queryset
            )

    def account_holder(self) -> Customer | None:
        if self.known_customer:
            return self.known_customer
        try:
            return cast("Customer | None", self.fields["customer"].clean(self["customer"].value()))
        except forms.ValidationError:
            return None

    def clean(self) -> None:
        given = self.cleaned_data
        if self.ask_customer and not (given.get("customer") or given.get("new_customer")):
            raise forms.ValidationError("Choose the customer, or give a new one's name.")
        if self.ask_account and not (given.get("account") or given.get("name") or given.get("number")):
            raise forms.ValidationError("Choose the account, or give a new one's name or number.")

    def destination(self) -> dict[str, Any]:
        chosen, given = super().destination(), self.cleaned_data
        if self.ask_customer and not chosen["customer"]:
            chosen["customer"] = match_customers.customer_named(given["new_customer"], by=self.user)
        if self.ask_account and chosen["customer"] and not chosen["account"]:
            details = {name: given[name] for name in ("bank", "name", "number")}
            chosen["account"] = match_accounts.account_described(chosen["customer"], **details)
        return chosen


class ReadingForm(forms.Form):
    """The date order, and which field each of a table's columns holds."""

    date_order = forms.ChoiceField(label="Dates", choices=DATE_ORDERS, required=False)

    def __init__(self, *args: Any, layout: Layout | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.layout = layout
        found = {column: name for name, column in layout.mapping.items()} if layout else {}
        names = FIELDS | {name: name.replace("_", " ").capitalize() for name in found.values() if name not in FIELDS}
        for column, header in enumerate(layout.headers if layout else ()):
            self.fields[f"column_{column}"] = forms.ChoiceField(
                label=header or f"Column {column + 1}",
                choices=[("", "Not used"), *names.items()],
                initial=found.get(column),
                required=False,
            )

    def columns(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "date_order"]

    def clean(self) -> None:
        chosen = [self.cleaned_data.get(field.name) for field in self.columns()]
        if twice := next((name for name in chosen if name and chosen.count(name) > 1), None):
            raise forms.ValidationError(f"Only one column can be “{FIELDS.get(twice, twice)}”.")

    def options(self) -> dict[str, Any]:
        chosen = (self.cleaned_data[field.name] for field in self.columns())
        mapping = {name: column for column, name in enumerate(chosen) if name}
        is_changed = self.layout is not None and mapping != self.layout.mapping
        return {"date_order": self.cleaned_data["date_order"] or None, "mapping": mapping if is_changed else None}


class ReleaseForm(forms.Form):
    keep = forms.ChoiceField(choices=[(keep, keep) for keep in ("stored", "file", "both")], required=False)
    account = forms.ModelChoiceField(Account.objects.none(), required=False)
    job = forms.IntegerField(required=False)

    def __init__(self, *args: Any, user: User, statement: Statement) -> None:
        super().__init__(*args)
        lines = [(line, line) for hold in statement.holds for line in hold.get("alike_lines", ())]
        self.fields["different"] = forms.TypedMultipleChoiceField(choices=lines, coerce=int, required=False)
        self.fields["account"].queryset = Account.objects.visible_to(user)  # type: ignore[attr-defined]
