from typing import Any

from django.http import Http404
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import VisibleViewSet, validated_query
from core.web.lists import filtered
from lending.cases.api.cases import CaseViewSet
from lending.cases.models import Case
from lending.reports.definitions import REPORTS
from lending.reports.exports import plain_value
from lending.reports.figures import CaseReport, ReportFigure, ReportRow
from lending.reports.filters import ReportCaseFilter, ReportFilter
from lending.reports.groupings import GROUPINGS
from lending.reports.links import link_within


class ReportGroupingSerializer(serializers.Serializer[Any]):
    by = serializers.ChoiceField(GROUPINGS, default="month")


class CaseReportView(GenericAPIView[Case]):
    requires = Requires(read=Can.VIEW_ALL)
    queryset = Case.objects.all()
    filterset_class = ReportFilter

    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=list(REPORTS)), ReportGroupingSerializer],
        responses=OpenApiTypes.OBJECT,
        filters=True,
    )
    def get(self, request: Request, name: str) -> Response:
        """A `total`, and `rows` of groups. Each figure has its `value`, its number of `cases`, and their `url`."""
        if name not in REPORTS:
            raise Http404
        by = validated_query(ReportGroupingSerializer, request)["by"]
        filters = ReportFilter(request.query_params, Case.objects.visible_to(api_user(request)))
        report = CaseReport(REPORTS[name], filtered(filters), by)
        link = link_within(filters, request.build_absolute_uri(reverse("api:report-cases")))

        def figure_json(figure: ReportFigure) -> dict[str, Any]:
            value = str(plain_value(figure)) if figure.column.measure.is_money else plain_value(figure)
            return {"value": value, "cases": figure.cases, "url": link(**figure.query)}

        def row_json(row: ReportRow) -> dict[str, Any]:
            figures = {column.key: figure_json(row.figure(column)) for column in report.columns}
            reasons = [{"reason": one.text, "cases": one.cases, "url": link(**one.query)} for one in row.reasons()]
            return {"group": row.label, "figures": figures} | ({"reasons": reasons} if reasons else {})

        rows = [row_json(row) for row in report.rows]
        return Response({"by": by, "sample": filters.is_sample, "total": row_json(report.total), "rows": rows})


class ReportCaseViewSet(VisibleViewSet[Case]):
    """The cases behind one figure of a report."""

    requires = Requires(read=Can.VIEW_ALL)
    queryset = CaseViewSet.queryset
    serializer_class = CaseViewSet.serializer_class
    filterset_class = ReportCaseFilter


urlpatterns = [
    path("reports/cases/", ReportCaseViewSet.as_view({"get": "list"}), name="report-cases"),
    path("reports/<slug:name>/", CaseReportView.as_view(), name="report"),
]
