"""A case's figures and score, the rows behind them, and the adjustments that change them."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import api_user
from core.db import bulk
from core.web.api import validated
from core.web.forms import cleaned
from lending.cases import (
    adjustments,
    comparisons,
    decisions,
    forms,
    json_reports,
)
from lending.cases import serializers as case_serializers
from lending.cases.api.common import BaseCaseViewSet
from lending.cases.api.schema import OBJECT, create_schema, created, list_schema, report_schema
from lending.cases.assessments import assess_case, balance_checks
from lending.cases.figure_rows import RowSelectionForm, select_rows
from lending.cases.json_reports import offer_report
from lending.cases.questions import account_questions
from lending.scoring.offers import find_offer
from lending.scoring.score_attribution import month_effects, row_effects
from transactions.ledger.api import TransactionSerializer
from transactions.ledger.models import Transaction


class CaseFigureActions(BaseCaseViewSet):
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
        case = self.get_object()
        ids = select_rows(assess_case(case).analysis, request.query_params).rows["id"]
        chosen = Transaction.objects.filter(customer=case.customer_id, pk__in=bulk.id_list(ids))
        return self._page(chosen.prefetch_related("counterparty"), TransactionSerializer)

    @report_schema
    @action(detail=True)
    def offer(self, request: Request, pk: str) -> Response:
        """The nearest terms that pass. `offer` is null if the request passes, or if nothing would."""
        offer = find_offer(assess_case(self.get_object()))
        return Response({"offer": offer and offer_report(offer)})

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
