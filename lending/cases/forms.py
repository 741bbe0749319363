from typing import Any

from django import forms
from django.http import QueryDict

from core.access.roles import Can, users_who
from core.errors import InputError
from core.web.edit_forms import EditForm
from core.web.filters import LARGEST_ID
from core.web.forms import MoneyField, cleaned
from lending.cases.comparisons import PEER_GROUPS, PeerGroup
from lending.cases.models import Adjustment, Case, Decision, ProtectedAttribute
from lending.cases.workflow import REQUEST_FIELDS, TRANSITIONS, check_reference
from lending.cashflow.debt_positions import PositionKind
from lending.policy.models import PolicyVersion
from transactions.imports.forms import CustomerField
from transactions.ledger.models import Category

MAX_TEXT_LENGTH = 5000


def textarea_field(label: str, *, required: bool = True, help_text: str = "") -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3})
    return forms.CharField(
        label=label, required=required, help_text=help_text, max_length=MAX_TEXT_LENGTH, widget=widget
    )


def id_field(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=LARGEST_ID)


class CaseForm(EditForm, forms.ModelForm[Case]):
    amount = MoneyField(label="Amount asked for")

    class Meta:
        model = Case
        fields = [*REQUEST_FIELDS, "accounts_left_out"]
        widgets = {"accounts_left_out": forms.CheckboxSelectMultiple}
        help_texts = {"period_start": "Leave both dates empty to use every statement."}

    def __init__(self, data: QueryDict | None, *, instance: Case) -> None:
        super().__init__(data, instance=instance)
        if instance.pk is None:
            del self.fields["seen"]  # Its defaults, such as today's date, are nobody's change.
        accounts = instance.customer.accounts.order_by("pk")
        self.fields["accounts_left_out"].queryset = accounts  # type: ignore[attr-defined]
        if len(accounts) < 2:
            del self.fields["accounts_left_out"]
        if names := [product.name for product in PolicyVersion.objects.in_force().policy.products]:
            self.fields["product"].widget = forms.Select(choices=[("", "None"), *zip(names, names, strict=True)])
        else:
            del self.fields["product"]
            instance.product = ""

    def clean_application_id(self) -> str:
        reference: str = self.cleaned_data["application_id"]
        try:
            check_reference(self.instance, reference)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return reference


class CustomerChoiceForm(forms.Form):
    customer = CustomerField(
        None, help_text="These are the latest. For any other, find or add them under Customers, and start from there."
    )


class MoveForm(forms.Form):
    status = forms.TypedChoiceField(
        choices=[(status.value, status.label) for status in TRANSITIONS], coerce=Case.Status
    )


class CaseAssignForm(EditForm, forms.Form):
    assignee = forms.ModelChoiceField(users_who(Can.DECIDE), required=False, empty_label="Nobody", label="Assigned to")


class CaseNoteForm(forms.Form):
    text = textarea_field("Note")


class DocumentForm(forms.Form):
    file = forms.FileField(label="Document", max_length=255)


class OutcomeForm(forms.Form):
    outcome = forms.TypedChoiceField(choices=Case.Outcome.choices, coerce=Case.Outcome, widget=forms.RadioSelect)
    on = forms.DateField(label="Known on", required=False)


class AdjustmentForm(forms.Form):
    kind = forms.TypedChoiceField(choices=Adjustment.Kind.choices, coerce=Adjustment.Kind, widget=forms.HiddenInput)
    target = forms.CharField(max_length=400, widget=forms.HiddenInput)
    reason = textarea_field("Reason", help_text="It goes on the timeline and in the credit memo.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self["kind"].value() == Adjustment.Kind.DRAWINGS:
            self.fields["target"].label = "Percentage of drawings to add back"
            self.fields["target"].widget = forms.NumberInput(attrs={"min": 1, "max": 100})
        elif self["kind"].value() == Adjustment.Kind.POSITION:
            lender = str(self["target"].value() or "").partition(":")[2]
            self["target"].label = f"What {lender.title()} provides"
            self["target"].help_text = "Only short unsecured loans and cash advances count as stacking."
            self.fields["target"].widget = forms.Select(
                choices=[(f"{one}:{lender}", one.label) for one in PositionKind]
            )


class PairForm(forms.Form):
    debit = id_field("Debit")
    credit = id_field("Credit")
    is_transfer = forms.BooleanField(required=False)


class CaseCategoryForm(forms.Form):
    category = forms.ModelChoiceField(Category.objects.active())


class RowCorrectionForm(CaseCategoryForm):
    row = id_field("Transaction")
    revision = forms.IntegerField(min_value=0, max_value=2**31 - 1)
    with_alike = forms.BooleanField(required=False)


class PayerCorrectionForm(CaseCategoryForm):
    payer = forms.CharField(required=False, strip=False)
    money_in = forms.BooleanField(required=False)


class AccountAnswerForm(forms.Form):
    account = id_field("Account")
    is_private = forms.BooleanField(required=False)


class DocumentRemovalForm(forms.Form):
    reason = textarea_field("Reason", help_text="It goes on the timeline.")


class DecisionForm(forms.ModelForm[Decision]):
    verdict = forms.ChoiceField(label="Decision", choices=Decision.Verdict.choices, widget=forms.RadioSelect)
    reason = textarea_field(
        "Reason", required=False, help_text="Needed if the case is referred, or you go against the recommendation."
    )
    amount = MoneyField(required=False)
    fees = MoneyField(required=False, help_text="Added to the balance.")
    frequency = forms.ChoiceField(label="Repayments", choices=Decision.Frequency.choices, required=False)
    conditions = textarea_field("Conditions", required=False, help_text="One to a line. Each goes in the offer.")
    seen = forms.CharField(widget=forms.HiddenInput)

    class Meta:
        model = Decision
        fields = ["verdict", "reason", "amount", "term_months", "rate", "fees", "frequency", "conditions"]

    def clean_fees(self) -> int:
        return self.cleaned_data["fees"] or 0

    def clean(self) -> None:
        """A decline has no terms, so whatever was left in their hidden fields is ignored."""
        super().clean()
        if self.cleaned_data.get("verdict") == Decision.Verdict.DECLINE:
            for name in ("amount", "term_months", "rate", "fees", "frequency", "conditions"):
                self.errors.pop(name, None)
                self.cleaned_data.pop(name, None)


class SecondOpinionForm(forms.Form):
    agrees = forms.BooleanField(required=False)
    reason = textarea_field("Your reason", required=False, help_text="Needed unless you agree.")


class AppealForm(forms.Form):
    grounds = textarea_field("What the applicant says is wrong")


class PeersForm(forms.Form):
    peers = forms.ChoiceField(
        label="Compare with", required=False, choices=[(key, group.title) for key, group in PEER_GROUPS.items()]
    )

    def group(self) -> PeerGroup:
        return PEER_GROUPS[cleaned(self)["peers"] or "all"]


class OtherCaseForm(forms.Form):
    other = id_field("The other case")


class PreviewCaseForm(forms.Form):
    case = id_field("Case")


class OutcomesForm(forms.Form):
    file = forms.FileField(label="Table of loans")


class AttributesForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in ProtectedAttribute.Name.choices:
            self.fields[name] = forms.CharField(label=label, required=False, max_length=60)
