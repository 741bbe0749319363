"""Error responses that need no database, for middleware and Django's error handlers."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string


def is_for_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def error_response(request: HttpRequest, message: str, *, status: int) -> HttpResponse:
    """Return `message` as JSON for the API, as plain text for htmx, or as a page for a browser."""
    if is_for_api(request):
        return JsonResponse({"detail": message}, status=status)
    if "HX-Request" in request.headers:
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    return HttpResponse(render_to_string("operations/refusal.html", {"message": message}), status=status)
