"""Actions on all the cases at once: grouping them, importing outcomes and fitting a scorecard."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.web.api import validated
from lending.cases import (
    outcomes,
    tasks,
)
from lending.cases import serializers as case_serializers
from lending.cases.api.common import BaseCaseViewSet
from lending.cases.api.schema import OBJECT
from lending.cases.portfolio import group_portfolio
from transactions.ledger.populations import request_uses_samples

REQUIRES_TRAIN = Requires(write=Can.TRAIN)
SAMPLE_PARAMETER = OpenApiParameter(
    "sample", bool, description="Use the samples. The default, until there are real rows."
)


class PortfolioActions(BaseCaseViewSet):
    @extend_schema(parameters=[SAMPLE_PARAMETER], responses=OBJECT)
    @action(detail=False, requires=Requires(read=Can.VIEW_ALL))
    def portfolio(self, request: Request) -> Response:
        """The cases, clustered by why they scored as they did."""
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
        return accepted(
            tasks.fit_scorecard.enqueue(by=api_user(request), sample=request_uses_samples(request._request))
        )
