"""Slips in calling the API that would otherwise pass for success."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.middleware.common import CommonMiddleware
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.request import Request

from core.errors import InputError

PAGING = {"cursor", "page_size"}


class StrictFilterBackend(DjangoFilterBackend):  # type: ignore[misc]
    """A misspelt filter would be ignored, and every row would pass for a match."""

    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> Any:
        if getattr(view, "action", None) == "list":
            filters = self.get_filterset_class(view, queryset)
            known = sorted({*(filters.base_filters if filters else ()), *PAGING})
            if unknown := request.query_params.keys() - {*known, "format"}:
                raise InputError(f"There is no filter called {min(unknown)}. This list takes: {', '.join(known)}.")
        return super().filter_queryset(request, queryset, view)


class SlashMiddleware(CommonMiddleware):
    """Only a read is redirected to the address with its last slash, since clients follow a redirect with a GET."""

    def should_redirect_with_slash(self, request: HttpRequest) -> bool:
        return request.method in ("GET", "HEAD") and super().should_redirect_with_slash(request)
