"""An `InputError` raised anywhere reaches the user as its own message, on a page, through htmx or from the API."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from core.errors import ConflictError, InputError


def status_of(error: InputError) -> int:
    return 409 if isinstance(error, ConflictError) else 400


def refusal(request: HttpRequest, error: InputError) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponse(str(error), status=status_of(error), content_type="text/plain; charset=utf-8")
    return render(request, "refused.html", {"message": str(error)}, status=status_of(error))


class InputErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal(request, error) if isinstance(error, InputError) else None


def api_exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=status_of(error))
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        error = ValidationError({str(name): _messages(found) for name, found in error.detail.items()})
    return exception_handler(error, context)


def _messages(detail: Any, place: str = "") -> list[str]:
    """One field's errors as a list. DRF nests those of a list's items, so each is given its place instead."""
    if isinstance(detail, str):
        return [f"{place}{detail}"]
    parts = detail.items() if isinstance(detail, dict) else enumerate(detail)
    return [
        message
        for key, part in parts
        for message in _messages(part, place if isinstance(part, str) else f"{place}{_name(key)}: ")
    ]


def _name(key: int | str) -> str:
    return f"Item {key + 1}" if isinstance(key, int) else key
