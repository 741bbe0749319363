"""A case's timeline, notes, documents and credit memo."""

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import validated
from lending.cases import (
    memos,
    workflow,
)
from lending.cases import serializers as case_serializers
from lending.cases.api.common import BaseCaseViewSet
from lending.cases.api.schema import create_schema, created, list_schema
from lending.cases.views.cases import download


class CaseRecordActions(BaseCaseViewSet):
    @list_schema(case_serializers.EventSerializer)
    @action(detail=True)
    def timeline(self, request: Request, pk: str) -> Response:
        return self._page_of("events", case_serializers.EventSerializer)

    @create_schema(case_serializers.EventSerializer)
    @action(detail=True, methods=["post"])
    def notes(self, request: Request, pk: str) -> Response:
        text = validated(case_serializers.EventSerializer, request)["text"]
        return created(
            case_serializers.EventSerializer, workflow.add_note(self.get_object(), text, by=api_user(request))
        )

    @list_schema(case_serializers.DocumentSerializer)
    @action(detail=True)
    def documents(self, request: Request, pk: str) -> Response:
        return self._page_of("documents", case_serializers.DocumentSerializer)

    @create_schema(case_serializers.CaseFileSerializer, case_serializers.DocumentSerializer)
    @documents.mapping.post
    def attach(self, request: Request, pk: str) -> Response:
        upload = validated(case_serializers.CaseFileSerializer, request)["file"]
        return created(
            case_serializers.DocumentSerializer, workflow.attach(self.get_object(), upload, by=api_user(request))
        )

    @extend_schema(responses=OpenApiTypes.BINARY, operation_id="cases_document_download")
    @action(detail=True, url_path=r"documents/(?P<document>\d{1,18})")
    def document(self, request: Request, pk: str, document: int) -> HttpResponseBase:
        return download(get_object_or_404(self.get_object().documents, pk=document), by=api_user(request))

    @extend_schema(request=case_serializers.DocumentRemovalSerializer, responses={204: None})
    @action(
        detail=True,
        methods=["post"],
        url_path=r"documents/(?P<document>\d{1,18})/remove",
        requires=Requires(write=Can.ERASE),
    )
    def remove_document(self, request: Request, pk: str, document: int) -> Response:
        """Delete a document for good."""
        stored = get_object_or_404(self.get_object().documents, pk=document)
        asked = validated(case_serializers.DocumentRemovalSerializer, request)
        workflow.remove_document(stored, **asked, by=api_user(request))
        return Response(status=204)

    @extend_schema(responses=OpenApiTypes.BINARY)
    @action(detail=True)
    def memo(self, request: Request, pk: str) -> HttpResponseBase:
        """The credit memo, as XLSX."""
        return memos.workbook(self.get_object(), by=api_user(request))
