"""Frozen decisions, with their replays, letters and second opinions."""

from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import VisibleViewSet, validated
from lending.cases import decisions, decline_letters, replays
from lending.cases import serializers as case_serializers
from lending.cases.api.changes import AsOfPagination
from lending.cases.api.schema import create_schema, created, report_schema
from lending.cases.filters import DecisionFilter
from lending.cases.models import Decision


class DecisionViewSet(VisibleViewSet[Decision]):
    requires = Requires(read=Can.VIEW_CASES, write=Can.SECOND)
    queryset = Decision.objects.select_related("case", "second_opinion").defer("rows", "inputs")
    serializer_class = case_serializers.DecisionSerializer
    filterset_class = DecisionFilter
    pagination_class = AsOfPagination

    @report_schema
    @action(detail=True)
    def replay(self, request: Request, pk: str) -> Response:
        replay = replays.replay(self.get_object())
        differences = [difference._asdict() for difference in replay.differences]
        return Response({"matches": replay.matches, "intact": replay.intact, "differences": differences})

    @report_schema
    @action(detail=True)
    def letter(self, request: Request, pk: str) -> Response:
        return Response(decline_letters.letter(self.get_object())._asdict())

    @create_schema(case_serializers.SecondOpinionSerializer)
    @action(detail=True, methods=["post"], url_path="second-opinion")
    def second_opinion(self, request: Request, pk: str) -> Response:
        asked = validated(case_serializers.SecondOpinionSerializer, request)
        opinion = decisions.give_second_opinion(self.get_object(), **asked, by=api_user(request))
        return created(case_serializers.SecondOpinionSerializer, opinion)
