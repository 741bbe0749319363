from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from casemanager.challengers.forms import ATTRIBUTES, CHALLENGED_KINDS
from casemanager.challengers.tasks import start_challenger
from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.web.api import validated


class ChallengerSerializer(serializers.Serializer[Any]):
    beside = serializers.ChoiceField(CHALLENGED_KINDS)
    fair_by = serializers.ChoiceField(list(ATTRIBUTES), default="", allow_blank=True)
    sample = serializers.BooleanField(default=False)


class ChallengerView(APIView):
    requires = Requires(write=Can.TRAIN)

    @extend_schema(request=ChallengerSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Train a boosted challenger to the fraud rules or the scorecard. The job's result names the version."""
        return accepted(start_challenger(by=api_user(request), **validated(ChallengerSerializer, request)))


urlpatterns = [path("challengers/", ChallengerView.as_view(), name="challengers")]
