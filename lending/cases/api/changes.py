"""What a program needs to keep its own copy of cases and decisions up to date."""

from typing import Any

from django.utils import timezone
from rest_framework import serializers
from rest_framework.response import Response

from core.access.guards import Requires
from core.access.roles import Can
from core.web.api import VisibleViewSet
from core.web.pagination import IdCursorPagination
from lending.cases.models import ErasedCase


class AsOfPagination(IdCursorPagination):
    """Adds `as_of`, a time from before the page was read."""

    def paginate_queryset(self, *args: Any, **kwargs: Any) -> Any:
        self.as_of = timezone.now()
        return super().paginate_queryset(*args, **kwargs)

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        response.data["as_of"] = self.as_of
        return response

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        paged = super().get_paginated_response_schema(schema)
        described = "Keep the first page's, and send it as `changed_since` next time."
        paged["properties"]["as_of"] = {"type": "string", "format": "date-time", "description": described}
        return paged


class ErasedCaseSerializer(serializers.ModelSerializer[ErasedCase]):
    class Meta:
        model = ErasedCase
        fields = ["id", "case_id", "erased_at"]


class ErasedCaseViewSet(VisibleViewSet[ErasedCase]):
    """Cases that were erased, and so are in no other list. Their decisions went with them."""

    requires = Requires(read=Can.VIEW_ALL)
    queryset = ErasedCase.objects.all()
    serializer_class = ErasedCaseSerializer
