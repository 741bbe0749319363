from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import VisibleViewSet
from transactions.ledger.models import Action
from transactions.review import undo_actions
from transactions.review.corrections import ActionResult
from transactions.review.filters import ActionFilter, NoteFilter
from transactions.review.history import SINGLE_NOTES, describe
from transactions.review.models import Note


class DoneSerializer(serializers.Serializer[Any]):
    action = serializers.IntegerField(source="action.pk", help_text="Undo it at actions/ID/undo/.")
    rows = serializers.IntegerField(source="action.rows")
    category = serializers.CharField(source="action.category_id", allow_null=True)
    message = serializers.CharField()
    job = serializers.IntegerField(
        source="reclassification.pk", allow_null=True, help_text="Its result says how many other rows `moved`."
    )


def created(result: ActionResult) -> Response:
    return Response(DoneSerializer(result).data, status=201)


class ActionSerializer(serializers.ModelSerializer[Action]):
    by = serializers.CharField(source="by.username")
    message = serializers.SerializerMethodField()
    undone_by = serializers.IntegerField(source="undone_by.pk", allow_null=True)

    class Meta:
        model = Action
        fields = ["id", "kind", "by", "at", "customer", "rows", "category", "message", "undoes", "undone_by", "teaches"]

    def get_message(self, result: Action) -> str:
        return describe(result)


class ActionViewSet(VisibleViewSet[Action]):
    requires = Requires(read=Can.USE)
    queryset = Action.objects.select_related("by", "category", "undone_by", "undoes__category").prefetch_related(
        *SINGLE_NOTES
    )
    serializer_class = ActionSerializer
    filterset_class = ActionFilter

    @extend_schema(request=None, responses={201: DoneSerializer})
    @action(detail=True, methods=["post"], requires=Requires(write=Can.REVIEW))
    def undo(self, request: Request, pk: str) -> Response:
        return created(undo_actions.undo(self.get_object(), by=api_user(request)))

    @extend_schema(request=None, responses={201: DoneSerializer})
    @action(detail=True, methods=["post"], url_path="stop-teaching", requires=Requires(write=Can.REVIEW))
    def stop_teaching(self, request: Request, pk: str) -> Response:
        """Keep the action's labels to their own rows. The rows that followed them go back."""
        return created(undo_actions.stop_teaching(self.get_object(), by=api_user(request)))


class NoteSerializer(serializers.ModelSerializer[Note]):
    by = serializers.CharField(source="action.by.username")
    at = serializers.DateTimeField(source="action.at")

    class Meta:
        model = Note
        fields = ["id", "transaction", "text", "by", "at", "asked_of", "answered_by", "action"]


class NoteViewSet(VisibleViewSet[Note]):
    requires = Requires(read=Can.USE)
    queryset = Note.objects.select_related("action__by")
    serializer_class = NoteSerializer
    filterset_class = NoteFilter
