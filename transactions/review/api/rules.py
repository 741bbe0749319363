from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import api_user
from core.web.api import MoneyApiField, VisibleIdField, VisibleViewSet, unsaved_instance, validated
from transactions.ledger.models import Category, Counterparty, Customer, Transaction
from transactions.review import rules
from transactions.review.api.rows import READ_OR_REVIEW, REVIEW, CategoryCode
from transactions.review.filters import RuleFilter
from transactions.review.models import Rule
from transactions.review.rule_preview import preview
from transactions.review.rule_suggestions import suggest_rules


class RuleSerializer(serializers.ModelSerializer[Rule]):
    customer = VisibleIdField(queryset=Customer.objects.all(), allow_null=True, help_text="Null for all customers.")
    direction = serializers.ChoiceField(Category.Direction.choices, required=False, help_text="Or else the category's.")
    amount_min = MoneyApiField(required=False, allow_null=True)
    amount_max = MoneyApiField(required=False, allow_null=True)
    category = CategoryCode()

    class Meta:
        model = Rule
        read_only_fields = ["position", "action"]
        fields = [
            *("id", "customer", "text", "counterparty", "direction", "amount_min", "amount_max", "category"),
            *("is_active", *read_only_fields),
        ]

    def validate_customer(self, customer: Customer | None) -> Customer | None:
        if self.instance and customer != self.instance.customer:
            raise serializers.ValidationError("A rule stays with the customer that it was made for.")
        return customer

    def validate_counterparty(self, counterparty: Counterparty | None) -> Counterparty | None:
        """A rule shows its counterparty's name, which must not come from a customer that the user may not see."""
        rows = Transaction.objects.visible_to(self.context["request"].user)
        if counterparty and not rows.filter(counterparty=counterparty).exists():
            raise serializers.ValidationError("No transaction has this counterparty.")
        return counterparty


class RulePreviewSerializer(serializers.Serializer[Any]):
    matches = serializers.IntegerField()
    changes = serializers.IntegerField()
    agrees = serializers.IntegerField()
    under_earlier_rules = serializers.IntegerField()
    reviewed = serializers.IntegerField()
    reviewed_otherwise = serializers.IntegerField()
    is_partial = serializers.BooleanField()
    examples = serializers.ListField(child=serializers.IntegerField())


class SuggestedRuleSerializer(serializers.Serializer[Any]):
    rule = RuleSerializer()
    corrections = serializers.IntegerField()
    customers = serializers.IntegerField()


class MoveSerializer(serializers.Serializer[Any]):
    up = serializers.BooleanField()


class RuleViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, VisibleViewSet[Rule]):
    requires = READ_OR_REVIEW
    queryset = Rule.objects.all()
    serializer_class = RuleSerializer
    filterset_class = RuleFilter

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        if serializer.instance and serializer.validated_data.keys() == {"is_active"}:
            rules.switch(serializer.instance, on=serializer.validated_data["is_active"], by=api_user(self.request))
        else:
            rules.save_rule(unsaved_instance(serializer), by=api_user(self.request))

    perform_update = perform_create

    @extend_schema(responses=RulePreviewSerializer)
    @action(detail=False, methods=["post"], requires=REVIEW)
    def preview(self, request: Request) -> Response:
        """What a new rule would change. Nothing is saved."""
        rule = Rule(**validated(RuleSerializer, request))
        return Response(RulePreviewSerializer(preview(rule, by=api_user(request))).data)

    @extend_schema(responses=SuggestedRuleSerializer(many=True), filters=False)
    @action(detail=False, pagination_class=None)
    def suggestions(self, request: Request) -> Response:
        return Response(SuggestedRuleSerializer(suggest_rules(api_user(request)), many=True).data)

    @extend_schema(request=MoveSerializer)
    @action(detail=True, methods=["post"], requires=REVIEW)
    def move(self, request: Request, pk: str) -> Response:
        rules.move(self.get_object(), up=validated(MoveSerializer, request)["up"], by=api_user(request))
        return Response(RuleSerializer(self.get_object()).data)
