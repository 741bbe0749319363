"""Refuses a query parameter that an API path does not take. A misspelt filter would otherwise match every row.

What a path takes is whatever its OpenAPI description lists, so a view declares a parameter once, with `extend_schema`
or in its FilterSet.
"""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from rest_framework.permissions import BasePermission

from core.errors import InputError

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView


class KnownQueryOnly(BasePermission):
    """DRF runs permission classes for every view, in order, so this follows the 401 or 403 and precedes any work."""

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        asked = request.query_params.keys() - {"format"}
        method = "GET" if request.method == "HEAD" else str(request.method)
        if not asked or not request.resolver_match or method == "OPTIONS" or method not in view.allowed_methods:
            return True
        known = query_names(request.resolver_match.func, method)
        if unknown := asked - known:
            takes = f"This takes: {', '.join(sorted(known))}." if known else "This takes none."
            raise InputError(f"There is no filter called {min(unknown)[:60]}. {takes}")
        return True


@cache
def query_names(endpoint: Callable[..., Any], method: str) -> frozenset[str]:
    """The whole schema takes seconds to build, so this describes only one operation's parameters, when first asked."""
    # These import DRF's views, which import the permission classes.
    from drf_spectacular.generators import SchemaGenerator
    from drf_spectacular.plumbing import ComponentRegistry

    # It holds the only strong reference to an action's schema.
    generator = SchemaGenerator()  # type: ignore[no-untyped-call]
    view = generator.create_view(endpoint, method)  # type: ignore[no-untyped-call]
    schema = view.schema.__class__()  # The view's own may be shared between threads.
    schema.view, schema.method, schema.registry = view, method, ComponentRegistry()
    schema.path = schema.path_regex = ""
    return frozenset(one["name"] for one in schema._get_parameters() if one["in"] == "query")
