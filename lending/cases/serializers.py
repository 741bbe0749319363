from dataclasses import asdict
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core.access.roles import Can, users_who
from core.web.api import MoneyApiField, VisibleIdField
from core.web.filters import LARGEST_ID
from lending.cases.forms import MAX_TEXT_LENGTH
from lending.cases.models import Adjustment, Appeal, Case, Decision, Document, Event, ProtectedAttribute, SecondOpinion
from lending.cases.policy_forms import MAX_PRODUCTS, MAX_RULES, PolicyForm, ProductForm
from lending.cases.workflow import REQUEST_FIELDS, TRANSITIONS
from lending.policy.models import PolicyVersion
from transactions.ledger.models import Customer


class CaseSerializer(serializers.ModelSerializer[Case]):
    customer = VisibleIdField(queryset=Customer.objects.all())
    amount = MoneyApiField()

    class Meta:
        model = Case
        read_only_fields = [
            *("due_at", "status", "assignee", "decision", "outcome", "outcome_on", "created_at"),
            *("recommendation", "score", "grade", "cover", "changed_at", "missed_repayments"),
        ]
        fields = ["id", "customer", *REQUEST_FIELDS, "accounts_left_out", *read_only_fields]
        extra_kwargs = {"application_id": {"validators": [], "required": False}}  # `store_case` checks it.

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if isinstance(self.instance, Case) and attrs.get("customer", self.instance.customer) != self.instance.customer:
            raise serializers.ValidationError({"customer": "A case cannot move to another customer."})
        return attrs


class DocumentRemovalSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=5000)


class CaseMoveSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField([status.value for status in TRANSITIONS])


class CaseAssignSerializer(serializers.Serializer[Any]):
    assignee = serializers.PrimaryKeyRelatedField(queryset=users_who(Can.DECIDE), allow_null=True)


class OutcomeSerializer(serializers.Serializer[Any]):
    outcome = serializers.ChoiceField(Case.Outcome.choices)
    on = serializers.DateField(default=None, allow_null=True)


class AttributesSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return {name: serializers.CharField(max_length=60, required=False) for name in ProtectedAttribute.Name.values}


class CaseFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(max_length=255)


class PairSerializer(serializers.Serializer[Any]):
    debit = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    credit = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    is_transfer = serializers.BooleanField()


class EventSerializer(serializers.ModelSerializer[Event]):
    text = serializers.CharField(max_length=MAX_TEXT_LENGTH)

    class Meta:
        model = Event
        read_only_fields = ["action", "summary", "by", "at"]
        fields = ["id", "text", *read_only_fields]


class DocumentSerializer(serializers.ModelSerializer[Document]):
    class Meta:
        model = Document
        fields = ["id", "filename", "size", "sha256", "by", "at"]


class AdjustmentSerializer(serializers.ModelSerializer[Adjustment]):
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH)

    class Meta:
        model = Adjustment
        read_only_fields = ["subject", "by", "at"]
        fields = ["id", "kind", "target", "reason", *read_only_fields]


class AppealSerializer(serializers.ModelSerializer[Appeal]):
    grounds = serializers.CharField(max_length=MAX_TEXT_LENGTH)

    class Meta:
        model = Appeal
        read_only_fields = ["decision", "by", "at"]
        fields = ["id", "grounds", *read_only_fields]


class SecondOpinionSerializer(serializers.ModelSerializer[SecondOpinion]):
    agrees = serializers.BooleanField()
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH, default="", allow_blank=True)

    class Meta:
        model = SecondOpinion
        read_only_fields = ["by", "at"]
        fields = ["agrees", "reason", *read_only_fields]


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    """Terms that an approval leaves out are those of the request."""

    amount = MoneyApiField(required=False)
    fees = MoneyApiField(required=False)
    seen = serializers.CharField(write_only=True, default="", help_text="The assessment's `fingerprint`, as read.")
    second_opinion = SecondOpinionSerializer(read_only=True, allow_null=True)
    state = serializers.ChoiceField(Decision.State.choices, read_only=True)
    is_override = serializers.BooleanField(read_only=True)
    changed_at = serializers.DateTimeField(source="case.changed_at", read_only=True, help_text="That of its case.")

    class Meta:
        model = Decision
        read_only_fields = [
            *("case", "appeal", "recommendation", "score", "by", "at"),
            *("needs_second", "second_reasons", "second_waived", "rests_on_own_acts"),
            *("policy", "scorecard", "classifiers", "statements", "adjustments", "result"),
            *("checksum", "checksum_version"),
        ]
        fields = [
            *("id", "verdict", "reason", "amount", "term_months", "rate", "fees", "frequency", "conditions", "seen"),
            *("state", "is_override", "second_opinion", "changed_at", *read_only_fields),
        ]
        extra_kwargs = {
            **{name: {"required": False} for name in ("term_months", "rate")},
            **{name: {"max_length": MAX_TEXT_LENGTH} for name in ("reason", "conditions")},
        }


class PolicyVersionSerializer(serializers.ModelSerializer[PolicyVersion]):
    settings = serializers.SerializerMethodField()
    rules = serializers.SerializerMethodField()
    products = serializers.SerializerMethodField()

    class Meta:
        model = PolicyVersion
        fields = ["id", "settings", "rules", "products", "reason", "created_by", "created_at"]

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_settings(self, version: PolicyVersion) -> dict[str, Any]:
        return PolicyForm.values_of(version.policy)

    def get_rules(self, version: PolicyVersion) -> list[dict[str, str]]:
        return [asdict(rule) for rule in version.policy.rules]

    def get_products(self, version: PolicyVersion) -> list[dict[str, Any]]:
        return [ProductForm.values_of(product) for product in version.policy.products]


class PolicyDraftSerializer(serializers.Serializer[Any]):
    """What is left out stays as it is. A list replaces the one in force."""

    settings = serializers.DictField(required=False, help_text="Any of the settings.")
    rules = serializers.ListField(
        child=serializers.DictField(), required=False, max_length=MAX_RULES, help_text="Each has when, then and reason."
    )
    products = serializers.ListField(child=serializers.DictField(), required=False, max_length=MAX_PRODUCTS)
    reason = serializers.CharField(required=False, max_length=MAX_TEXT_LENGTH)


class PolicyChangeSerializer(PolicyDraftSerializer):
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH)
