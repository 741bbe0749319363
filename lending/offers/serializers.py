from typing import Any

from rest_framework import serializers

from core.web.api import MoneyApiField, VisibleIdField
from lending.cases.forms import MAX_TEXT_LENGTH
from lending.cases.models import Case, Decision, Document
from lending.offers import controls
from lending.offers.letters import MAX_BLANK, TEMPLATE_FIELDS
from lending.offers.models import Condition, LoanOffer, OfferTemplate


class CaseDocumentField(serializers.PrimaryKeyRelatedField[Document]):
    queryset = Document.objects.all()

    def get_queryset(self) -> Any:
        return Document.objects.filter(case__in=Case.objects.visible_to(self.context["request"].user))


class ConditionSerializer(serializers.ModelSerializer[Condition]):
    status = serializers.ChoiceField(Condition.Status.choices)
    evidence = serializers.CharField(max_length=MAX_TEXT_LENGTH, default="", allow_blank=True)
    document = CaseDocumentField(default=None, allow_null=True, help_text="One of the case's documents.")

    class Meta:
        model = Condition
        read_only_fields = ["offer", "text", "by", "at"]
        fields = ["id", "status", "evidence", "document", *read_only_fields]


class LoanOfferSerializer(serializers.ModelSerializer[LoanOffer]):
    amount = MoneyApiField()
    conditions = ConditionSerializer(many=True)
    fingerprint = serializers.SerializerMethodField()

    class Meta:
        model = LoanOffer
        exclude = ["letter", "is_reminded"]

    def get_fingerprint(self, offer: LoanOffer) -> str:
        return controls.fingerprint(offer)


class IssueSerializer(serializers.Serializer[Any]):
    case = VisibleIdField(queryset=Case.objects.all())
    expires_on = serializers.DateField(default=None)
    replaces = serializers.IntegerField(default=None, help_text="The id of the open offer, to reissue it.")
    blanks = serializers.DictField(
        child=serializers.CharField(max_length=MAX_BLANK),
        default=dict,
        help_text="The words for each name in the template that the case has no value for, such as `broker`.",
    )


class AcceptanceSerializer(serializers.Serializer[Any]):
    signatory = serializers.CharField(max_length=200)
    on = serializers.DateField(default=None)
    signed_copy = CaseDocumentField(default=None, allow_null=True, help_text="One of the case's documents.")


class PayoutSerializer(serializers.Serializer[Any]):
    on = serializers.DateField(default=None)
    first_repayment_on = serializers.DateField(default=None)
    seen = serializers.CharField(default="", help_text="The offer's `fingerprint`, as read.")


class LapseSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH)


class TakeBackSerializer(LapseSerializer):
    decision = VisibleIdField(queryset=Decision.objects.all())


class OfferTemplateSerializer(serializers.ModelSerializer[OfferTemplate]):
    """What is left out stays as it is."""

    class Meta:
        model = OfferTemplate
        read_only_fields = ["created_by", "created_at"]
        fields = ["id", *TEMPLATE_FIELDS, *read_only_fields]
