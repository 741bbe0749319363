from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.audit.trail import record
from core.web.api import VisibleIdField, validated, validated_query
from transactions.imports.labelled import label_import
from transactions.imports.labelled.export_documents import documents_response
from transactions.ledger.exports import TRANSACTION_EXPORT
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.models import Customer, Transaction


class LabelsFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    customer = VisibleIdField(queryset=Customer.objects.all(), default=None)
    date_order = serializers.ChoiceField(["dmy", "mdy"], default=None)
    overwrite = serializers.BooleanField(default=False, help_text="Also change categories that people have set.")


class LabelsImportedSerializer(serializers.Serializer[Any]):
    action = serializers.IntegerField(source="done.action.pk", allow_null=True)
    labelled = serializers.IntegerField(source="done.action.rows", default=0)
    kept = serializers.IntegerField()
    missing = serializers.IntegerField()
    missing_lines = serializers.ListField(child=serializers.IntegerField())
    guessed = serializers.IntegerField(help_text="Rows passed over because the model or a rule set their category.")
    message = serializers.CharField()


class ExportQuerySerializer(serializers.Serializer[Any]):
    to = serializers.ChoiceField(["csv", "xlsx", "application"], default="csv")


class LabelsViewSet(viewsets.GenericViewSet[Transaction]):
    requires = Requires()
    queryset = Transaction.objects.none()
    filterset_class = TransactionFilter
    parser_classes = [MultiPartParser]

    @extend_schema(request=LabelsFileSerializer, responses={201: LabelsImportedSerializer})
    @action(detail=False, methods=["post"], url_path="import", url_name="import", requires=Requires(write=Can.REVIEW))
    def import_labels(self, request: Request) -> Response:
        """Label stored rows from a file with a Category column. It never adds a row."""
        asked = validated(LabelsFileSerializer, request)
        imported = label_import.import_labels(by=api_user(request), **asked)
        return Response(LabelsImportedSerializer(imported).data, status=201)

    @extend_schema(parameters=[ExportQuerySerializer], responses=OpenApiTypes.BINARY, filters=True)
    @action(detail=False, requires=Requires(read=Can.USE))
    def export(self, request: Request) -> HttpResponseBase:
        """The transactions that a filter finds, as a file."""
        asked = validated_query(ExportQuerySerializer, request)
        by, to = api_user(request), asked["to"]
        rows = self.filter_queryset(Transaction.objects.visible_to(by))
        if to == "application":
            return documents_response(rows, by=by)
        record("export", by=by, what=TRANSACTION_EXPORT.name, format=to)
        return TRANSACTION_EXPORT.response(rows.order_by("pk"), to)
