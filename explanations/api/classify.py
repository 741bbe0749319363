from typing import IO, Any

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.views import APIView

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import validated_query
from explanations.classify_files import ClassifiedFile, check_explainable
from transactions.formats.application import read_application
from transactions.formats.limits import DOCUMENT_BYTES

DOCUMENT = {
    "ApplicationId": "1001",
    "IndustryCategory": "Florist",
    "BankAccounts": [
        {
            "Bank": "Westpac",
            "AccountNumber": "000-123",
            "Transactions": [{"Sha": "a1", "Date": "2026-03-02", "Amount": 420.5, "Description": "CASH DEPOSIT"}],
        }
    ],
}


class OptionsSerializer(serializers.Serializer[Any]):
    explain = serializers.BooleanField(default=False, help_text="Add each row's reason, contributions and evidence.")


class ClassifiedRowSerializer(serializers.Serializer[Any]):
    """It also has the probability of each category of the row's direction, under its code in lower case."""

    Sha = serializers.CharField()
    FinalClassification = serializers.CharField()
    Confidence = serializers.FloatField()
    Explanation = serializers.JSONField(required=False)


class ClassifiedSerializer(serializers.Serializer[Any]):
    ApplicationId = serializers.CharField()
    ModelVersion = serializers.CharField()
    Transactions = ClassifiedRowSerializer(many=True)


class DocumentParser(BaseParser):
    """Leaves the body as bytes, so that our own reader can report the line of an error."""

    media_type = "*/*"

    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> dict[str, bytes]:
        return {"document": stream.read(DOCUMENT_BYTES + 1)}


class ClassifyView(APIView):
    requires = Requires(write=Can.USE)
    parser_classes = [DocumentParser]

    @extend_schema(
        parameters=[OptionsSerializer],
        request={"application/json": OpenApiTypes.OBJECT},
        responses=ClassifiedSerializer,
        examples=[OpenApiExample("An application", DOCUMENT, request_only=True)],
    )
    def post(self, request: Request) -> HttpResponse:
        """Classify an application document with the live model. Nothing is stored."""
        explain = validated_query(OptionsSerializer, request)["explain"]
        reading = read_application(dict(request.data).get("document", b""), currency=settings.CURRENCY)
        if explain:
            check_explainable(reading)
        document = ClassifiedFile.from_reading(reading).document(explain=explain, user=api_user(request))
        return HttpResponse(document, content_type="application/json")
