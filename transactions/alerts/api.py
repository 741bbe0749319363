from dataclasses import asdict
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleIdField, VisibleViewSet, validated
from ml.symbolic.tree import DEFAULT_THRESHOLD
from transactions.alerts import forms, fraud_labels, rulesets, tasks
from transactions.alerts.backtest import backtest_rule
from transactions.alerts.challenger import risk_reasons
from transactions.alerts.filters import AlertFilter, FraudLabelFilter
from transactions.alerts.label_import import import_fraud_labels
from transactions.alerts.models import Alert, FraudLabel, RuleSearch
from transactions.alerts.reasons import reasons
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Transaction


class AlertSerializer(serializers.ModelSerializer[Alert]):
    customer = serializers.IntegerField(source="transaction.customer_id")
    reasons = serializers.SerializerMethodField()
    risk_reasons = serializers.SerializerMethodField()

    class Meta:
        model = Alert
        fields = ["id", "transaction", "customer", "version", "status", "raised_at", "reasons", "features"]
        fields += ["risk", "risk_version", "risk_reasons"]

    def get_reasons(self, alert: Alert) -> list[dict[str, Any]]:
        return reasons(alert)

    def get_risk_reasons(self, alert: Alert) -> list[dict[str, Any]]:
        return [reason._asdict() for reason in risk_reasons(alert)]


class AlertNoteSerializer(serializers.Serializer[Any]):
    note = serializers.CharField(default="", allow_blank=True, max_length=forms.MAX_NOTE_LENGTH)


class AlertViewSet(VisibleViewSet[Alert]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.DECIDE)
    queryset = Alert.objects.select_related("transaction")
    serializer_class = AlertSerializer
    filterset_class = AlertFilter

    @extend_schema(request=AlertNoteSerializer)
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, pk: str) -> Response:
        return self._decide(request, FraudLabel.Verdict.FRAUD)

    @extend_schema(request=AlertNoteSerializer)
    @action(detail=True, methods=["post"])
    def dismiss(self, request: Request, pk: str) -> Response:
        return self._decide(request, FraudLabel.Verdict.GENUINE)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=False, methods=["post"], url_path="check")
    def check_stored(self, request: Request) -> Response:
        """Run the live rules on every stored transaction."""
        return accepted(tasks.start_check(by=api_user(request)))

    def _decide(self, request: Request, verdict: FraudLabel.Verdict) -> Response:
        alert = Alert.objects.filter(pk=self.get_object().pk)
        fraud_labels.decide(alert, verdict, by=api_user(request), **validated(AlertNoteSerializer, request))
        return Response(AlertSerializer(alert.get()).data)


class FraudLabelSerializer(serializers.ModelSerializer[FraudLabel]):
    transaction = VisibleIdField(queryset=Transaction.objects.all())

    class Meta:
        model = FraudLabel
        read_only_fields = ["source", "by", "at"]
        fields = ["id", "transaction", "verdict", "note", *read_only_fields]
        extra_kwargs = {"note": {"max_length": forms.MAX_NOTE_LENGTH}}


class FraudLabelFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


class FraudLabelViewSet(VisibleViewSet[FraudLabel]):
    """The labels in force. Posting one replaces the transaction's earlier label."""

    requires = Requires(read=Can.VIEW_ALL, write=Can.DECIDE)
    queryset = FraudLabel.objects.in_force()
    serializer_class = FraudLabelSerializer
    filterset_class = FraudLabelFilter

    def create(self, request: Request) -> Response:
        body = validated(FraudLabelSerializer, request)
        fraud_label = fraud_labels.label_row(body.pop("transaction"), by=api_user(request), **body)
        return Response(FraudLabelSerializer(fraud_label).data, status=201)

    @extend_schema(request=FraudLabelFileSerializer, responses={201: OpenApiTypes.OBJECT})
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    def import_file(self, request: Request) -> Response:
        new = import_fraud_labels(validated(FraudLabelFileSerializer, request)["file"], by=api_user(request))
        return Response(new._asdict(), status=201)


class FraudSearchSerializer(serializers.ModelSerializer[RuleSearch]):
    is_sample = serializers.BooleanField(default=False)
    effort = serializers.ChoiceField(RuleSearch.Effort.choices, default=RuleSearch.Effort.NORMAL)
    max_complexity = serializers.IntegerField(default=30, **forms.COMPLEXITY_RANGE)
    seed = serializers.IntegerField(default=0, **forms.SEED_RANGE)

    class Meta:
        model = RuleSearch
        read_only_fields = ["job", "rows", "frauds", "front", "created_by", "created_at"]
        fields = ["id", "is_sample", "effort", "max_complexity", "seed", *read_only_fields]


class FraudSearchViewSet(VisibleViewSet[RuleSearch]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
    queryset = RuleSearch.objects.all()
    serializer_class = FraudSearchSerializer

    @extend_schema(responses={202: FraudSearchSerializer})
    def create(self, request: Request) -> Response:
        body = validated(FraudSearchSerializer, request)
        search = tasks.start_search(sample=body.pop("is_sample"), by=api_user(request), **body)
        return Response(FraudSearchSerializer(search).data, status=202)


class FraudRuleSetSerializer(serializers.ModelSerializer[ModelVersion]):
    rules = serializers.SerializerMethodField()

    class Meta:
        model = ModelVersion
        fields = ["id", "number", "status", "is_sample", "rules", "created_by", "created_at"]

    def get_rules(self, version: ModelVersion) -> list[dict[str, Any]]:
        return rulesets.describe_all(rulesets.rules_of(version))


class FraudTrialSerializer(serializers.Serializer[Any]):
    formula = serializers.CharField(max_length=forms.MAX_FORMULA_LENGTH)
    threshold = serializers.FloatField(default=DEFAULT_THRESHOLD)
    is_sample = serializers.BooleanField(default=False)


class FraudRuleSerializer(FraudTrialSerializer):
    name = serializers.CharField(max_length=forms.MAX_NAME_LENGTH)
    formula = serializers.CharField(
        max_length=forms.MAX_FORMULA_LENGTH, allow_null=True, help_text="Null removes the rule."
    )


class FraudRuleSetViewSet(VisibleViewSet[ModelVersion]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
    queryset = ModelVersion.objects.filter(kind=rulesets.KIND)
    serializer_class = FraudRuleSetSerializer
    filterset_fields = ["status", "is_sample"]

    @extend_schema(request=FraudRuleSerializer)
    def create(self, request: Request) -> Response:
        """Propose a version in which one rule is added, replaced or removed."""
        body = validated(FraudRuleSerializer, request)
        rule = rulesets.read_rule(body["formula"], body["threshold"]) if body["formula"] else None
        version = rulesets.propose({body["name"]: rule}, sample=body["is_sample"], by=api_user(request))
        return Response(FraudRuleSetSerializer(version).data, status=201)

    @extend_schema(request=FraudTrialSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"], url_path="try", requires=Requires(write=Can.VIEW_ALL))
    def try_out(self, request: Request) -> Response:
        """What a rule would have flagged. Nothing is stored."""
        body = validated(FraudTrialSerializer, request)
        rule = rulesets.read_rule(body["formula"], body["threshold"])
        backtest = backtest_rule(rule, sample=body["is_sample"])
        curve = [{"threshold": each, **figures.rounded()} for each, figures in backtest.by_threshold.items()]
        plain = {"figures": backtest.figures.rounded(), "by_threshold": curve, "examples": list(backtest.examples)}
        return Response(rulesets.describe(rule) | asdict(backtest) | plain)


router = SimpleRouter()
router.register("alerts", AlertViewSet)
router.register("fraud-labels", FraudLabelViewSet, basename="fraud-label")
router.register("fraud-searches", FraudSearchViewSet, basename="fraud-search")
router.register("fraud-rules", FraudRuleSetViewSet, basename="fraud-rules")
urlpatterns = router.urls
