from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from transactions.access.guards import public


@public
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok", content_type="text/plain")
