from typing import Any

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can, users_who
from core.web.api import MoneyApiField, VisibleIdField, VisibleViewSet, unsaved_instance, validated
from transactions.ledger import customers
from transactions.ledger.filters import AccountFilter, CustomerFilter, PagedTransactionFilter
from transactions.ledger.frames import ENRICHMENT_COLUMNS
from transactions.ledger.models import Account, Customer, Transaction


class CustomerSerializer(serializers.ModelSerializer[Customer]):
    class Meta:
        model = Customer
        read_only_fields = ["is_sample", "assignees", "created_at"]
        fields = ["id", "name", "trading_name", "abn", "industry", "state", "owners", *read_only_fields]


class AssignSerializer(serializers.Serializer[Any]):
    assignees = serializers.PrimaryKeyRelatedField(queryset=users_who(Can.REVIEW), many=True)


class CustomerViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, VisibleViewSet[Customer]):
    requires = Requires(read=Can.USE, write=Can.REVIEW)
    queryset = Customer.objects.prefetch_related("assignees")
    serializer_class = CustomerSerializer
    filterset_class = CustomerFilter

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        customers.save_customer(unsaved_instance(serializer), by=api_user(self.request))

    perform_update = perform_create

    @extend_schema(request=AssignSerializer)
    @action(detail=True, methods=["post"], requires=Requires(write=Can.ASSIGN))
    def assign(self, request: Request, pk: str) -> Response:
        customers.assign(self.get_object(), validated(AssignSerializer, request)["assignees"], by=api_user(request))
        return Response(CustomerSerializer(self.get_object()).data)


class AccountSerializer(serializers.ModelSerializer[Account]):
    customer = VisibleIdField(queryset=Customer.objects.all())
    currency = serializers.RegexField("^[A-Z]{3}$", default=settings.CURRENCY)

    class Meta:
        model = Account
        fields = ["id", "customer", "bank", "name", "number", "type", "currency"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if self.instance:  # Stored transactions depend on these.
            return {name: value for name, value in attrs.items() if name not in ("customer", "currency")}
        return attrs


class AccountViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, VisibleViewSet[Account]):
    requires = Requires(read=Can.USE, write=Can.REVIEW)
    queryset = Account.objects.all()
    serializer_class = AccountSerializer
    filterset_class = AccountFilter

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        customers.save_account(unsaved_instance(serializer), by=api_user(self.request))

    perform_update = perform_create


class TransactionSerializer(serializers.ModelSerializer[Transaction]):
    amount = MoneyApiField()
    balance = MoneyApiField(allow_null=True)
    counterparty_name = serializers.CharField(source="counterparty.name", allow_null=True)

    class Meta:
        model = Transaction
        fields = [
            *("id", "customer", "account", "statement", "line", "external_id"),
            *("date", "amount", "currency", "description", "balance"),
            *("category", "source", "auto_accepted", "revision"),
            *("predicted", "confidence", "runner_up", "probabilities", "unfamiliar", "model_version_id"),
            *("counterparty", "counterparty_name", *ENRICHMENT_COLUMNS),
        ]


class TransactionViewSet(VisibleViewSet[Transaction]):
    requires = Requires(read=Can.USE)
    queryset = Transaction.objects.prefetch_related("counterparty")
    serializer_class = TransactionSerializer
    filterset_class = PagedTransactionFilter


router = SimpleRouter()
router.register("customers", CustomerViewSet)
router.register("accounts", AccountViewSet)
router.register("transactions", TransactionViewSet)
urlpatterns = router.urls
