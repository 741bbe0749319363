from dataclasses import asdict
from typing import Any

from django import forms
from django.http import QueryDict
from django.template.defaultfilters import floatformat

from core.access.roles import Can, users_who
from core.web.filters import LARGEST_ID
from core.web.forms import MoneyField, cleaned
from lending.cases.comparisons import PEER_GROUPS, PeerGroup
from lending.cases.models import Adjustment, Case, Decision, ProtectedAttribute
from lending.cases.models.cases import RATE_LIMITS, TERM_LIMITS
from lending.cases.workflow import REQUEST_FIELDS, TRANSITIONS
from lending.scoring.policy import Policy
from transactions.imports.forms import CustomerField
from transactions.ledger.models import Category

MAX_TEXT_LENGTH = 5000
SECOND_SIGNATURE = {False: "Required", True: "Switched off while there is only one analyst"}


def textarea_field(label: str, *, required: bool = True, help_text: str = "") -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3})
    return forms.CharField(
        label=label, required=required, help_text=help_text, max_length=MAX_TEXT_LENGTH, widget=widget
    )


def id_field(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=LARGEST_ID)


class CaseForm(forms.ModelForm[Case]):
    amount = MoneyField(label="Amount asked for")

    class Meta:
        model = Case
        fields = [*REQUEST_FIELDS, "accounts_left_out"]
        widgets = {"accounts_left_out": forms.CheckboxSelectMultiple}
        help_texts = {"period_start": "Leave both dates empty to use every statement."}

    def __init__(self, data: QueryDict | None, *, instance: Case) -> None:
        super().__init__(data, instance=instance)
        accounts = instance.customer.accounts.order_by("pk")
        self.fields["accounts_left_out"].queryset = accounts  # type: ignore[attr-defined]
        if len(accounts) < 2:
            del self.fields["accounts_left_out"]


class CustomerChoiceForm(forms.Form):
    customer = CustomerField(
        None, help_text="These are the latest. For any other, find or add them under Customers, and start from there."
    )


class MoveForm(forms.Form):
    status = forms.TypedChoiceField(
        choices=[(status.value, status.label) for status in TRANSITIONS], coerce=Case.Status
    )


class CaseAssignForm(forms.Form):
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


class DecisionForm(forms.ModelForm[Decision]):
    verdict = forms.ChoiceField(label="Decision", choices=Decision.Verdict.choices, widget=forms.RadioSelect)
    reason = textarea_field(
        "Reason", required=False, help_text="Needed if the case is referred, or you go against the recommendation."
    )
    amount = MoneyField(required=False)
    fees = MoneyField(required=False, help_text="Added to the balance.")
    frequency = forms.ChoiceField(label="Repayments", choices=Decision.Frequency.choices, required=False)
    conditions = textarea_field("Conditions", required=False)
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


class PolicyForm(forms.Form):
    lender_name = forms.CharField(label="Lender's name", required=False, max_length=200, help_text="It heads letters.")
    lender_contact = textarea_field(
        "Lender's contact details", required=False, help_text="The address, phone or email for questions and appeals."
    )
    cover_floor = forms.FloatField(label="Least cover", min_value=0.1, max_value=10)
    most_lenders = forms.IntegerField(label="Most active lenders", min_value=0, max_value=99)
    decline_below = forms.FloatField(label="Decline a score below", min_value=-100, max_value=200)
    approve_from = forms.FloatField(label="Approve a score from (grade C)", min_value=-100, max_value=200)
    grade_b_from = forms.FloatField(label="Grade B from", min_value=-100, max_value=200)
    grade_a_from = forms.FloatField(label="Grade A from", min_value=-100, max_value=200)
    least_months = forms.IntegerField(label="Least months of statements", min_value=3, max_value=60)
    most_days_old = forms.IntegerField(label="Most days from statements to application", min_value=0, max_value=365)
    material_share = forms.FloatField(
        label="Share of revenue that makes a missing account material", min_value=0, max_value=1
    )
    second_analyst_above = MoneyField(label="A second person must agree above")
    one_person_lender = forms.ChoiceField(
        label="Second signature",
        choices=SECOND_SIGNATURE.items(),
        required=False,
        help_text="Only for a lender with one analyst. Each decision that goes without a second signature says so.",
    )
    usual_term_months = forms.IntegerField(label="Usual term in months", validators=TERM_LIMITS)
    usual_rate = forms.FloatField(label="Usual rate, % a year", validators=RATE_LIMITS)
    reason = textarea_field("Why it is changing")

    def clean_one_person_lender(self) -> bool:
        return bool(self.cleaned_data["one_person_lender"] == str(True))

    @classmethod
    def values_of(cls, policy: Policy) -> dict[str, Any]:
        """The settings as people read and type them, in the form's order."""
        settings = asdict(policy)
        return {
            name: field.prepare_value(settings[name]) for name, field in cls.base_fields.items() if name in settings
        }

    @classmethod
    def describe(cls, policy: Policy) -> list[tuple[str, str]]:
        """Each setting's label, and its value in words."""

        def written(name: str, value: Any) -> str:
            if name == "one_person_lender":
                return SECOND_SIGNATURE[value]
            return (value or "not given") if isinstance(getattr(policy, name), str) else floatformat(value, "-2g")

        values = cls.values_of(policy)
        return [(str(cls.base_fields[name].label), written(name, value)) for name, value in values.items()]

    def policy(self) -> Policy:
        return Policy(**{name: value for name, value in cleaned(self).items() if name != "reason"})


class OutcomesForm(forms.Form):
    file = forms.FileField(label="Table of loans")


class AttributesForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in ProtectedAttribute.Name.choices:
            self.fields[name] = forms.CharField(label=label, required=False, max_length=60)
