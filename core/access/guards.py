"""Deny-by-default authorisation. A view declares its permissions with `Requires`, or is refused to everybody."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.middleware import HtmxDetails
from rest_framework.permissions import SAFE_METHODS, BasePermission

from core.access.roles import Can

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

View = TypeVar("View", bound=Callable[..., Any])


class UserRequest(HttpRequest):
    """The request as a guarded page receives it."""

    user: User
    htmx: HtmxDetails


@dataclass(frozen=True, kw_only=True)
class Requires:
    """The permissions needed to read (GET) and to write (other methods). It decorates a page view, or is an API
    view's `requires` attribute."""

    read: Can | None = None
    write: Can | None = None

    def __call__(self, view: View) -> View:
        view.requires = self  # type: ignore[attr-defined]
        return view

    def permission(self, method: str | None) -> Can | None:
        return self.read if method in SAFE_METHODS else self.write

    def allows(self, user: User | AnonymousUser, method: str | None = "GET") -> bool:
        permission = self.permission(method)
        return permission is not None and user.has_perm(permission)


def public(view: View) -> View:
    """Mark a page that needs no login."""
    view.is_public = True  # type: ignore[attr-defined]
    return view


def api_user(request: "Request") -> User:
    """The user behind a request that `DenyByDefault` has let through."""
    assert isinstance(request.user, User)  # noqa: S101
    return request.user


class DenyByDefaultMiddleware(MiddlewareMixin):
    def process_view(self, request: UserRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        is_api_view = hasattr(view, "cls")
        if is_api_view or hasattr(view, "is_public") or view.__module__.startswith("allauth."):
            return None  # The API has `DenyByDefault`, and allauth guards its own pages.
        if not request.user.is_authenticated:
            # htmx would follow a redirect, and swap the login page over what the user has typed.
            return HttpResponse(status=401) if request.htmx else redirect_to_login(request.get_full_path())
        requires = getattr(view, "requires", None)
        if requires and not requires.permission(request.method):
            return HttpResponseNotAllowed(["GET"] if requires.read else ["POST"])
        if not requires or not requires.allows(request.user, request.method):
            raise PermissionDenied
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        add_never_cache_headers(response)
        return response


class DenyByDefault(BasePermission):
    def has_permission(self, request: "Request", view: "APIView") -> bool:
        requires = getattr(view, "requires", None)
        return bool(requires and requires.allows(request.user, request.method))
