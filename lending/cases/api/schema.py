"""Helpers for the lending API's responses and their OpenAPI descriptions."""

from collections.abc import Callable
from typing import Any

from django.db.models import Model
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.response import Response

from core.access.guards import View

OBJECT = OpenApiTypes.OBJECT
report_schema = extend_schema(responses=OBJECT)
Serializer = type[serializers.BaseSerializer[Any]]


def created(serializer: Serializer, instance: Model) -> Response:
    return Response(serializer(instance).data, status=status.HTTP_201_CREATED)


def list_schema(serializer: Serializer) -> Callable[[View], View]:
    return extend_schema(responses=serializer(many=True), filters=False)


def create_schema(serializer: Serializer, answer: Serializer | None = None) -> Callable[[View], View]:
    return extend_schema(request=serializer, responses={201: answer or serializer})
