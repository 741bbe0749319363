"""A case, from its application to its outcome."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import unsaved_instance, validated
from lending.cases import appeals, decisions, outcomes, workflow
from lending.cases import serializers as case_serializers
from lending.cases.api.case_figures import CaseFigureActions
from lending.cases.api.case_records import CaseRecordActions
from lending.cases.api.common import REQUIRES_DECIDE
from lending.cases.api.portfolio import PortfolioActions
from lending.cases.api.schema import OBJECT, create_schema, created, list_schema
from lending.cases.applications import receive_application
from lending.cases.models import Case, Decision


class CaseViewSet(mixins.UpdateModelMixin, CaseFigureActions, CaseRecordActions, PortfolioActions):
    def check_permissions(self, request: Request) -> None:
        if self.action == "create":  # It adds a real customer.
            self.requires = REQUIRES_DECIDE
        super().check_permissions(request)

    def _answer(self) -> Response:
        return Response(case_serializers.CaseSerializer(self.get_object()).data)

    @extend_schema(
        request={"application/json": OBJECT},
        responses={200: case_serializers.CaseSerializer, 201: case_serializers.CaseSerializer},
    )
    def create(self, request: Request) -> Response:
        """Post an application document. Its customer, accounts and case are created, and a job imports its rows."""
        case, is_new = receive_application(request.body, by=api_user(request))
        return Response(case_serializers.CaseSerializer(case).data, status=201 if is_new else 200)

    @create_schema(case_serializers.CaseSerializer)
    @action(detail=False, methods=["post"], requires=REQUIRES_DECIDE)
    def open(self, request: Request) -> Response:
        """Open a case for a customer who is already stored."""
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        self.perform_update(serializer)
        return Response(serializer.data, status=201)

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        left_out = serializer.validated_data.pop("accounts_left_out", None)
        workflow.save_case(unsaved_instance(serializer), by=api_user(self.request), accounts_left_out=left_out)

    @extend_schema(request=case_serializers.CaseMoveSerializer)
    @action(detail=True, methods=["post"])
    def move(self, request: Request, pk: str) -> Response:
        wanted = Case.Status(validated(case_serializers.CaseMoveSerializer, request)["status"])
        workflow.move(self.get_object(), wanted, by=api_user(request))
        return self._answer()

    @extend_schema(request=case_serializers.CaseAssignSerializer)
    @action(detail=True, methods=["post"], requires=Requires(write=Can.ASSIGN))
    def assign(self, request: Request, pk: str) -> Response:
        workflow.assign(
            self.get_object(), **validated(case_serializers.CaseAssignSerializer, request), by=api_user(request)
        )
        return self._answer()

    @extend_schema(request=case_serializers.OutcomeSerializer)
    @action(detail=True, methods=["post"], requires=REQUIRES_DECIDE)
    def outcome(self, request: Request, pk: str) -> Response:
        given = validated(case_serializers.OutcomeSerializer, request)
        workflow.record_outcome(self.get_object(), Case.Outcome(given["outcome"]), on=given["on"], by=api_user(request))
        return self._answer()

    @extend_schema(responses=case_serializers.CaseSerializer)
    @outcome.mapping.delete
    def remove_outcome(self, request: Request, pk: str) -> Response:
        """Remove an outcome that was recorded by mistake."""
        workflow.remove_outcome(self.get_object(), by=api_user(request))
        return self._answer()

    @extend_schema(request=case_serializers.AttributesSerializer, responses={204: None})
    @action(detail=True, methods=["post"], requires=REQUIRES_DECIDE)
    def attributes(self, request: Request, pk: str) -> Response:
        """Store the applicant's protected attributes, apart from the case. They cannot be read back."""
        answers = validated(case_serializers.AttributesSerializer, request)
        outcomes.record_attributes({self.get_object().customer_id: answers}, by=api_user(request))
        return Response(status=204)

    @create_schema(case_serializers.DecisionSerializer)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, pk: str) -> Response:
        terms = validated(case_serializers.DecisionSerializer, request)
        seen = terms.pop("seen")
        decision = decisions.decide(Decision(case=self.get_object(), **terms), by=api_user(request), seen=seen)
        return created(case_serializers.DecisionSerializer, decision)

    @list_schema(case_serializers.AppealSerializer)
    @action(detail=True)
    def appeals(self, request: Request, pk: str) -> Response:
        return self._page_of("appeals", case_serializers.AppealSerializer)

    @create_schema(case_serializers.AppealSerializer)
    @appeals.mapping.post
    def appeal(self, request: Request, pk: str) -> Response:
        asked = validated(case_serializers.AppealSerializer, request)
        return created(
            case_serializers.AppealSerializer, appeals.lodge(self.get_object(), **asked, by=api_user(request))
        )
