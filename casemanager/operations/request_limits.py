"""Limits on requests: body size, characters that cannot be stored, and the API's rate."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser
from rest_framework.throttling import UserRateThrottle

from casemanager.operations.error_responses import error_response, is_for_api

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

ANONYMOUS_REQUESTS_A_MINUTE = 60
FORM_BYTES = 2**20
NOT_TEXT = re.compile("[\0\ud800-\udfff]")
NOT_TEXT_MESSAGE = "The request holds a NUL or another character that is not text."


class RequestLimitsMiddleware(MiddlewareMixin):
    """Rejects an oversized body before it is read, and characters that PostgreSQL does not accept."""

    def process_view(self, request: HttpRequest, view: object, *_: object) -> HttpResponse | None:
        if refused := _refuse_by_size(request, _max_body_bytes(request, view)):
            return refused
        forms = [request.GET]
        if request.content_type == "application/x-www-form-urlencoded" and not is_for_api(request):
            forms.append(request.POST)
        values = (value for form in forms for _, values in form.lists() for value in values)
        if any(map(NOT_TEXT.search, [request.path, *values])):
            return error_response(request, NOT_TEXT_MESSAGE, status=400)
        return None


def _refuse_by_size(request: HttpRequest, limit: int) -> HttpResponse | None:
    stated = str(request.META.get("CONTENT_LENGTH") or "")
    if not stated.isdecimal():
        # Django reads such a body as empty, so a change would be answered as done.
        is_chunked = "chunked" in request.headers.get("Transfer-Encoding", "").lower()
        return (
            error_response(request, "Send the body with a Content-Length, not in chunks.", status=411)
            if is_chunked
            else None
        )
    if int(stated) > limit + FORM_BYTES:
        return error_response(
            request, f"The request is larger than the limit of {max(1, limit // 2**20):,} MB.", status=413
        )
    if (
        int(stated) > settings.FILE_UPLOAD_MAX_MEMORY_SIZE
        and int(stated) > shutil.disk_usage(tempfile.gettempdir()).free
    ):
        return error_response(
            request, "No space left on the server's disk for this. Please try again later.", status=503
        )
    return None


def _max_body_bytes(request: HttpRequest, view: object) -> int:
    is_upload = request.content_type == "multipart/form-data"
    # A public view that takes files states its own limit, and checks its caller before it reads the body.
    if own_limit := getattr(view, "max_upload_bytes", 0):
        return own_limit if is_upload else 0
    # The API knows who is calling before it reads the body.
    if not is_for_api(request) and not request.user.is_authenticated:
        return 0
    return int(settings.LARGEST_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE)


class StorableJSONParser(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            body = super().parse(stream, media_type, parser_context)
            text = json.dumps(body, ensure_ascii=False)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        if NOT_TEXT.search(text) or "\\u0000" in text.replace("\\\\", ""):
            raise ParseError(NOT_TEXT_MESSAGE)
        return body


class ApiThrottle(UserRateThrottle):
    """Each web process counts for itself, so that reading from the API never writes to the database."""

    cache = caches["process"]

    def allow_request(self, request: "Request", view: "APIView") -> bool:
        if not request.user.is_authenticated:  # Anonymous users can only fetch the schema, which is slow to build.
            self.num_requests = ANONYMOUS_REQUESTS_A_MINUTE
        return super().allow_request(request, view)
