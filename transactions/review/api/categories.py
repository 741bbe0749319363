from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleViewSet, unsaved_instance, validated
from transactions.ledger.models import Category
from transactions.review import categories
from transactions.review.api.rows import CategoryCode

ADMINISTER = Requires(write=Can.ADMINISTER)


class CategorySerializer(serializers.ModelSerializer[Category]):
    class Meta:
        model = Category
        read_only_fields = ["is_retired", "merged_into"]
        fields = ["code", "name", "direction", "role", "description", *read_only_fields]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for name in ("code", "direction"):
            if self.instance and name in attrs and attrs[name] != getattr(self.instance, name):
                raise serializers.ValidationError(f"The {name} never changes. Add a category, and merge into it.")
        return attrs


class MergeCategorySerializer(serializers.Serializer[Any]):
    into = CategoryCode()


class CategoryViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, VisibleViewSet[Category]):
    requires = Requires(read=Can.USE, write=Can.ADMINISTER)
    queryset = Category.objects.all()
    serializer_class = CategorySerializer
    lookup_value_regex = r"[-\w]+"

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        categories.save_category(unsaved_instance(serializer), by=api_user(self.request))

    perform_update = perform_create

    @extend_schema(request=MergeCategorySerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], requires=ADMINISTER)
    def merge(self, request: Request, pk: str) -> Response:
        category = self.get_object()
        return accepted(categories.merge(category, by=api_user(request), **validated(MergeCategorySerializer, request)))

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], requires=ADMINISTER)
    def retire(self, request: Request, pk: str) -> Response:
        return accepted(categories.retire(self.get_object(), by=api_user(request)))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], requires=ADMINISTER)
    def restore(self, request: Request, pk: str) -> Response:
        categories.restore(self.get_object(), by=api_user(request))
        return Response(CategorySerializer(self.get_object()).data)
