from typing import Any

from django import forms

from core.web.forms import MoneyField
from lending.cases.forms import MAX_TEXT_LENGTH, id_field, textarea_field
from lending.cases.models import Case
from lending.intake.models import Contact, Question
from lending.policy.models import PolicyVersion
from transactions.imports.forms import PasswordField
from transactions.ledger.models import Category, Customer
from transactions.ledger.models.customers import validate_abn


def model_field(model: Any, name: str, **options: Any) -> forms.Field:
    """An optional field with the limits of the model's."""
    field: forms.Field = model._meta.get_field(name).formfield(required=False, **options)
    return field


class LockedFilesForm(forms.Form):
    password = PasswordField(label="Password, if a file is locked", required=False)

    def passwords(self) -> list[str]:
        return list(filter(None, [self.cleaned_data["password"]]))


class ApplicationForm(LockedFilesForm):
    amount = MoneyField(label="Amount asked for")
    name = model_field(Customer, "name", label="Business's legal name", help_text="Left empty, it is read from a PDF.")
    application_id = model_field(Case, "application_id")

    abn = model_field(Customer, "abn", validators=[validate_abn])
    industry = model_field(Customer, "industry")
    owners = model_field(Customer, "owners", widget=forms.Textarea(attrs={"rows": 2}))

    product = model_field(Case, "product", help_text="")
    term_months = model_field(Case, "term_months", help_text="Left empty, it is the policy's usual one.")
    purpose = model_field(Case, "purpose")

    contact_name = model_field(Contact, "name", label="Applicant's name")
    contact_email = model_field(Contact, "email", label="Applicant's email", help_text="Their own, not the broker's.")
    contact_phone = model_field(Contact, "phone", label="Applicant's phone")

    broker = model_field(Case, "broker", label="Broking firm", help_text="")
    broker_name = model_field(Contact, "name", label="Broker's name")
    broker_email = model_field(Contact, "email", label="Broker's email")
    broker_phone = model_field(Contact, "phone", label="Broker's phone")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if names := [product.name for product in PolicyVersion.objects.in_force().policy.products]:
            self.fields["product"].widget = forms.Select(choices=[("", "None"), *zip(names, names, strict=True)])
        else:
            del self.fields["product"]


class JoinCaseForm(LockedFilesForm):
    case = id_field("Case number")
    field_order = ["case"]


class ContactForm(forms.ModelForm[Contact]):
    class Meta:
        model = Contact
        fields = ["role", "name", "email", "phone"]


class OwnQuestionForm(forms.Form):
    kind = forms.ChoiceField(
        label="Ask for",
        choices=[
            (Question.Kind.DOCUMENT, "A document, which a broker with the link can send too"),
            (Question.Kind.OTHER, "An answer, which needs the applicant's code"),
        ],
    )
    text = forms.CharField(label="In these words", max_length=500, widget=forms.Textarea(attrs={"rows": 2}))


class SendRequestForm(forms.Form):
    contact = forms.ModelChoiceField(Contact.objects.all(), required=False)
    wait = forms.BooleanField(required=False)


class ClaimForm(forms.Form):
    category = forms.ModelChoiceField(Category.objects.active(), required=False)
    reason = textarea_field("Reason", required=False)


class ApplicantAnswerForm(forms.Form):
    choice = forms.CharField(required=False, max_length=30)
    answer = forms.CharField(label="Your answer", required=False, max_length=MAX_TEXT_LENGTH)


class AccessCodeForm(forms.Form):
    code = forms.CharField(max_length=40)
