from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can, users_who
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleViewSet, refuse_unknown_fields, validated
from ml.features.groups import GROUPS
from transactions.learning import dataset_files, datasets, tasks
from transactions.learning.filters import DatasetFilter, VersionFilter
from transactions.learning.forms import DATE_ORDERS, MAX_SEED, freeze_arguments
from transactions.learning.models import Comparison, Dataset, ModelVersion
from transactions.learning.shadow import set_shadow, shadow_metrics
from transactions.learning.versions import describe_version

TRAINERS = Requires(read=Can.VIEW_ALL, write=Can.TRAIN)


class VersionSerializer(serializers.ModelSerializer[ModelVersion]):
    owner = serializers.PrimaryKeyRelatedField(queryset=users_who(Can.TRAIN), allow_null=True, required=False)

    class Meta:
        model = ModelVersion
        read_only_fields = [
            *("kind", "number", "status", "in_shadow", "is_starter", "is_sample", "dataset", "settings", "metrics"),
            *("accept_threshold", "sha256", "size", "created_by", "created_at"),
        ]
        fields = ["id", *read_only_fields, "owner", "purpose"]
        validators: list[Any] = []


class TrainingSerializer(serializers.Serializer[Any]):
    dataset = serializers.PrimaryKeyRelatedField(
        queryset=Dataset.objects.all(), required=False, help_text="Without one, every label is frozen first."
    )
    sample = serializers.BooleanField(default=False)
    groups = serializers.ListField(child=serializers.ChoiceField(GROUPS), default=list(GROUPS))
    seed = serializers.IntegerField(default=0, min_value=0, max_value=MAX_SEED)


class ShadowSerializer(serializers.Serializer[Any]):
    on = serializers.BooleanField()


class VersionViewSet(mixins.UpdateModelMixin, VisibleViewSet[ModelVersion]):
    requires = TRAINERS
    queryset = ModelVersion.objects.all()
    serializer_class = VersionSerializer
    filterset_class = VersionFilter

    @extend_schema(request=TrainingSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Train a candidate classifier."""
        return accepted(tasks.start_training(by=api_user(request), **validated(TrainingSerializer, request)))

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        refuse_unknown_fields(serializer)
        version: Any = serializer.instance
        values = {"owner": version.owner, "purpose": version.purpose} | serializer.validated_data
        describe_version(version, by=api_user(self.request), **values)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], requires=Requires(write=Can.PROMOTE))
    def reclassify(self, request: Request, pk: str) -> Response:
        """Classify every unreviewed row again with the live classifier."""
        return accepted(tasks.start_reclassifying(self.get_object(), by=api_user(request)))

    @extend_schema(request=ShadowSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["get", "post"])
    def shadow(self, request: Request, pk: str) -> Response:
        version = self.get_object()
        if request.method == "POST":
            set_shadow(version, by=api_user(request), **validated(ShadowSerializer, request))
        return Response({"on": version.in_shadow, **shadow_metrics(version)})


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    class Meta:
        model = Dataset
        exclude = ["last_label"]


class FreezingSerializer(serializers.Serializer[Any]):
    sample = serializers.BooleanField(default=False)
    note = serializers.CharField(default="", allow_blank=True, max_length=200)
    date_from = serializers.DateField(required=False)
    date_to = serializers.DateField(required=False)
    industry = serializers.CharField(required=False, max_length=100)
    with_imported = serializers.BooleanField(default=True)


class DatasetFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    note = serializers.CharField(default="", allow_blank=True, max_length=200)
    date_order = serializers.ChoiceField(DATE_ORDERS, required=False)


class DatasetViewSet(mixins.DestroyModelMixin, VisibleViewSet[Dataset]):
    requires = TRAINERS
    queryset = Dataset.objects.all()
    serializer_class = DatasetSerializer
    filterset_class = DatasetFilter

    @extend_schema(request=FreezingSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Create a dataset from the current labels."""
        choices = freeze_arguments(validated(FreezingSerializer, request))
        return accepted(tasks.freeze_dataset.enqueue(by=api_user(request), **choices))

    def perform_destroy(self, instance: Dataset) -> None:
        datasets.discard(instance, by=api_user(self.request))

    @extend_schema(request=DatasetFileSerializer, responses={201: DatasetSerializer})
    @action(detail=False, methods=["post"], url_path="import", url_name="import", parser_classes=[MultiPartParser])
    def import_file(self, request: Request) -> Response:
        dataset = dataset_files.import_dataset(by=api_user(request), **validated(DatasetFileSerializer, request))
        return Response(DatasetSerializer(dataset).data, status=201)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=True)
    def export(self, request: Request, pk: str) -> HttpResponseBase:
        return dataset_files.export(self.get_object(), by=api_user(request))


class ComparisonSerializer(serializers.ModelSerializer[Comparison]):
    class Meta:
        model = Comparison
        read_only_fields = ["figures", "fixed", "broken", "created_at"]
        fields = ["id", "old", "new", *read_only_fields]


class ComparisonViewSet(VisibleViewSet[Comparison]):
    requires = TRAINERS
    queryset = Comparison.objects.all()
    serializer_class = ComparisonSerializer

    @extend_schema(responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        return accepted(tasks.start_comparison(by=api_user(request), **validated(ComparisonSerializer, request)))


router = SimpleRouter()
router.register("models", VersionViewSet, basename="model")
router.register("datasets", DatasetViewSet)
router.register("comparisons", ComparisonViewSet)
urlpatterns = router.urls
