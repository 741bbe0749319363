"""Pieces of the API that every resource shares."""

import json
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from core import money
from core.access.guards import Requires, api_user
from core.errors import InputError

M = TypeVar("M", bound=Model)


class VisibleViewSet(viewsets.ReadOnlyModelViewSet[M]):
    """Lists and retrieves the part of `queryset` that is `visible_to` the user."""

    requires = Requires()
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[M]:
        rows: Any = super().get_queryset()
        return rows if getattr(self, "swagger_fake_view", False) else rows.visible_to(api_user(self.request))  # type: ignore[no-any-return]


@extend_schema_field({"type": "string", "format": "decimal", "example": "1234.50"})
class MoneyApiField(serializers.Field[int, str, str, Any]):
    """Cents in Python, and a decimal string in JSON."""

    def to_representation(self, value: int) -> str:
        return money.to_text(value)

    def to_internal_value(self, data: str) -> int:
        try:
            return money.to_cents(data)
        except InputError as error:
            raise serializers.ValidationError(str(error)) from None


def validated(serializer: type[serializers.BaseSerializer[Any]], request: Request) -> dict[str, Any]:
    """Validate the request body with `serializer` and return the values. Invalid input gives a 400 response."""
    body = serializer(data=request.data, context={"request": request})
    values = _validate(body)
    refuse_unknown_fields(body)
    return values


def validated_query(serializer: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    """Like `validated`, for the query string."""
    return _validate(serializer(data=request.query_params, context={"request": request}))


def _validate(serializer: serializers.BaseSerializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def refuse_unknown_fields(body: Any) -> None:
    """Reject unknown fields, and changes to read-only ones. DRF would ignore them, and seem to succeed."""
    if unknown := body.initial_data.keys() - body.fields.keys() - {"csrfmiddlewaretoken"}:
        name, known = min(unknown), ", ".join(name for name, field in body.fields.items() if not field.read_only)
        if name.lstrip().startswith(("{", "[")):
            raise InputError("Send JSON with the header Content-Type: application/json.")
        raise InputError(f"There is no field called {name[:60]}. This takes: {known}.")
    read_only = {name for name, field in body.fields.items() if field.read_only}
    sent = read_only & body.initial_data.keys()
    if not body.instance or not sent or sent == read_only:  # A program may send back all that it read, however old.
        return
    stored = json.loads(JSONRenderer().render(body.to_representation(body.instance)))
    for name in sorted(sent & stored.keys()):
        if body.initial_data[name] != stored[name]:
            raise InputError(f"The field {name} cannot be changed here. Leave it out.")


def unsaved_instance(serializer: serializers.BaseSerializer[M]) -> M:
    """The serializer's instance, or a new one, with the posted values set and not yet saved."""
    refuse_unknown_fields(serializer)
    instance: M = serializer.instance or serializer.Meta.model()  # type: ignore[attr-defined]
    for name, value in serializer.validated_data.items():
        setattr(instance, name, value)
    serializer.instance = instance
    return instance


class VisibleIdField(serializers.PrimaryKeyRelatedField[M]):
    """The id of something that is `visible_to` the user."""

    def get_queryset(self) -> QuerySet[M]:
        rows: Any = super().get_queryset()
        return rows.visible_to(self.context["request"].user)  # type: ignore[no-any-return]
