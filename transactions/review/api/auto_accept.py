from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleViewSet, validated
from transactions.review import accept_policy, accept_thresholds, spot_checks
from transactions.review.filters import SpotCheckFilter
from transactions.review.models import SpotCheck


class PrecisionSerializer(serializers.Serializer[Any]):
    precision = serializers.FloatField(allow_null=True, help_text="Such as 0.95. Null turns auto-accept off.")


class MeasuredSerializer(serializers.Serializer[Any]):
    right = serializers.IntegerField()
    checked = serializers.IntegerField()
    accuracy = serializers.FloatField(allow_null=True)
    interval = serializers.ListField(child=serializers.FloatField())


class AcceptPolicySerializer(PrecisionSerializer):
    thresholds = serializers.DictField(child=serializers.FloatField(allow_null=True), help_text="By live model's id.")
    spot_checks = MeasuredSerializer()
    sample_spot_checks = MeasuredSerializer()


class AcceptPolicyViewSet(viewsets.ViewSet):
    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)

    @extend_schema(responses=AcceptPolicySerializer)
    def list(self, request: Request) -> Response:
        state = {
            "precision": accept_thresholds.target_precision(),
            "thresholds": dict(accept_thresholds.live_classifiers().values_list("pk", "accept_threshold")),
            "spot_checks": spot_checks.measured_accuracy(),
            "sample_spot_checks": spot_checks.measured_accuracy(sample=True),
        }
        return Response(AcceptPolicySerializer(state).data)

    @extend_schema(request=PrecisionSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        return accepted(
            accept_policy.set_precision(validated(PrecisionSerializer, request)["precision"], by=api_user(request))
        )


class SpotCheckSerializer(serializers.ModelSerializer[SpotCheck]):
    class Meta:
        model = SpotCheck
        fields = ["id", "transaction", "accepted", "model_version_id", "drawn_at"]


class DrawnSerializer(serializers.Serializer[Any]):
    drawn = serializers.IntegerField()


class SpotCheckViewSet(VisibleViewSet[SpotCheck]):
    """Answer a check by labelling its transaction."""

    requires = Requires(read=Can.USE)
    queryset = SpotCheck.objects.all()
    serializer_class = SpotCheckSerializer
    filterset_class = SpotCheckFilter

    @extend_schema(request=None, responses=DrawnSerializer)
    @action(detail=False, methods=["post"], requires=Requires(write=Can.REVIEW))
    def draw(self, request: Request) -> Response:
        return Response({"drawn": spot_checks.draw_checks()})
