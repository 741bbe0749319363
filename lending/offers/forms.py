from typing import Any

from django import forms
from django.contrib.auth.models import User

from lending.cases.forms import textarea_field
from lending.cases.models import Case, Document
from lending.cases.workflow import attach
from lending.offers.letters import MAX_BLANK, TEMPLATE_FIELDS, blank_names
from lending.offers.models import Condition, OfferTemplate


class DraftForm(forms.Form):
    """Also asks for each name in the template that the case has no value for."""

    expires_on = forms.DateField(label="Last day to accept", required=False)

    def __init__(self, *args: Any, case: Case, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.blank_names = blank_names(case)
        for name in self.blank_names:
            self.fields[name] = forms.CharField(label=f"Words for {{{name}}}", required=False, max_length=MAX_BLANK)
            # Once they are in the letter, an edit here would be shown but not issued.
            self.fields[name].widget.attrs["readonly"] = all(map(self.initial.get, self.blank_names))

    def clean(self) -> None:
        self.cleaned_data["blanks"] = {name: self.cleaned_data.pop(name, "") for name in self.blank_names}


class IssueForm(DraftForm):
    replaces = forms.IntegerField(required=False)
    seen = forms.CharField()


class EvidenceForm(forms.Form):
    """Takes one of the case's documents, or a new one."""

    document = forms.ModelChoiceField(Document.objects.none(), label="A document on the case", required=False)
    file = forms.FileField(label="Or attach one", required=False, max_length=255)

    def __init__(self, *args: Any, case: Case, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.case = case
        self.fields["document"].queryset = case.documents.order_by("-pk")  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.cleaned_data.get("document") and self.cleaned_data.get("file"):
            raise forms.ValidationError("Choose a document or attach one, but not both.")

    def chosen_document(self, *, by: User) -> Document | None:
        upload = self.cleaned_data["file"]
        return attach(self.case, upload, by=by) if upload else self.cleaned_data["document"]


class ConditionForm(EvidenceForm):
    status = forms.ChoiceField(
        label="The condition is", choices=Condition.Status.choices[1:], initial="met", widget=forms.RadioSelect
    )
    evidence = textarea_field("What you saw, or why it is waived", required=False)
    field_order = ("status", "evidence")


class AcceptanceForm(EvidenceForm):
    signatory = forms.CharField(label="Who accepted for the applicant", max_length=200)
    on = forms.DateField(label="Accepted on")
    field_order = ("signatory", "on")


class SettlementForm(forms.Form):
    on = forms.DateField(label="Paid out on")
    first_repayment_on = forms.DateField(
        label="First repayment", required=False, help_text="If it is not one period after the loan is paid out."
    )
    seen = forms.CharField(widget=forms.HiddenInput)


class OfferReasonForm(forms.Form):
    reason = textarea_field("Reason")


class OfferTemplateForm(forms.ModelForm[OfferTemplate]):
    based_on = forms.IntegerField(widget=forms.HiddenInput)

    class Meta:
        model = OfferTemplate
        fields = TEMPLATE_FIELDS
