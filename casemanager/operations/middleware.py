import logging
import time
import uuid
from collections.abc import Callable
from http import HTTPMethod

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.middleware.common import CommonMiddleware
from django.utils.deprecation import MiddlewareMixin

from casemanager.operations.error_responses import error_response
from casemanager.operations.logs import current_request
from casemanager.operations.metrics import REQUEST_SECONDS, REQUESTS
from core.storage_errors import describe_storage_error, is_storage_error

logger = logging.getLogger(__name__)


class RequestLogMiddleware:
    """Gives each request an id, then logs and counts it. It uses the view's name, as a URL may hold search text."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        request_id, began = uuid.uuid4().hex, time.monotonic()
        outer = current_request.set(request_id)
        try:
            response = self.get_response(request)
            response["X-Request-ID"] = request_id
            _log_and_count(request, response, seconds=time.monotonic() - began)
            return response
        finally:
            current_request.reset(outer)


def _log_and_count(request: HttpRequest, response: HttpResponse, *, seconds: float) -> None:
    view = request.resolver_match.view_name if request.resolver_match else "none"
    method = request.method if request.method in HTTPMethod.__members__ else "OTHER"
    REQUESTS.labels(view, method, response.status_code).inc()
    REQUEST_SECONDS.labels(view).observe(seconds)
    if response.status_code >= 400 or not (view == "none" or view.startswith("operations:")):
        facts = {"view": view, "method": method, "status": response.status_code, "ms": round(seconds * 1000)}
        level = logging.ERROR if response.status_code >= 500 else logging.INFO
        logger.log(level, "Answered a request.", extra={"facts": facts | {"user_id": _user_id(request)}})


def _user_id(request: HttpRequest) -> int | None:
    """The user's id, if the user is already loaded. Loading it here could raise outside any error handling."""
    user = getattr(request, "user", None)
    loaded = getattr(user, "_wrapped", user)
    return getattr(loaded, "pk", None)


class StorageErrorMiddleware(MiddlewareMixin):
    """Turns a full disk or an unreachable database into a 503 response that names the cause."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            request.session.keys()  # Middleware is the first to read the session, out of `process_exception`'s reach.
        except (OperationalError, InterfaceError) as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_storage_error(error):
            return None
        logger.error("A request could not reach its storage.", exc_info=error)
        response = error_response(request, f"{describe_storage_error(error)} Please try again later.", status=503)
        response["Retry-After"] = "10"
        return response


class SlashMiddleware(CommonMiddleware):
    """Applies `APPEND_SLASH` only to GET and HEAD, since a client would follow a redirected POST with a GET."""

    def should_redirect_with_slash(self, request: HttpRequest) -> bool:
        return request.method in ("GET", "HEAD") and super().should_redirect_with_slash(request)
