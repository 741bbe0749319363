"""Reviewing one transaction."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import MoneyApiField, VisibleViewSet, validated
from transactions.ledger.models import Category, Label, Split, Tagging, Transaction
from transactions.review import corrections, notes
from transactions.review.api.actions import DoneSerializer, created
from transactions.review.corrections import ActionResult, SplitLine
from transactions.review.forms import MAX_NOTE_LENGTH

READ_OR_REVIEW = Requires(read=Can.USE, write=Can.REVIEW)
REVIEW = Requires(write=Can.REVIEW)


class CategoryCode(serializers.PrimaryKeyRelatedField[Category]):
    queryset = Category.objects.all()
    default_error_messages = {"does_not_exist": "There is no category with the code “{pk_value}”."}

    def __init__(self, **options: Any) -> None:
        super().__init__(pk_field=serializers.CharField(), **options)


class NoteText(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(max_length=MAX_NOTE_LENGTH, required=False, allow_blank=True, allow_null=True, default="")

    def run_validation(self, data: Any = serializers.empty) -> str:
        return super().run_validation(data) or ""


class ChangeSerializer(serializers.Serializer[Any]):
    note = NoteText()
    revision = serializers.IntegerField(
        required=False, min_value=0, max_value=2**31, help_text="The row's, as last read. If it has changed: 409."
    )


class RowChangeSerializer(ChangeSerializer):
    teach = serializers.BooleanField(
        required=False, allow_null=True, help_text="Send false for an exception, which no other row should follow."
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        return values | {"teach": values.get("teach") is not False}  # A form that leaves it out gives null.


class CorrectionSerializer(RowChangeSerializer):
    category = CategoryCode()


class PartSerializer(serializers.Serializer[Any]):
    category = CategoryCode()
    amount = MoneyApiField()


class SplitSerializer(RowChangeSerializer):
    parts = PartSerializer(many=True)


class LabelSerializer(serializers.ModelSerializer[Label]):
    by = serializers.CharField(source="action.by.username")
    at = serializers.DateTimeField(source="action.at")
    kind = serializers.CharField(source="action.kind")

    class Meta:
        model = Label
        fields = ["id", "action", "kind", "by", "at", "from_category", "from_source", "category", "note"]


class QuestionSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=MAX_NOTE_LENGTH)
    asked_of = serializers.PrimaryKeyRelatedField(queryset=User.objects.all(), required=False, allow_null=True)


class TagSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=40)
    remove = serializers.BooleanField(default=False, write_only=True)


class RowViewSet(viewsets.GenericViewSet[Transaction]):
    requires = Requires()
    queryset = Transaction.objects.none()
    lookup_value_regex = VisibleViewSet.lookup_value_regex
    pagination_class = None

    def get_queryset(self) -> QuerySet[Transaction]:
        return Transaction.objects.visible_to(api_user(self.request))

    def _as_queryset(self) -> QuerySet[Transaction]:
        return Transaction.objects.filter(pk=self.get_object().pk)

    @extend_schema(methods=["get"], responses=LabelSerializer(many=True))
    @extend_schema(methods=["post"], request=CorrectionSerializer, responses={201: DoneSerializer})
    @action(detail=True, methods=["get", "post"], requires=READ_OR_REVIEW)
    def labels(self, request: Request, pk: str) -> Response:
        """The row's labels, oldest first. Post one to correct it."""
        if request.method != "POST":
            labels = self.get_object().labels.select_related("action__by").order_by("pk")
            return Response(LabelSerializer(labels, many=True).data)
        rows = self._as_queryset()
        return created(corrections.correct(rows, by=api_user(request), **validated(CorrectionSerializer, request)))

    @extend_schema(methods=["get"], responses=PartSerializer(many=True))
    @extend_schema(methods=["post"], request=SplitSerializer, responses={201: DoneSerializer})
    @action(detail=True, methods=["get", "post"], requires=READ_OR_REVIEW)
    def split(self, request: Request, pk: str) -> Response:
        """The row's parts. Post some that add up to its amount to split it."""
        row = self.get_object()
        if request.method != "POST":
            return Response(PartSerializer(Split.in_force().filter(transaction=row).order_by("pk"), many=True).data)
        params = validated(SplitSerializer, request)
        parts = [SplitLine(**part) for part in params.pop("parts")]
        return created(corrections.split(row, parts, by=api_user(request), **params))

    @extend_schema(request=QuestionSerializer, responses={201: DoneSerializer})
    @action(detail=True, methods=["post"], requires=REVIEW)
    def notes(self, request: Request, pk: str) -> Response:
        """Add a note, or with `asked_of` a question. Read them at notes/?transaction=ID."""
        row, params, by = self.get_object(), validated(QuestionSerializer, request), api_user(request)
        if colleague := params.get("asked_of"):
            return created(ActionResult(notes.ask(row, params["text"], of=colleague, by=by)))
        return created(ActionResult(notes.add_note(self._as_queryset(), params["text"], by=by)))

    @extend_schema(methods=["get"], responses=TagSerializer(many=True))
    @extend_schema(methods=["post"], request=TagSerializer, responses={201: DoneSerializer})
    @action(detail=True, methods=["get", "post"], requires=READ_OR_REVIEW)
    def tags(self, request: Request, pk: str) -> Response:
        if request.method != "POST":
            return Response(TagSerializer(Tagging.in_force().filter(transaction=self.get_object()), many=True).data)
        rows, params = self._as_queryset(), validated(TagSerializer, request)
        edit = notes.remove_tag if params["remove"] else notes.add_tag
        return created(ActionResult(edit(rows, params["name"], by=api_user(request))))
