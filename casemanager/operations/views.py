from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views import defaults
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from casemanager.operations.error_responses import error_response, is_for_api
from casemanager.operations.health import is_ready
from casemanager.operations.metrics import exposition
from core.access.guards import public

UNKNOWN_HOST = (
    "casemanager does not answer to this address. Its operator can allow it: "
    "add the name or IP address to CASEMANAGER_HOSTS, and start casemanager again."
)


@public
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok", content_type="text/plain")


@public
@require_safe
def readiness(request: HttpRequest) -> HttpResponse:
    text, status = ("ready", 200) if is_ready() else ("not ready", 503)
    return HttpResponse(text, status=status, content_type="text/plain")


@public
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    unreadable = "The request is malformed, or has too many fields or files."
    return error_response(request, UNKNOWN_HOST if isinstance(exception, DisallowedHost) else unreadable, status=400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_api(request):
        return error_response(request, "There is nothing here. Addresses end with a slash: see /api/docs/.", status=404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if is_for_api(request):
        return error_response(
            request, "The server failed. Its log has the details, under this X-Request-ID.", status=500
        )
    return defaults.server_error(request)
