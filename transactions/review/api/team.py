from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import VisibleViewSet, validated
from transactions.ledger.filters import CustomerFilter
from transactions.ledger.models import Customer, Label
from transactions.review.api.actions import DoneSerializer, created
from transactions.review.api.rows import CategoryCode, ChangeSerializer, LabelSerializer
from transactions.review.disagreements import disagreements
from transactions.review.filters import DisagreementFilter
from transactions.review.models import SavedView
from transactions.review.saved_views import save_view
from transactions.review.settle_disagreements import settle


class ProgressSerializer(serializers.ModelSerializer[Customer]):
    rows = serializers.IntegerField(source="backlog.rows")
    pending = serializers.IntegerField(source="backlog.pending")

    class Meta:
        model = Customer
        fields = ["id", "name", "assignees", "rows", "pending"]


class ProgressViewSet(VisibleViewSet[Customer]):
    requires = Requires(read=Can.USE)
    queryset = Customer.objects.filter(backlog__isnull=False).select_related("backlog").prefetch_related("assignees")
    serializer_class = ProgressSerializer
    filterset_class = CustomerFilter


class DisagreementSerializer(LabelSerializer):
    previous = LabelSerializer(source="disagreement.overruled", help_text="The label that it overruled.")

    class Meta(LabelSerializer.Meta):
        fields = [*LabelSerializer.Meta.fields, "transaction", "previous"]


class SettlementSerializer(ChangeSerializer):
    label = serializers.IntegerField(required=False, help_text="The label to settle on, with any parts.")  # type: ignore[assignment]
    category = CategoryCode(required=False)


class DisagreementViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Label]):
    requires = Requires(read=Can.USE)
    queryset = Label.objects.none()
    lookup_value_regex = VisibleViewSet.lookup_value_regex
    serializer_class = DisagreementSerializer
    filterset_class = DisagreementFilter

    def get_queryset(self) -> QuerySet[Label]:
        if getattr(self, "swagger_fake_view", False):
            return super().get_queryset()
        return disagreements(api_user(self.request)).select_related("action__by", "disagreement__overruled__action__by")

    @extend_schema(request=SettlementSerializer, responses={201: DoneSerializer})
    @action(detail=True, methods=["post"], requires=Requires(write=Can.SUPERVISE))
    def settle(self, request: Request, pk: str) -> Response:
        return created(settle(self.get_object(), by=api_user(request), **validated(SettlementSerializer, request)))


class SavedViewSerializer(serializers.ModelSerializer[SavedView]):
    query = serializers.CharField(max_length=4000, help_text="A query string of transactions/.")

    class Meta:
        model = SavedView
        fields = ["id", "name", "query"]


class SavedViewViewSet(mixins.CreateModelMixin, mixins.DestroyModelMixin, VisibleViewSet[SavedView]):
    requires = Requires(read=Can.USE, write=Can.CHANGE)
    queryset = SavedView.objects.all()
    serializer_class = SavedViewSerializer

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.instance = save_view(owner=api_user(self.request), **serializer.validated_data)
