from typing import Any

from django.urls import path
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from casemanager.governance import incidents, promotion, tasks
from casemanager.governance.filters import IncidentFilter, PromotionFilter, ValidationFilter
from casemanager.governance.forms import DATE_VALIDATORS, MAX_REASON_LENGTH
from casemanager.governance.history import live_on
from casemanager.governance.limits import save_limits
from casemanager.governance.models import ChangeCheck, DriftRun, Incident, Limits, Promotion, Validation
from casemanager.governance.pareto_front import measured_versions
from core.access.guards import Requires, api_user
from core.access.roles import Can, users_who
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleViewSet, unsaved_instance, validated, validated_query
from transactions.learning.models import ModelVersion

ANALYSTS, ADMINS = Requires(read=Can.VIEW_ALL, write=Can.TRAIN), Requires(read=Can.VIEW_ALL, write=Can.PROMOTE)


class ChangeCheckSerializer(serializers.ModelSerializer[ChangeCheck]):
    class Meta:
        model = ChangeCheck
        exclude = ["id", "version"]


class PromotionSerializer(serializers.ModelSerializer[Promotion]):
    change_check = ChangeCheckSerializer(read_only=True)

    class Meta:
        model = Promotion
        fields = "__all__"


class PromotionReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(default="", allow_blank=True, max_length=MAX_REASON_LENGTH)


class PromoteSerializer(PromotionReasonSerializer):
    override = serializers.BooleanField(default=False, help_text="With a reason, promote it despite any objection.")


class ApprovalSerializer(PromotionReasonSerializer):
    approves = serializers.BooleanField()


class PopulationSerializer(serializers.Serializer[Any]):
    sample = serializers.BooleanField(default=False)


class VersionActionsViewSet(viewsets.GenericViewSet[ModelVersion]):
    requires = ADMINS
    queryset = ModelVersion.objects.all()
    lookup_value_regex = VisibleViewSet.lookup_value_regex

    @extend_schema(request=PromoteSerializer, responses={200: PromotionSerializer, 202: PromotionSerializer})
    @action(detail=True, methods=["post"])
    def promote(self, request: Request, pk: str) -> Response:
        """Answers 202 where the change is material, and so awaits a second admin."""
        version = self.get_object()
        change = promotion.promote(version, by=api_user(request), **validated(PromoteSerializer, request))
        return Response(PromotionSerializer(change).data, status=200 if change.settled_at else 202)

    @extend_schema(request=PromotionReasonSerializer, responses=PromotionSerializer)
    @action(detail=True, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, pk: str) -> Response:
        version = self.get_object()
        change = promotion.roll_back(version, by=api_user(request), **validated(PromotionReasonSerializer, request))
        return Response(PromotionSerializer(change).data)

    @extend_schema(methods=["get"], responses=ChangeCheckSerializer)
    @extend_schema(methods=["post"], request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["get", "post"], url_path="check", url_name="check", requires=ANALYSTS)
    def change_check(self, request: Request, pk: str) -> Response:
        """What promoting it would change. A POST also validates it. A promotion with no recent check makes one."""
        version = self.get_object()
        if request.method == "POST":
            return accepted(tasks.enqueue_once(tasks.check_candidate, by=api_user(request), version=version.pk))
        return Response(
            ChangeCheckSerializer(generics.get_object_or_404(version.change_checks.order_by("-pk")[:1])).data
        )

    @extend_schema(request=PopulationSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], requires=ANALYSTS)
    def validate(self, request: Request, pk: str) -> Response:
        version = self.get_object()
        sample = version.is_sample or validated(PopulationSerializer, request)["sample"]
        return accepted(tasks.start_validation(version.kind, version, sample=sample, by=api_user(request)))


class PromotionViewSet(VisibleViewSet[Promotion]):
    requires = ADMINS
    queryset = Promotion.objects.select_related("change_check")
    serializer_class = PromotionSerializer
    filterset_class = PromotionFilter

    @extend_schema(request=ApprovalSerializer)
    @action(detail=True, methods=["post"])
    def approval(self, request: Request, pk: str) -> Response:
        change = promotion.give_approval(
            self.get_object(), by=api_user(request), **validated(ApprovalSerializer, request)
        )
        return Response(PromotionSerializer(change).data)


class ValidationSerializer(serializers.ModelSerializer[Validation]):
    class Meta:
        model = Validation
        exclude = ["among"]


class ValidationViewSet(VisibleViewSet[Validation]):
    requires = Requires(read=Can.VIEW_ALL)
    queryset = Validation.objects.filter(among="")
    serializer_class = ValidationSerializer
    filterset_class = ValidationFilter


class DriftRunSerializer(serializers.ModelSerializer[DriftRun]):
    class Meta:
        model = DriftRun
        fields = "__all__"


class DriftRunViewSet(VisibleViewSet[DriftRun]):
    requires = ANALYSTS
    queryset = DriftRun.objects.all()
    serializer_class = DriftRunSerializer

    @extend_schema(request=PopulationSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        return accepted(
            tasks.enqueue_once(tasks.check_drift, by=api_user(request), **validated(PopulationSerializer, request))
        )


class IncidentSerializer(serializers.ModelSerializer[Incident]):
    class Meta:
        model = Incident
        exclude = ["key"]
        validators: list[Any] = []


class IncidentOwnerSerializer(serializers.Serializer[Any]):
    owner = serializers.PrimaryKeyRelatedField(queryset=users_who(Can.TRAIN))


class IncidentResolutionSerializer(serializers.Serializer[Any]):
    resolution = serializers.CharField(max_length=MAX_REASON_LENGTH)


class IncidentViewSet(VisibleViewSet[Incident]):
    requires = ANALYSTS
    queryset = Incident.objects.prefetch_related("cases")
    serializer_class = IncidentSerializer
    filterset_class = IncidentFilter

    @extend_schema(request=IncidentOwnerSerializer)
    @action(detail=True, methods=["post"])
    def assign(self, request: Request, pk: str) -> Response:
        incidents.assign(self.get_object(), by=api_user(request), **validated(IncidentOwnerSerializer, request))
        return self.retrieve(request)

    @extend_schema(request=IncidentResolutionSerializer)
    @action(detail=True, methods=["post"])
    def resolve(self, request: Request, pk: str) -> Response:
        incidents.resolve(self.get_object(), by=api_user(request), **validated(IncidentResolutionSerializer, request))
        return self.retrieve(request)


class LimitsSerializer(serializers.ModelSerializer[Limits]):
    class Meta:
        model = Limits
        exclude = ["id"]


class LimitsView(generics.RetrieveAPIView[Limits]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
    serializer_class = LimitsSerializer

    def get_object(self) -> Limits:
        return Limits.in_force()

    def post(self, request: Request) -> Response:
        """Change the limits that are given, and keep the rest."""
        serializer = LimitsSerializer(self.get_object(), data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        save_limits(unsaved_instance(serializer), by=api_user(request))
        return self.retrieve(request)


class DaySerializer(PopulationSerializer):
    date = serializers.DateField(default=timezone.localdate, validators=DATE_VALIDATORS)


class LiveView(APIView):
    requires = Requires(read=Can.VIEW_ALL)

    @extend_schema(parameters=[DaySerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """For each kind, the ids of the versions that were live on a date, in turn. Null is the kind's default."""
        asked = validated_query(DaySerializer, request)
        live = {kind: live_on(asked["date"], kind, sample=asked["sample"]) for kind in ModelVersion.Kind.values}
        return Response({kind: [version and version.pk for version in versions] for kind, versions in live.items()})


class FrontSerializer(PopulationSerializer):
    kind = serializers.ChoiceField(ModelVersion.Kind.choices, default=ModelVersion.Kind.CLASSIFIER)


class FrontView(APIView):
    requires = ANALYSTS

    @extend_schema(request=FrontSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Measure the recent versions on the same rows."""
        asked = validated(FrontSerializer, request)
        return accepted(tasks.enqueue_once(tasks.measure_versions, by=api_user(request), **asked))

    @extend_schema(parameters=[FrontSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """Recent versions with their figure for each goal, and whether they are in the Pareto set."""
        found, goals = measured_versions(**validated_query(FrontSerializer, request))
        return Response({"goals": goals, "versions": [one._asdict() | {"version": one.version.pk} for one in found]})


router = SimpleRouter()
router.register("models", VersionActionsViewSet, basename="model")
router.register("promotions", PromotionViewSet)
router.register("validations", ValidationViewSet)
router.register("drift", DriftRunViewSet, basename="drift")
router.register("incidents", IncidentViewSet)
urlpatterns = [
    *router.urls,
    path("governance/limits/", LimitsView.as_view(), name="governance-limits"),
    path("governance/live/", LiveView.as_view(), name="governance-live"),
    path("governance/front/", FrontView.as_view(), name="governance-front"),
]
