import json
from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import VisibleViewSet, unsaved_instance, validated
from lending.webhooks import manage_webhooks
from lending.webhooks.event_types import EVENT_CHOICES
from lending.webhooks.filters import DeliveryFilter
from lending.webhooks.models import Attempt, Delivery, Webhook

REQUIRES_ADMIN = Requires(read=Can.VIEW_ADMIN, write=Can.ADMINISTER)


class WebhookSerializer(serializers.ModelSerializer[Webhook]):
    events = serializers.ListField(
        child=serializers.ChoiceField(EVENT_CHOICES), allow_empty=False, max_length=len(EVENT_CHOICES)
    )
    is_active = serializers.BooleanField(default=True)

    class Meta:
        model = Webhook
        read_only_fields = ["failing_since", "created_by", "created_at"]
        fields = ["id", "url", "events", "is_active", *read_only_fields]


class WebhookWithSecretSerializer(WebhookSerializer):
    secret = serializers.SerializerMethodField(help_text="It is never shown again.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]

    def get_secret(self, webhook: Webhook) -> str:
        return str(self.context["secret"])


class DeliveryAttemptSerializer(serializers.ModelSerializer[Attempt]):
    class Meta:
        model = Attempt
        fields = ["at", "milliseconds", "status_code", "problem"]


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    payload = serializers.SerializerMethodField()
    attempts = DeliveryAttemptSerializer(many=True)

    class Meta:
        model = Delivery
        fields = [
            *("id", "webhook", "case", "message_id", "event", "payload"),
            *("status", "created_at", "next_attempt_at", "attempts"),
        ]

    def get_payload(self, delivery: Delivery) -> dict[str, Any]:
        return dict(json.loads(delivery.body))


class WebhookViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, VisibleViewSet[Webhook]):
    requires = REQUIRES_ADMIN
    queryset = Webhook.objects.all()
    serializer_class = WebhookSerializer

    @extend_schema(responses={201: WebhookWithSecretSerializer})
    def create(self, request: Request) -> Response:
        webhook = Webhook(**validated(WebhookSerializer, request))
        secret = manage_webhooks.add_webhook(webhook, by=api_user(request))
        return Response(WebhookWithSecretSerializer(webhook, context={"secret": secret}).data, status=201)

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        manage_webhooks.change_webhook(unsaved_instance(serializer), by=api_user(self.request))

    def perform_destroy(self, instance: Any) -> None:
        manage_webhooks.remove_webhook(instance, by=api_user(self.request))

    @extend_schema(request=None, responses=WebhookWithSecretSerializer)
    @action(detail=True, methods=["post"])
    def secret(self, request: Request, pk: str) -> Response:
        """Make a new secret. For a day, messages are signed with the old one too."""
        secret = manage_webhooks.replace_secret(webhook := self.get_object(), by=api_user(request))
        return Response(WebhookWithSecretSerializer(webhook, context={"secret": secret}).data)

    @extend_schema(request=None, responses={201: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        delivery = manage_webhooks.send_test(self.get_object(), by=api_user(request))
        return Response(DeliverySerializer(delivery).data, status=201)

    @extend_schema(request=None, responses=inline_serializer("Resent", {"messages": serializers.IntegerField()}))
    @action(detail=True, methods=["post"])
    def resend(self, request: Request, pk: str) -> Response:
        """Send again each message that has not been delivered."""
        return Response({"messages": manage_webhooks.resend_undelivered(self.get_object(), by=api_user(request))})


class DeliveryViewSet(VisibleViewSet[Delivery]):
    requires = REQUIRES_ADMIN
    queryset = Delivery.objects.prefetch_related("attempts")
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def resend(self, request: Request, pk: str) -> Response:
        manage_webhooks.resend(self.get_object().webhook, Delivery.objects.filter(pk=pk), by=api_user(request))
        return Response(DeliverySerializer(self.get_object()).data)


router = SimpleRouter()
router.register("webhooks", WebhookViewSet)
router.register("webhook-deliveries", DeliveryViewSet)
urlpatterns = router.urls
