from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from casemanager.search.matches import MAX_LENGTH, find_matches
from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import validated_query
from lending.cases.models import Case
from transactions.ledger.models import Customer


class SiteSearchSerializer(serializers.Serializer[Any]):
    q = serializers.CharField(max_length=MAX_LENGTH, help_text="A name, an owner, an ABN, a reference or a case's id.")


class FoundCustomerSerializer(serializers.ModelSerializer[Customer]):
    class Meta:
        model = Customer
        fields = ["id", "name", "trading_name", "abn", "owners", "is_sample"]


class FoundCaseSerializer(serializers.ModelSerializer[Case]):
    class Meta:
        model = Case
        fields = ["id", "application_id", "customer", "status"]


class SearchMatchesSerializer(serializers.Serializer[Any]):
    customers = FoundCustomerSerializer(many=True)
    cases = FoundCaseSerializer(many=True)
    has_more = serializers.BooleanField()


class SiteSearchView(APIView):
    requires = Requires(read=Can.USE)

    @extend_schema(parameters=[SiteSearchSerializer], responses=SearchMatchesSerializer)
    def get(self, request: Request) -> Response:
        text = validated_query(SiteSearchSerializer, request)["q"]
        return Response(SearchMatchesSerializer(find_matches(text, user=api_user(request))).data)


urlpatterns = [path("search/", SiteSearchView.as_view(), name="search")]
