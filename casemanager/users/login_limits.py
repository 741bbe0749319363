"""Limits on wrong passwords that a stranger cannot use to lock a user out.

A browser that has logged in before holds a signed cookie, and only its own failures count against it. These are OWASP's
device cookies. A new password forgets every browser, and starts every count for that user again.
"""

import secrets
from datetime import timedelta

from allauth.core.internal import ratelimit
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

COOKIE_AGE = timedelta(days=365)
LOGIN_PAGES = "/accounts/"


def count_attempt(request: HttpRequest, username: str) -> ratelimit.RateLimitUsage | None:
    """Count a login attempt as a failure, until the result is rolled back. Return None if it is past a limit."""
    user = User.objects.filter(username__iexact=username).first()
    account = user.get_session_auth_hash() if user else username.lower()
    if user and (browser := _browser_id(request, user)):
        keys: dict[str, str | None] = {"login_failed": browser}
    else:
        keys = {
            "login_failed_from_address": None,
            "login_failed": f"{account} {ratelimit.get_ip(request)}",
            "login_failed_from_anywhere": account,
        }
    attempt = ratelimit.RateLimitUsage([])
    for action, key in keys.items():
        if not (counted := ratelimit.consume(request, app="allauth.account", action=action, key=key)):
            attempt.rollback()
            return None
        attempt.usage += counted.usage
    return attempt


def remember_browser(request: HttpRequest, response: HttpResponse, user: User) -> None:
    if not _browser_id(request, user):
        response.set_signed_cookie(
            _cookie_name(user),
            secrets.token_hex(16),
            salt=user.get_session_auth_hash(),
            max_age=COOKIE_AGE,
            path=LOGIN_PAGES,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )


def _browser_id(request: HttpRequest, user: User) -> str | None:
    return request.get_signed_cookie(_cookie_name(user), None, salt=user.get_session_auth_hash(), max_age=COOKIE_AGE)


def _cookie_name(user: User) -> str:
    return f"browser-{user.pk}"
