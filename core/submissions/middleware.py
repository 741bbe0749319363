import logging
import re
from collections.abc import Callable
from typing import Any

from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from core.errors import ConflictError
from core.submissions.claims import Claim
from core.web.errors import refusal

logger = logging.getLogger(__name__)
NOT_A_WRITE = re.compile(r"SELECT|BEGIN|SAVEPOINT|RELEASE|ROLLBACK")


class ActOnceMiddleware(MiddlewareMixin):
    """Answers a repeated POST with the first one's response. It must follow the permission and CSRF checks."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        # Only pages declare `requires` on the view itself. The API and the login pages have guards of their own.
        if request.method != "POST" or not hasattr(view, "requires") or not (claim := Claim.of(request)):
            return None
        try:
            earlier = claim.acquire()
        except ConflictError as error:
            return refusal(request, error)
        if earlier is None:
            request.claim = claim  # type: ignore[attr-defined]
        return earlier


class StoreResponseMiddleware:
    """Stores the response for `ActOnceMiddleware`. It is listed before the session's, so that a waiting repeat is
    answered only once the first request's messages have been saved."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST":
            return self.get_response(request)
        has_written = False

        def note_write(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
            nonlocal has_written
            result = execute(sql, *arguments)
            has_written |= hasattr(request, "claim") and not NOT_A_WRITE.match(sql)
            return result

        with connection.execute_wrapper(note_write):
            response = self.get_response(request)
        if claim := getattr(request, "claim", None):
            try:
                _settle(claim, response, has_written=has_written)
            except (DatabaseError, InterfaceError):
                logger.exception("A response could not be stored.")  # The user must still hear what was done.
        return response


def _settle(claim: Claim, response: HttpResponseBase, *, has_written: bool) -> None:
    if response.status_code >= 500 and has_written:
        claim.fail()
    elif isinstance(response, HttpResponse) and response.status_code < 400:
        claim.complete(response)
    else:  # A refusal changed nothing, and a download may be fetched again.
        claim.release()
