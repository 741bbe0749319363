import time
from contextlib import suppress

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.sessions.backends.base import SessionBase, UpdateError
from django.db import OperationalError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from casemanager.users.login_limits import LOGIN_PAGES, remember_browser
from casemanager.users.receivers import LOGIN_TIME_KEY, MUST_CHANGE_PASSWORD_KEY
from casemanager.users.two_step import must_set_up
from core.access.guards import UserRequest

LAST_SEEN_KEY = "login_seen"
RENEW_EVERY_S = 60
SET_UP_FIRST = "Your role must log in with an authenticator app. Set one up to go on."
CHANGE_FIRST = "Your password is temporary. Change it to go on."
ALWAYS_OPEN = {"account_reauthenticate", "account_logout"}


class LoginRulesMiddleware(MiddlewareMixin):
    """Ends a login that is too old, and holds back a user who must change their password or set up two-step login."""

    def process_view(self, request: UserRequest, *_: object) -> HttpResponse | None:
        if not request.user.is_authenticated:
            return None
        if time.time() - request.session.get(LOGIN_TIME_KEY, 0) > settings.LONGEST_LOGIN.total_seconds():
            logout(request)
            return None
        _renew(request.session)
        name = request.resolver_match and request.resolver_match.view_name
        if name in ALWAYS_OPEN:
            return None
        if request.session.get(MUST_CHANGE_PASSWORD_KEY):
            page = "account_change_password"
            return None if name == page else _hold_back(request, page, CHANGE_FIRST)
        if name != "mfa_activate_totp" and must_set_up(request.user):
            return _hold_back(request, "mfa_activate_totp", SET_UP_FIRST)
        return None

    def process_response(self, request: UserRequest, response: HttpResponse) -> HttpResponse:
        if request.path.startswith(LOGIN_PAGES) and request.user.is_authenticated:
            remember_browser(request, response, request.user)
        return response


def _hold_back(request: UserRequest, page: str, reason: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": reason}, status=403)
    if request.htmx:
        return HttpResponseClientRedirect(reverse(page))
    messages.warning(request, reason)
    return redirect(page)


def _renew(session: SessionBase) -> None:
    """Save the session occasionally to extend the idle timeout. A failure is ignored, so pages work on a full disk."""
    if time.time() - session.get(LAST_SEEN_KEY, session[LOGIN_TIME_KEY]) > RENEW_EVERY_S:
        session[LAST_SEEN_KEY] = time.time()
        with suppress(UpdateError, OperationalError):
            session.save()
        session.modified = False
