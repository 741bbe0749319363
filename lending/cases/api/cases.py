"""A case, from its application to its outcome."""

from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.db import bulk
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleViewSet, unsaved_instance, validated
from core.web.filters import PAGING, refuse_unknown_filters
from core.web.forms import cleaned
from lending.cases import (
    adjustments,
    appeals,
    comparisons,
    decisions,
    forms,
    json_reports,
    memos,
    outcomes,
    tasks,
    workflow,
)
from lending.cases import serializers as case_serializers
from lending.cases.api.changes import AsOfPagination
from lending.cases.api.schema import OBJECT, Serializer, create_schema, created, list_schema, report_schema
from lending.cases.applications import receive_application
from lending.cases.assessments import assess_case, balance_checks
from lending.cases.figure_rows import RowSelectionForm, select_rows
from lending.cases.filters import CaseFilter
from lending.cases.json_reports import offer_report
from lending.cases.models import Case, Decision
from lending.cases.portfolio import group_portfolio
from lending.cases.questions import account_questions
from lending.cases.views.cases import download
from lending.scoring.offers import find_offer
from lending.scoring.score_attribution import month_effects, row_effects
from transactions.ledger.api import TransactionSerializer
from transactions.ledger.models import Transaction
from transactions.ledger.populations import request_uses_samples

REQUIRES_DECIDE = Requires(write=Can.DECIDE)
REQUIRES_TRAIN = Requires(write=Can.TRAIN)
SAMPLE_PARAMETER = OpenApiParameter(
    "sample", bool, description="Use the samples. The default, until there are real rows."
)


class CaseViewSet(mixins.UpdateModelMixin, VisibleViewSet[Case]):
    requires = Requires(read=Can.VIEW_CASES, write=Can.WORK_CASES)
    queryset = Case.objects.with_approved_terms().prefetch_related("accounts_left_out")
    serializer_class = case_serializers.CaseSerializer
    filterset_class = CaseFilter
    pagination_class = AsOfPagination

    def check_permissions(self, request: Request) -> None:
        if self.action == "create":  # It adds a real customer.
            self.requires = REQUIRES_DECIDE
        super().check_permissions(request)

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset if self.detail else super().filter_queryset(queryset)

    def _page(self, items: QuerySet[Any], serializer: Serializer) -> Response:
        return self.get_paginated_response(serializer(self.paginate_queryset(items), many=True).data)

    def _page_of(self, relation: str, serializer: Serializer) -> Response:
        refuse_unknown_filters(self.request, PAGING)
        return self._page(getattr(self.get_object(), relation).all(), serializer)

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

    @report_schema
    @action(detail=True)
    def figures(self, request: Request, pk: str) -> Response:
        """What `casemanager analyse` prints, with the proposed loan counted."""
        calculation = assess_case(case := self.get_object())
        return Response(json_reports.cash_flow_report(calculation.analysis, calculation.ranges) | balance_checks(case))

    @report_schema
    @action(detail=True)
    def assessment(self, request: Request, pk: str) -> Response:
        calculation = assess_case(self.get_object())
        return Response(
            json_reports.assessment_report(calculation) | {"fingerprint": decisions.fingerprint(calculation)}
        )

    @report_schema
    @action(detail=True)
    def queue(self, request: Request, pk: str) -> Response:
        """The unreviewed payers, in order of their effect on the decision, and the accounts that may be private."""
        case = self.get_object()
        calculation = assess_case(case)
        accounts = [
            {"account": account.pk, "name": str(account), "seems_private": seems_private}
            for account, seems_private, _ in account_questions(case, calculation)
        ]
        return Response(json_reports.queue_report(calculation) | {"accounts": accounts})

    @extend_schema(parameters=[OpenApiParameter("peers", enum=list(comparisons.PEER_GROUPS))], responses=OBJECT)
    @action(detail=True)
    def explanation(self, request: Request, pk: str) -> Response:
        """The points against a peer group, the months and rows that moved the score, and similar cases."""
        refuse_unknown_filters(request, forms.PeersForm.base_fields)
        calculation = assess_case(case := self.get_object())
        analysis, assessment = calculation.analysis, comparisons.require_score(case, calculation.assessment)
        group = forms.PeersForm(request.query_params).group()
        peers, contrasts = comparisons.against_peers(case, assessment, group)
        months = month_effects(analysis, assessment)
        return Response(
            {
                "peers": peers,
                "against_peers": [contrast.as_json() for contrast in contrasts],
                "typical_score": months.typical,
                "months": [month._asdict() for month in months.months],
                "rows": [row._asdict() for row in row_effects(analysis, assessment)],
                "similar": [
                    {"case": other.pk, "distance": distance, "status": other.status, "outcome": other.outcome}
                    for other, distance in comparisons.similar_cases(case, assessment)
                ],
            }
        )

    @extend_schema(parameters=[OpenApiParameter("other", int, required=True)], responses=OBJECT)
    @action(detail=True)
    def compare(self, request: Request, pk: str) -> Response:
        refuse_unknown_filters(request, forms.OtherCaseForm.base_fields)
        other = get_object_or_404(self.get_queryset(), pk=cleaned(forms.OtherCaseForm(request.query_params))["other"])
        mine, theirs, contrasts = comparisons.side_by_side(self.get_object(), other)
        scores = {"score": mine.score, "other_score": theirs.score}
        return Response(scores | {"features": [contrast.as_json() for contrast in contrasts]})

    @extend_schema(
        parameters=list(map(OpenApiParameter, RowSelectionForm.base_fields)),
        responses=TransactionSerializer(many=True),
        filters=False,
    )
    @action(detail=True)
    def rows(self, request: Request, pk: str) -> Response:
        """The transactions behind a figure, flow, flag, month, day, lender or payer."""
        refuse_unknown_filters(request, {*RowSelectionForm.base_fields, *PAGING})
        case = self.get_object()
        ids = select_rows(assess_case(case).analysis, request.query_params).rows["id"]
        chosen = Transaction.objects.filter(customer=case.customer_id, pk__in=bulk.id_list(ids))
        return self._page(chosen.prefetch_related("counterparty"), TransactionSerializer)

    @report_schema
    @action(detail=True)
    def transfers(self, request: Request, pk: str) -> Response:
        return Response({"pairs": [pair._asdict() for pair in assess_case(self.get_object()).analysis.transfers.pairs]})

    @extend_schema(request=case_serializers.PairSerializer, responses=OBJECT)
    @transfers.mapping.post
    def rule_on_pair(self, request: Request, pk: str) -> Response:
        adjustments.set_transfer_pair(
            self.get_object(), **validated(case_serializers.PairSerializer, request), by=api_user(request)
        )
        return self.transfers(request, pk)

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

    @list_schema(case_serializers.AdjustmentSerializer)
    @action(detail=True)
    def adjustments(self, request: Request, pk: str) -> Response:
        return self._page_of("adjustments", case_serializers.AdjustmentSerializer)

    @create_schema(case_serializers.AdjustmentSerializer)
    @adjustments.mapping.post
    def adjust(self, request: Request, pk: str) -> Response:
        asked = validated(case_serializers.AdjustmentSerializer, request)
        return created(
            case_serializers.AdjustmentSerializer, adjustments.adjust(self.get_object(), **asked, by=api_user(request))
        )

    @extend_schema(responses={204: None})
    @action(detail=True, methods=["delete"], url_path=r"adjustments/(?P<adjustment>\d{1,18})")
    def undo_adjustment(self, request: Request, pk: str, adjustment: int) -> Response:
        adjustments.undo_adjustment(
            get_object_or_404(self.get_object().adjustments, pk=adjustment), by=api_user(request)
        )
        return Response(status=204)

    @create_schema(case_serializers.DecisionSerializer)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, pk: str) -> Response:
        terms = validated(case_serializers.DecisionSerializer, request)
        seen = terms.pop("seen")
        decision = decisions.decide(Decision(case=self.get_object(), **terms), by=api_user(request), seen=seen)
        return created(case_serializers.DecisionSerializer, decision)

    @report_schema
    @action(detail=True)
    def offer(self, request: Request, pk: str) -> Response:
        """The nearest terms that pass. `offer` is null if the request passes, or if nothing would."""
        offer = find_offer(assess_case(self.get_object()))
        return Response({"offer": offer and offer_report(offer)})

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

    @extend_schema(responses=OpenApiTypes.BINARY)
    @action(detail=True)
    def memo(self, request: Request, pk: str) -> HttpResponseBase:
        """The credit memo, as XLSX."""
        return memos.workbook(self.get_object(), by=api_user(request))

    @extend_schema(parameters=[SAMPLE_PARAMETER], responses=OBJECT)
    @action(detail=False, requires=Requires(read=Can.VIEW_ALL))
    def portfolio(self, request: Request) -> Response:
        """The cases, clustered by why they scored as they did."""
        refuse_unknown_filters(request, [SAMPLE_PARAMETER.name])
        groups = group_portfolio(sample=request_uses_samples(request._request))
        return Response(
            {
                "groups": [
                    {
                        "name": one.name,
                        "score": one.score,
                        "leans": dict(one.deviations),
                        "cases": [case.pk for case in one.cases],
                    }
                    for one in groups
                ]
            }
        )

    @extend_schema(request=case_serializers.CaseFileSerializer, responses=OBJECT, operation_id="cases_import_outcomes")
    @action(detail=False, methods=["post"], url_path="outcomes", requires=REQUIRES_TRAIN)
    def import_outcomes(self, request: Request) -> Response:
        upload = validated(case_serializers.CaseFileSerializer, request)["file"]
        return Response(outcomes.import_outcomes(upload, by=api_user(request))._asdict())

    @extend_schema(request=None, parameters=[SAMPLE_PARAMETER], responses={202: JobSerializer})
    @action(detail=False, methods=["post"], url_path="fit-scorecard", requires=REQUIRES_TRAIN)
    def fit_scorecard(self, request: Request) -> Response:
        refuse_unknown_filters(request, [SAMPLE_PARAMETER.name])
        return accepted(
            tasks.fit_scorecard.enqueue(by=api_user(request), sample=request_uses_samples(request._request))
        )
