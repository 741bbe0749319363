import secrets
from typing import Self, TypeVar

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.encryption import decrypt
from core.access.roles import Can
from lending.cases.models import Case
from lending.webhooks.event_types import EVERY_EVENT

Row = TypeVar("Row", bound=models.Model)


class ViewAdminQuerySet(models.QuerySet[Row]):
    def visible_to(self, user: User) -> Self:
        return self if user.has_perm(Can.VIEW_ADMIN) else self.none()


class Webhook(models.Model):
    """An address that is sent the events that it asks for."""

    url = models.CharField("address", max_length=2000)
    events = models.JSONField(default=list)
    is_active = models.BooleanField(
        "active", default=True, help_text="While it is paused, its messages wait, and are sent when it resumes."
    )
    encrypted_secret = models.TextField()
    encrypted_old_secret = models.TextField(blank=True)
    old_secret_expires_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True, help_text="Null if its last attempt succeeded.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAdminQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Webhook {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("webhooks:detail", args=[self.pk])

    def asks_for(self, event_type: str) -> bool:
        return event_type in self.events or EVERY_EVENT in self.events

    def signing_secrets(self) -> list[str]:
        """The secret, and the one that it replaced until that expires. One that cannot be decrypted is left out."""
        stored = [self.encrypted_secret]
        if self.old_secret_expires_at and self.old_secret_expires_at > timezone.now():
            stored.append(self.encrypted_old_secret)
        return [secret for secret in map(decrypt, stored) if secret]


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"


class DeliveryQuerySet(ViewAdminQuerySet["Delivery"]):
    def due(self) -> Self:
        return self.filter(next_attempt_at__lte=timezone.now(), webhook__is_active=True)


class Delivery(models.Model):
    """One message to one webhook. Every attempt at it has the same id and body."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, on_delete=models.CASCADE, related_name="deliveries")
    case = models.ForeignKey(
        Case, null=True, on_delete=models.CASCADE, related_name="+", help_text="Null for a test or an erased case."
    )
    message_id = models.CharField(max_length=40, default=new_message_id)
    event = models.CharField(max_length=40)
    body = models.TextField(help_text="JSON, as it is signed. It holds only ids and statuses.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    failures = models.PositiveSmallIntegerField(default=0, help_text="Since it was written, or last resent.")
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"Delivery {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("webhooks:delivery", args=[self.pk])


class Attempt(models.Model):
    delivery = models.ForeignKey(Delivery, on_delete=models.CASCADE, related_name="attempts")
    at = models.DateTimeField(default=timezone.now)
    milliseconds = models.PositiveIntegerField()
    status_code = models.PositiveSmallIntegerField(null=True, help_text="Null if there was no answer.")
    problem = models.CharField(max_length=300, blank=True, help_text="Empty if it succeeded.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.problem or f"It answered with HTTP {self.status_code}."
