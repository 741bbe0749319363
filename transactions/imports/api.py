from typing import Any

from django.http import Http404
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.web.api import MoneyApiField, VisibleIdField, VisibleViewSet, validated
from transactions.formats.reading import FIELDS
from transactions.imports import undo_imports, uploads
from transactions.imports.filters import KeptFileFilter, StatementFilter
from transactions.imports.kept_files import remove_kept_file
from transactions.imports.labelled.api import LabelsViewSet
from transactions.imports.models import KeptFile, Pack
from transactions.imports.packs import receive_upload, unlock_files
from transactions.imports.tasks import refusal_of
from transactions.ledger.models import Account, Coverage, Customer, Statement


class BreakSerializer(serializers.Serializer[Any]):
    line = serializers.IntegerField()
    expected = MoneyApiField()
    found = MoneyApiField()


class CoverageSerializer(serializers.ModelSerializer[Coverage]):
    opening = MoneyApiField(allow_null=True)
    closing = MoneyApiField(allow_null=True)
    breaks = BreakSerializer(many=True)

    class Meta:
        model = Coverage
        fields = ["account", "start", "end", "opening", "closing", "reconciled", "breaks", "added", "already_there"]


class SkipSerializer(serializers.Serializer[Any]):
    line = serializers.IntegerField()
    reason = serializers.CharField()

    def to_representation(self, instance: tuple[int, str]) -> dict[str, Any]:
        return {"line": instance[0], "reason": instance[1]}


class HeldRowSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(required=False)
    line = serializers.IntegerField(required=False)
    date = serializers.DateField()
    amount = MoneyApiField()
    description = serializers.CharField()


class AlikeRowSerializer(HeldRowSerializer):
    stored = serializers.CharField(help_text="The description of the stored row `id`, which it may repeat.")


class HoldSerializer(serializers.Serializer[Any]):
    account = serializers.IntegerField()
    other_account = serializers.IntegerField(required=False)
    lacking = serializers.IntegerField(required=False)
    extra = serializers.IntegerField(required=False)
    lacking_rows = HeldRowSerializer(many=True, required=False)
    extra_rows = HeldRowSerializer(many=True, required=False)
    alike = serializers.IntegerField(required=False)
    alike_rows = AlikeRowSerializer(many=True, required=False)


class ListedStatementSerializer(serializers.ModelSerializer[Statement]):
    holders = serializers.ListField(source="holder_names", child=serializers.CharField())

    class Meta:
        model = Statement
        fields = [
            *("id", "filename", "sha256", "size", "format", "customer", "status", "job", "uploaded_at"),
            *("added", "already_there", "warnings", "edited", "holders", "address"),
        ]


class StatementSerializer(ListedStatementSerializer):
    """With the import report, which for an extract has thousands of accounts."""

    coverages = CoverageSerializer(many=True)
    skipped = SkipSerializer(many=True)
    holds = HoldSerializer(many=True)

    class Meta(ListedStatementSerializer.Meta):
        fields = [*ListedStatementSerializer.Meta.fields, "skipped", "holds", "coverages"]


class KeptFileSerializer(serializers.ModelSerializer[KeptFile]):
    class Meta:
        model = KeptFile
        fields = ["id", "customer", "filename", "sha256", "size", "kind", "reason"]


class PackSerializer(serializers.ModelSerializer[Pack]):
    statements = ListedStatementSerializer(many=True)
    kept_files = KeptFileSerializer(many=True)

    class Meta:
        model = Pack
        fields = ["id", "filename", "sha256", "customer", "uploaded_at", "statements", "kept_files"]


class UnlockSerializer(serializers.Serializer[Any]):
    password = serializers.CharField(max_length=200, trim_whitespace=False)


class AnswersSerializer(serializers.Serializer[Any]):
    customer = VisibleIdField(queryset=Customer.objects.all(), default=None)
    account = VisibleIdField(queryset=Account.objects.all(), default=None)
    date_order = serializers.ChoiceField(["dmy", "mdy"], default=None)


class UploadSerializer(AnswersSerializer):
    file = serializers.FileField()
    password = serializers.ListField(
        source="passwords",
        child=serializers.CharField(max_length=200, trim_whitespace=False, allow_blank=True),
        max_length=20,
        default=list,
        help_text="Opens locked PDFs and zips, and is never stored. It may be repeated.",
    )
    confirmed = serializers.BooleanField(default=False, help_text="Import even where the page would show a preview.")


class ConfirmSerializer(AnswersSerializer):
    mapping = serializers.DictField(child=serializers.IntegerField(min_value=0), default=None)

    def validate_mapping(self, mapping: dict[str, int] | None) -> dict[str, int] | None:
        if unknown := set(mapping or ()) - set(FIELDS):
            raise serializers.ValidationError(f"{min(unknown)} is not one of {', '.join(FIELDS)}.")
        return mapping


class ReleaseSerializer(serializers.Serializer[Any]):
    keep = serializers.ChoiceField(["stored", "file", "both"], default=None)
    different = serializers.ListField(
        child=serializers.IntegerField(),
        default=list,
        help_text="The lines of `alike_rows` to add, with `keep=stored`.",
    )
    job = serializers.IntegerField(
        default=None, help_text="The statement's `job`, read with its `holds`. If it has changed, the answer is 409."
    )
    account = VisibleIdField(queryset=Account.objects.all(), default=None)


class StatementViewSet(VisibleViewSet[Statement]):
    requires = Requires(read=Can.USE, write=Can.REVIEW)
    queryset = Statement.objects.all()
    filterset_class = StatementFilter
    parser_classes = [JSONParser, MultiPartParser]

    def get_serializer_class(self) -> type[ListedStatementSerializer]:
        return ListedStatementSerializer if self.action == "list" else StatementSerializer

    @extend_schema(
        request={"multipart/form-data": UploadSerializer},
        responses=dict.fromkeys(
            (200, 201), PolymorphicProxySerializer("Upload", [StatementSerializer, PackSerializer], None)
        ),
    )
    def create(self, request: Request) -> Response:
        """Upload a file, then poll its `status`. While it is `waiting`, its `warnings` say what for.

        A file that was uploaded before answers 200 with its first upload. A zip or a mail answers with its pack.
        """
        body = validated(UploadSerializer, request)
        file = body.pop("file")
        received, is_new = receive_upload(file, file.name, by=api_user(request), default_account=True, **body)
        serializer = PackSerializer(received) if isinstance(received, Pack) else StatementSerializer(received)
        return Response(serializer.data, status=201 if is_new else 200)

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """A file that a worker could not read is no longer a statement. It answers 404, with the reason."""
        try:
            return super().retrieve(request, *args, **kwargs)
        except Http404:
            if (pk := self.kwargs["pk"]).isdecimal() and (job := refusal_of(int(pk[:15]), api_user(request))):
                raise NotFound(job.message) from None
            raise

    @extend_schema(request=ConfirmSerializer)
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, pk: str) -> Response:
        """Import a `waiting` statement."""
        uploads.confirm(self.get_object(), by=api_user(request), **validated(ConfirmSerializer, request))
        return self.retrieve(request)

    @extend_schema(request=ReleaseSerializer)
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Import a `held` statement."""
        uploads.release(self.get_object(), by=api_user(request), **validated(ReleaseSerializer, request))
        return self.retrieve(request)

    @extend_schema(responses={202: JobSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        """Undo the import."""
        return accepted(undo_imports.undo_import(self.get_object(), by=api_user(request)))


class PackViewSet(VisibleViewSet[Pack]):
    """The zips and mails that were sent to `statements/`, with what became of each of their files."""

    requires = Requires(read=Can.USE, write=Can.REVIEW)
    queryset = Pack.objects.prefetch_related("statements", "kept_files")
    serializer_class = PackSerializer

    @extend_schema(request=UnlockSerializer)
    @action(detail=True, methods=["post"])
    def unlock(self, request: Request, pk: str) -> Response:
        """Import the locked PDFs that `password` opens."""
        unlock_files(self.get_object(), validated(UnlockSerializer, request)["password"], by=api_user(request))
        return self.retrieve(request)


class KeptFileViewSet(VisibleViewSet[KeptFile]):
    """The files that were sent and not imported."""

    requires = Requires(read=Can.USE, write=Can.ERASE)
    queryset = KeptFile.objects.all()
    serializer_class = KeptFileSerializer
    filterset_class = KeptFileFilter

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete the file for good."""
        remove_kept_file(self.get_object(), by=api_user(request))
        return Response(status=204)


router = SimpleRouter()
router.register("kept-files", KeptFileViewSet)
router.register("packs", PackViewSet)
router.register("statements", StatementViewSet)
router.register("labels", LabelsViewSet, basename="labels")
urlpatterns = router.urls
