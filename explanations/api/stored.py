"""Endpoints for stored explanations, studies and external predictions, all of which are produced by jobs."""

from collections.abc import Sequence
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.errors import InputError
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleIdField, VisibleViewSet, validated
from core.web.filters import LARGEST_ID
from explanations.api.schema import explanation_json, vote_json
from explanations.bulk_explanations import load_explanations
from explanations.examples import top_evidence, votes_with_examples
from explanations.external_predictions import import_predictions, remove_predictions
from explanations.filters import StoredExplanationFilter, StudyFilter
from explanations.models import ExternalPredictions, StoredExplanation, Study
from explanations.queue_explanations import explain_in_bulk
from explanations.studies import start_study, try_proposal
from transactions.ledger.models import Customer
from transactions.ledger.populations import labels_use_samples

ROW_FIELDS = ("id", "version", "explained_at", "reason", "applicant_reason")


class BulkSerializer(serializers.Serializer[Any]):
    customer = VisibleIdField(queryset=Customer.objects.all(), required=False)
    case = serializers.IntegerField(required=False, min_value=0, max_value=LARGEST_ID)


class StoredExplanationSerializer(serializers.Serializer[Any]):
    """It also has the figures of `transactions/ID/explanation/`."""

    id = serializers.IntegerField()
    reason = serializers.CharField()
    evidence = serializers.ListField(child=serializers.DictField())


class StoredExplanationViewSet(VisibleViewSet[StoredExplanation]):
    """The exact explanations that a bulk job stored. Each has the id of its transaction."""

    requires = Requires(read=Can.USE, write=Can.CHANGE)
    queryset = StoredExplanation.objects.select_related("version")
    serializer_class = BulkSerializer
    filterset_class = StoredExplanationFilter

    @extend_schema(responses=StoredExplanationSerializer(many=True))
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(self._shown(page or []))

    @extend_schema(responses=StoredExplanationSerializer)
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return Response(self._shown([self.get_object()])[0])

    @extend_schema(responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Explain all the rows of a customer, or of a case's customer."""
        params, user = validated(BulkSerializer, request), api_user(request)
        of_case = Customer.objects.visible_to(user).filter(cases=params.get("case", 0))
        if not (customer := params.get("customer") or of_case.first()):
            raise InputError("Give the id of a customer or of a case.")
        return accepted(explain_in_bulk(customer, by=user))

    def _shown(self, stored: Sequence[StoredExplanation]) -> Sequence[dict[str, Any]]:
        found = list(load_explanations(stored))
        row_votes = votes_with_examples(
            [top_evidence(explanation.evidence) for _, explanation in found], user=api_user(self.request)
        )
        return [
            {name: row[name] for name in ROW_FIELDS}
            | explanation_json(explanation)
            | {"evidence": [vote_json(vote) for vote in votes]}
            for (row, explanation), votes in zip(found, row_votes, strict=True)
        ]


class StudySerializer(serializers.ModelSerializer[Study]):
    is_sample = serializers.BooleanField(allow_null=True, default=None, help_text="Left out, as the dashboard chooses.")

    class Meta:
        model = Study
        read_only_fields = ["version", "job", "result", "trial", "created_at"]
        fields = ["id", "kind", "is_sample", *read_only_fields]


class StudyViewSet(VisibleViewSet[Study]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
    queryset = Study.objects.all()
    serializer_class = StudySerializer
    filterset_class = StudyFilter

    @extend_schema(responses={202: StudySerializer})
    def create(self, request: Request) -> Response:
        params = validated(StudySerializer, request)
        sample = labels_use_samples(params["is_sample"])
        return Response(StudySerializer(start_study(params["kind"], sample=sample, by=api_user(request))).data, 202)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def train(self, request: Request, pk: str) -> Response:
        """Train the proposed feature set as a candidate, and compare it with the live model."""
        return accepted(try_proposal(self.get_object(), by=api_user(request)))


class SystemSerializer(serializers.ModelSerializer[ExternalPredictions]):
    file = serializers.FileField(write_only=True)
    unknown = serializers.IntegerField(read_only=True, allow_null=True)

    class Meta:
        model = ExternalPredictions
        read_only_fields = ["rows", "matched", "ambiguous", "is_sample", "job", "created_at"]
        fields = ["id", "name", "file", "unknown", *read_only_fields]


class SystemViewSet(VisibleViewSet[ExternalPredictions]):
    """Other systems' predictions. Give one's id to `evidence/` as `system`."""

    requires = Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
    queryset = ExternalPredictions.objects.defer("waiting")
    serializer_class = SystemSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(responses={202: SystemSerializer})
    def create(self, request: Request) -> Response:
        predictions = import_predictions(**validated(SystemSerializer, request), by=api_user(request))
        return Response(SystemSerializer(predictions).data, 202)

    def destroy(self, request: Request, pk: str) -> Response:
        remove_predictions(self.get_object(), by=api_user(request))
        return Response(status=204)
