import re
from datetime import date
from decimal import Decimal
from email.utils import getaddresses
from typing import Any

from django.utils.datastructures import MultiValueDict
from rest_framework import serializers

from core.web.api import MoneyApiField, VisibleIdField
from core.web.forms import MoneyField
from lending.cases.applications import as_percent
from lending.cases.forms import MAX_TEXT_LENGTH
from lending.cases.models import Case
from lending.cashflow.missing_data import spoken
from lending.intake.models import ApplicantLink, ApplicationReceipt, Contact, Mail, Question
from transactions.formats.dates import ORDER_NAMES, Order, date_candidates, possible_orders
from transactions.formats.reading import Options
from transactions.formats.text import quote
from transactions.ledger.models import Category


def optional_text(max_length: int, **options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=max_length, required=False, allow_blank=True, allow_null=True, **options)


def passwords_field() -> serializers.ListField:
    password = serializers.CharField(max_length=200, trim_whitespace=False, allow_blank=True)
    return serializers.ListField(
        child=password, default=list, max_length=20, help_text="For locked files. Never stored."
    )


class TypedMoneyField(MoneyApiField):
    """A broker's system may pass on what somebody typed, such as $75,000."""

    def to_internal_value(self, data: str) -> int:
        cents: int = MoneyField().clean(str(data))
        return cents


class PercentField(serializers.DecimalField):
    """It takes a per cent sign, after which a rate under 1 is no fraction."""

    def to_internal_value(self, data: Any) -> Decimal:
        text = str(data).strip()
        rate = super().to_internal_value(text.removesuffix("%"))
        return round(rate if text.endswith("%") else as_percent(rate), 3)


class TypedDateField(serializers.DateField):
    """Any spelling that a statement may have, so long as it can mean only one day."""

    def to_internal_value(self, value: date | str) -> date:
        candidates = date_candidates(str(value))
        orders: list[Order] = possible_orders([candidates], Options()) or ["dmy"]
        days = [day for order in orders if (day := candidates.under(order))]
        if not days:
            raise serializers.ValidationError(f"{quote(value)} is not a date. Write it like 2026-05-03.")
        if len(days) > 1:
            meanings = " or ".join(
                f"{spoken(day)} ({ORDER_NAMES[order]})" for order, day in zip(orders, days, strict=True)
            )
            raise serializers.ValidationError(f"{quote(value)} could be {meanings}. Write it like {days[0]}.")
        return days[0]


class MailboxField(serializers.EmailField):
    """An address, which may be written as a mail header has it: Ada Wren <ada@example.com>."""

    def to_internal_value(self, data: str) -> str:
        text = super().to_internal_value(data)
        found = getaddresses([text]) if text.endswith(">") else []
        return found[0][1] if len(found) == 1 else text


class ApplicationDetailsSerializer(serializers.Serializer[Any]):
    name = optional_text(200, help_text="The business's legal name. Left out, it is read from a PDF.")
    amount = TypedMoneyField()
    application_id = optional_text(100, help_text="Your own reference. The same one again gives the same case.")
    abn = optional_text(14)
    industry = optional_text(100)
    owners = serializers.ListField(
        child=serializers.CharField(max_length=2000, allow_blank=True),
        required=False,
        allow_null=True,
        help_text="Repeated, or with new lines or semicolons between the names.",
    )
    product = optional_text(60)
    term_months = serializers.IntegerField(required=False, allow_null=True)
    rate = PercentField(8, 5, required=False, allow_null=True, help_text="Per cent a year. Under 1, it is a fraction.")
    purpose = optional_text(300)
    applied_on = TypedDateField(required=False, allow_null=True)
    contact_name = optional_text(200)
    contact_email = MailboxField(required=False, allow_blank=True, allow_null=True, help_text="The applicant's own.")
    contact_phone = optional_text(30)
    broker = optional_text(200, help_text="The firm.")
    broker_name = optional_text(200)
    broker_email = MailboxField(required=False, allow_blank=True, allow_null=True)
    broker_phone = optional_text(30)
    password = passwords_field()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if isinstance(form := options.get("data"), MultiValueDict):
            self.initial_data = MultiValueDict[str, Any]()
            for name, values in form.lists():
                self.initial_data.setlistdefault(self._field_meant_by(name)).extend(values)

    def _field_meant_by(self, name: str) -> str:
        """Many form libraries send a list as `files[]` or `files[0]`, and name it in the plural."""
        bare = re.sub(r"\[\d*\]$", "", name)
        lists = (
            one for one in (bare, bare.removesuffix("s")) if isinstance(self.fields.get(one), serializers.ListField)
        )
        return next(lists, name)

    def validate_owners(self, given: list[str] | None) -> str:
        """A comma parts two names only if each has two words, since "Okafor, Ada" is one."""
        names: list[str] = []
        for part in re.split(r"[;\n]", "\n".join(given or [])):
            pieces = part.split(",")
            names += pieces if all(len(piece.split()) > 1 for piece in pieces) else [part]
        return "\n".join(filter(None, map(str.strip, names)))


class ApplicationSerializer(ApplicationDetailsSerializer):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)


class ReceiptSerializer(serializers.ModelSerializer[ApplicationReceipt]):
    receipt = serializers.CharField(source="number")
    amount = MoneyApiField()

    class Meta:
        model = ApplicationReceipt
        fields = ["receipt", "application_id", "amount", "files", "at"]


class OfCaseSerializer(serializers.Serializer[Any]):
    case = VisibleIdField(queryset=Case.objects.all())


class ContactSerializer(serializers.ModelSerializer[Contact]):
    case = VisibleIdField(queryset=Case.objects.all())

    class Meta:
        model = Contact
        fields = ["id", "case", "role", "name", "email", "phone"]


class SendLinkSerializer(OfCaseSerializer):
    contact = VisibleIdField(queryset=Contact.objects.all(), default=None, allow_null=True, help_text="Who is emailed.")
    wait = serializers.BooleanField(default=True, help_text="Stop the case's clock.")


class ApplicantLinkSerializer(serializers.ModelSerializer[ApplicantLink]):
    class Meta:
        model = ApplicantLink
        fields = [
            *("id", "case", "contact", "is_reminder", "by"),
            *("created_at", "mailed_at", "opened_at", "expires_at", "revoked_at"),
        ]


class AskSerializer(OfCaseSerializer):
    keys = serializers.ListField(child=serializers.CharField(), default=list, help_text="Of suggested questions.")
    text = optional_text(500, help_text="A question, or a document to send, in your own words.")
    kind = serializers.ChoiceField([Question.Kind.OTHER, Question.Kind.DOCUMENT], default=Question.Kind.OTHER)


class ApplicantQuestionSerializer(serializers.ModelSerializer[Question]):
    class Meta:
        model = Question
        fields = [
            *("id", "case", "kind", "text", "wording", "row", "account", "status", "asked_by", "asked_at"),
            *("choice", "answer", "proof", "answered_at", "settled_by", "reason"),
        ]


class AcceptClaimSerializer(serializers.Serializer[Any]):
    category = serializers.PrimaryKeyRelatedField(
        queryset=Category.objects.active(),
        required=False,
        allow_null=True,
        help_text="Left out, it is the one that the answer stands for. With null, no row is labelled.",
    )


class RejectClaimSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH)


class MailSerializer(serializers.ModelSerializer[Mail]):
    attachments: Any = serializers.StringRelatedField(many=True)

    class Meta:
        model = Mail
        fields = [
            *("id", "sender", "sender_name", "subject", "text", "attachments", "holder", "received_at"),
            *("failed_checks", "is_automatic", "problem", "status", "case"),
        ]


class JoinCaseSerializer(OfCaseSerializer):
    password = passwords_field()
