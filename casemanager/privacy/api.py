from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from casemanager.privacy.customer_export import export_customer
from casemanager.privacy.filters import AuditEntryFilter
from casemanager.privacy.integrity import check_trail
from casemanager.privacy.models import Erasure, Retention
from casemanager.privacy.near_matches import describe_near_matches
from casemanager.privacy.retention import due_for_erasure, set_retention
from casemanager.privacy.tasks import decide_near_matches, start_erasure
from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.audit.models import Entry
from core.web.api import VisibleIdField, unsaved_instance, validated, validated_query
from transactions.ledger.models import Customer

ID = r"\d{1,18}"


class AuditEntrySerializer(serializers.ModelSerializer[Entry]):
    username = serializers.CharField(source="user.username", allow_null=True, read_only=True)
    content = serializers.CharField(read_only=True, help_text="Its seal is the SHA-256 of the seal before, then this.")

    class Meta:
        model = Entry
        fields = ["id", "at", "user", "username", "action", "subject", "details", "content", "position", "seal"]


class KeptHeadSerializer(serializers.Serializer[Any]):
    head = serializers.CharField(required=False, allow_blank=True, help_text="One kept earlier.")


class TrailCheckSerializer(serializers.Serializer[Any]):
    entries = serializers.IntegerField()
    head = serializers.CharField()
    faults = serializers.ListField(child=serializers.CharField())


class EntryViewSet(viewsets.ReadOnlyModelViewSet[Entry]):
    requires = Requires(read=Can.VIEW_ADMIN)
    lookup_value_regex = ID
    queryset = Entry.objects.select_related("user")
    serializer_class = AuditEntrySerializer
    filterset_class = AuditEntryFilter

    @extend_schema(parameters=[KeptHeadSerializer], responses=TrailCheckSerializer)
    @action(detail=False, filter_backends=[], pagination_class=None)
    def verify(self, request: Request) -> Response:
        head = validated_query(KeptHeadSerializer, request).get("head")
        return Response(TrailCheckSerializer(check_trail(head)).data)


class ErasureSerializer(serializers.ModelSerializer[Erasure]):
    customer = serializers.IntegerField(source="customer_id")
    near_matches = serializers.SerializerMethodField(help_text="What an admin must decide on before it finishes.")

    class Meta:
        model = Erasure
        fields = ["id", "customer", "reason", "counts", "near_matches", "job", "by", "started_at", "finished_at"]

    def get_near_matches(self, erasure: Erasure) -> list[dict[str, str]]:
        return [match._asdict() for match in describe_near_matches(erasure)] if erasure.awaits_decision else []


class NearMatchDecisionSerializer(serializers.Serializer[Any]):
    erase = serializers.ListField(child=serializers.CharField(), help_text="Their keys. The others are kept.")


class NewErasureSerializer(serializers.Serializer[Any]):
    customer = VisibleIdField(queryset=Customer.objects.all())


class ErasureViewSet(viewsets.ReadOnlyModelViewSet[Erasure]):
    requires = Requires(read=Can.VIEW_ADMIN, write=Can.ERASE)
    lookup_value_regex = ID
    queryset = Erasure.objects.all()
    serializer_class = ErasureSerializer

    @extend_schema(request=NewErasureSerializer, responses={202: ErasureSerializer})
    def create(self, request: Request) -> Response:
        erasure = start_erasure(**validated(NewErasureSerializer, request), by=api_user(request))
        return Response(ErasureSerializer(erasure).data, status=202)

    @extend_schema(request=NearMatchDecisionSerializer, responses={202: ErasureSerializer})
    @action(detail=True, methods=["post"], url_path="near-matches")
    def near_matches(self, request: Request, pk: str) -> Response:
        decide_near_matches(self.get_object(), **validated(NearMatchDecisionSerializer, request), by=api_user(request))
        return Response(ErasureSerializer(self.get_object()).data, status=202)


class RetentionSerializer(serializers.ModelSerializer[Retention]):
    due = serializers.SerializerMethodField(help_text="The ids of the customers who are due for erasure.")

    class Meta:
        model = Retention
        fields = ["decision_years", "idle_years", "is_automatic", "due"]

    def get_due(self, periods: Retention) -> list[int]:
        return list(due_for_erasure(periods).values_list("pk", flat=True))


class RetentionView(APIView):
    requires = Requires(read=Can.VIEW_ADMIN, write=Can.ERASE)
    serializer_class = RetentionSerializer

    def get(self, request: Request) -> Response:
        return Response(RetentionSerializer(Retention.in_force()).data)

    def post(self, request: Request) -> Response:
        """Change the periods that are given."""
        body = RetentionSerializer(Retention.in_force(), data=request.data, partial=True)
        body.is_valid(raise_exception=True)
        set_retention(unsaved_instance(body), by=api_user(request))
        return Response(body.data)


class CustomerExportView(APIView):
    requires = Requires(read=Can.ERASE)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """All that is held on the customer."""
        user = api_user(request)
        return export_customer(get_object_or_404(Customer.objects.visible_to(user), pk=pk), by=user)


router = SimpleRouter()
router.register("audit", EntryViewSet, basename="audit")
router.register("erasures", ErasureViewSet)
urlpatterns = [
    *router.urls,
    path("retention/", RetentionView.as_view(), name="retention"),
    path("customers/<int:pk>/export/", CustomerExportView.as_view(), name="customer-export"),
]
