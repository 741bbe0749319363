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

from casemanager.users.receivers import LOGIN_TIME_KEY
from casemanager.users.two_step import must_set_up
from core.access.guards import UserRequest

LAST_SEEN_KEY = "login_seen"
RENEW_EVERY_S = 60
SET_UP_FIRST = "Your role must log in with an authenticator app. Set one up to go on."
OPEN_BEFORE_SET_UP = {"mfa_activate_totp", "account_reauthenticate", "account_logout"}


class LoginRulesMiddleware(MiddlewareMixin):
    """Ends a login that is too old, and holds back a user who has yet to set up a required two-step login."""

    def process_view(self, request: UserRequest, *_: object) -> HttpResponse | None:
        if not request.user.is_authenticated:
            return None
        if time.time() - request.session.get(LOGIN_TIME_KEY, 0) > settings.LONGEST_LOGIN.total_seconds():
            logout(request)
            return None
        _renew(request.session)
        name = request.resolver_match and request.resolver_match.view_name
        if name in OPEN_BEFORE_SET_UP or not must_set_up(request.user):
            return None
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": SET_UP_FIRST}, status=403)
        if request.htmx:
            return HttpResponseClientRedirect(reverse("mfa_activate_totp"))
        messages.warning(request, SET_UP_FIRST)
        return redirect("mfa_activate_totp")


def _renew(session: SessionBase) -> None:
    """Save the session occasionally to extend the idle timeout. A failure is ignored, so pages work on a full disk."""
    if time.time() - session.get(LAST_SEEN_KEY, session[LOGIN_TIME_KEY]) > RENEW_EVERY_S:
        session[LAST_SEEN_KEY] = time.time()
        with suppress(UpdateError, OperationalError):
            session.save()
        session.modified = False
