"""What the groups of actions under `cases/` share."""

from typing import Any

from django.db.models import QuerySet
from rest_framework.response import Response

from core.access.guards import Requires
from core.access.roles import Can
from core.web.api import VisibleViewSet
from lending.cases import serializers as case_serializers
from lending.cases.api.changes import AsOfPagination
from lending.cases.api.schema import Serializer
from lending.cases.filters import CaseFilter
from lending.cases.models import Case

REQUIRES_DECIDE = Requires(write=Can.DECIDE)


class BaseCaseViewSet(VisibleViewSet[Case]):
    requires = Requires(read=Can.VIEW_CASES, write=Can.WORK_CASES)
    queryset = Case.objects.with_approved_terms().prefetch_related("accounts_left_out")
    serializer_class = case_serializers.CaseSerializer
    filterset_class = CaseFilter
    pagination_class = AsOfPagination

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset if self.detail else super().filter_queryset(queryset)

    def _page(self, items: QuerySet[Any], serializer: Serializer) -> Response:
        return self.get_paginated_response(serializer(self.paginate_queryset(items), many=True).data)

    def _page_of(self, relation: str, serializer: Serializer) -> Response:
        return self._page(getattr(self.get_object(), relation).all(), serializer)
