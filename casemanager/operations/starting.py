"""`serve` shows the login page before a first model is built. Every other request waits for that."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from filelock import FileLock

LOGIN_PAGES = "/accounts/"


def starting_lock() -> FileLock:
    """`serve` holds it from before the web server starts until the install is complete."""
    return FileLock(settings.DATA_DIR / "starting.lock")


class WaitForInstallMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response, self.is_installed = get_response, False

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not self.is_installed and _is_past_login(request):
            with starting_lock():
                self.is_installed = True
        return self.get_response(request)


def _is_past_login(request: HttpRequest) -> bool:
    if request.path_info.startswith(LOGIN_PAGES):
        return False
    return "Authorization" in request.headers or request.user.is_authenticated
