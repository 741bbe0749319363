"""The dashboard's figures. Every action takes the same filters."""

import polars as pl
from django import forms
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from core.access.guards import Requires
from core.access.roles import Can
from core.web.filters import LARGEST_ID
from core.web.forms import cleaned
from core.web.pagination import IdCursorPagination
from explanations import dashboard_figures
from explanations.api.schema import query_schema, with_money
from explanations.dashboard_filters import SelectionForm, select
from explanations.embedding_map import map_points
from explanations.row_lists import listed_rows


class PageForm(forms.Form):
    cursor = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_ID, help_text="From `next`.")
    page_size = forms.IntegerField(required=False, min_value=1)


class EvidenceViewSet(viewsets.ViewSet):
    requires = Requires(read=Can.VIEW_ALL)

    @query_schema(SelectionForm, operation_id="evidence_figures")
    def list(self, request: Request) -> Response:
        """Accuracy and other metrics of the predictions made before review. A label given to a group counts once."""
        return Response(dashboard_figures.figures(select(SelectionForm(request.query_params))))

    @query_schema(SelectionForm, PageForm)
    @action(detail=False)
    def rows(self, request: Request) -> Response:
        """The reviewed rows behind the figures, each marked `right` or not."""
        params = cleaned(PageForm(request.query_params))
        size = min(params["page_size"] or IdCursorPagination.page_size, IdCursorPagination.max_page_size)
        rest = select(SelectionForm(request.query_params)).rows.filter(pl.col("id") > (params["cursor"] or 0))
        url = request.build_absolute_uri()
        following = replace_query_param(url, "cursor", rest["id"][size - 1]) if len(rest) > size else None
        return Response({"next": following, "results": [with_money(row) for row in listed_rows(rest.head(size))]})

    @query_schema(SelectionForm)
    @action(detail=False)
    def slices(self, request: Request) -> Response:
        """The slices in which mistakes are more common than chance would explain."""
        return Response({"results": dashboard_figures.slices(select(SelectionForm(request.query_params)))})

    @query_schema(SelectionForm)
    @action(detail=False)
    def suspects(self, request: Request) -> Response:
        """The labels most likely to be wrong."""
        suspects = listed_rows(
            dashboard_figures.suspects(select(SelectionForm(request.query_params))), *dashboard_figures.SUSPECT_COLUMNS
        )
        return Response({"results": [with_money(row) for row in suspects]})

    @query_schema(SelectionForm)
    @action(detail=False)
    def map(self, request: Request) -> Response:
        """Two coordinates for each of a sample of the rows."""
        return Response({"results": map_points(select(SelectionForm(request.query_params))).to_dicts()})
