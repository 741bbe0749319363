from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.web.api import VisibleIdField, VisibleViewSet, unsaved_instance, validated
from transactions.enrichment import checks, counterparties, service_keys, tasks
from transactions.enrichment.filters import CheckFilter, CounterpartyFilter, ListEntryFilter
from transactions.enrichment.forms import OUTCOME_CHOICES, SOURCE_CHOICES
from transactions.enrichment.list_entries import save_entry
from transactions.enrichment.models import WEB_SOURCES, Check, ListEntry, Register
from transactions.ledger.models import Counterparty, Customer
from transactions.ledger.populations import only_samples_have_rows

ID = r"\d{1,18}"


class CounterpartySerializer(serializers.ModelSerializer[Counterparty]):
    class Meta:
        model = Counterparty
        fields = ["id", "key", "name", "merged_into"]
        read_only_fields = ["key", "merged_into"]


class MergeSerializer(serializers.Serializer[Any]):
    into = serializers.PrimaryKeyRelatedField(queryset=Counterparty.objects.all())


class CounterpartyViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Counterparty]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.SUPERVISE)
    queryset = Counterparty.objects.all()
    serializer_class = CounterpartySerializer
    lookup_value_regex = ID

    @property
    def filterset_class(self) -> type[CounterpartyFilter] | None:
        return CounterpartyFilter if self.action == "list" else None

    def get_queryset(self) -> QuerySet[Counterparty]:
        if self.action == "list":
            return counterparties.with_transactions(
                sample=not getattr(self, "swagger_fake_view", False) and only_samples_have_rows()
            )
        return super().get_queryset()

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        counterparty = unsaved_instance(serializer)
        counterparties.rename(counterparty, counterparty.name, by=api_user(self.request))

    @extend_schema(request=MergeSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: str) -> Response:
        return accepted(
            counterparties.merge(self.get_object(), **validated(MergeSerializer, request), by=api_user(request))
        )

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def separate(self, request: Request, pk: str) -> Response:
        """Undo this counterparty's merge."""
        return accepted(counterparties.separate(self.get_object(), by=api_user(request)))


class ListEntrySerializer(serializers.ModelSerializer[ListEntry]):
    class Meta:
        model = ListEntry
        fields = ["id", "name", "kind", "same_as", "ordinary", "is_active", "changed_at"]

    def validate_name(self, name: str) -> str:
        if isinstance(self.instance, ListEntry) and name != self.instance.name:
            raise serializers.ValidationError("A name cannot be changed. Turn this entry off, and add another.")
        return name


class ListEntryViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[ListEntry]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
    queryset = ListEntry.objects.all()
    serializer_class = ListEntrySerializer
    filterset_class = ListEntryFilter
    lookup_value_regex = ID

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        save_entry(unsaved_instance(serializer), by=api_user(self.request))

    perform_update = perform_create


class RegisterSerializer(serializers.ModelSerializer[Register]):
    file = serializers.FileField(write_only=True)

    class Meta:
        model = Register
        fields = ["id", "name", "layout", "kind", "file", "status", "size", "job", "imported_at", "published_on"]
        read_only_fields = ["status", "size", "job", "imported_at"]


class RegisterViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[Register]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
    queryset = Register.objects.all()
    serializer_class = RegisterSerializer
    parser_classes = [MultiPartParser]
    lookup_value_regex = ID

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        tasks.start_import(unsaved_instance(serializer), by=api_user(self.request))

    @extend_schema(responses={202: JobSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        return accepted(tasks.start_removal(self.get_object(), by=api_user(request)))


class ServiceSerializer(serializers.Serializer[Any]):
    key = serializers.CharField(write_only=True, allow_blank=True, help_text="Empty turns the service off.")
    is_on = serializers.BooleanField(read_only=True)


@extend_schema(parameters=[OpenApiParameter("source", str, "path", enum=[source.value for source in WEB_SOURCES])])
class ServiceViewSet(viewsets.GenericViewSet[Any]):
    """The web services that customers are checked against."""

    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
    serializer_class = ServiceSerializer
    lookup_field = "source"

    def retrieve(self, request: Request, source: str) -> Response:
        if source not in WEB_SOURCES:
            raise Http404
        return Response({"is_on": bool(service_keys.key_of(source))})

    def update(self, request: Request, source: str) -> Response:
        if source not in WEB_SOURCES:
            raise Http404
        service_keys.set_key(source, validated(ServiceSerializer, request)["key"], by=api_user(request))
        return self.retrieve(request, source)


class CheckSerializer(serializers.ModelSerializer[Check]):
    is_cached = serializers.BooleanField(read_only=True, help_text="A look-up reused this answer of the last hour.")
    is_of_former_abn = serializers.BooleanField(read_only=True, help_text="The customer's ABN has changed since.")

    class Meta:
        model = Check
        fields = [
            *("id", "customer", "source", "register_name", "query", "outcome", "summary", "answer"),
            *("document_name", "as_at", "checked_by", "checked_at", "is_cached", "is_of_former_abn"),
        ]


class RunChecksSerializer(serializers.Serializer[Any]):
    customer = VisibleIdField(queryset=Customer.objects.all())


class LookUpSerializer(RunChecksSerializer):
    query = serializers.CharField(max_length=200, help_text="An ABN, an ACN or a name.")


class CheckResultSerializer(RunChecksSerializer):
    source = serializers.ChoiceField(SOURCE_CHOICES)  # type: ignore[assignment]
    outcome = serializers.ChoiceField(OUTCOME_CHOICES)
    summary = serializers.CharField(max_length=2000)
    answer = serializers.JSONField(default=dict, help_text="The service's own reply.")
    document = serializers.FileField(default=None)


class CheckViewSet(VisibleViewSet[Check]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.DECIDE)
    queryset = Check.objects.select_related("customer")
    serializer_class = CheckSerializer
    filterset_class = CheckFilter
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(request=CheckResultSerializer, responses={201: CheckSerializer})
    def create(self, request: Request) -> Response:
        """Record the result of a check that was made under the lender's own contract."""
        body = validated(CheckResultSerializer, request)
        document = body.pop("document")
        check = checks.record_result(Check(**body), document=document, by=api_user(request))
        return Response(CheckSerializer(check).data, status=201)

    @extend_schema(request=RunChecksSerializer, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def run(self, request: Request) -> Response:
        """Check a customer against every imported register, and each web service that has a key."""
        return accepted(tasks.start_checks(**validated(RunChecksSerializer, request), by=api_user(request)))

    @extend_schema(request=LookUpSerializer)
    @action(detail=False, methods=["post"], url_path="look-up")
    def look_up(self, request: Request) -> Response:
        """Ask ABN Lookup about an entity that bears on the customer."""
        return Response(
            CheckSerializer(checks.look_up(**validated(LookUpSerializer, request), by=api_user(request))).data
        )


router = SimpleRouter()
router.register("counterparties", CounterpartyViewSet)
router.register("list-entries", ListEntryViewSet)
router.register("registers", RegisterViewSet)
router.register("services", ServiceViewSet, basename="service")
router.register("checks", CheckViewSet)
urlpatterns = router.urls
