import json
import uuid
from datetime import UTC
from decimal import Decimal
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class EntryQuerySet(models.QuerySet["Entry"]):
    def sealed(self) -> Self:
        return self.filter(position__isnull=False)


class Entry(models.Model):
    """One audited action. It holds only ids, codes and counts, so erasing a customer never has to change it."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    user = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    action = models.CharField(max_length=60, db_index=True)
    subject = models.CharField(max_length=80, blank=True, db_index=True, help_text="Such as customer:12.")
    details = models.JSONField(default=dict)
    signature = models.CharField(max_length=64, blank=True, help_text="An HMAC of its content, made as it is written.")
    position = models.BigIntegerField(null=True, unique=True, help_text="Its place in the chain, once it is sealed.")
    seal = models.CharField(max_length=64, blank=True, help_text="The SHA-256 of the seal before and of its content.")

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entries"

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    @property
    def content(self) -> str:
        """The canonical text that is signed and hashed. It is identical on SQLite and PostgreSQL."""
        at = self.at.astimezone(UTC).isoformat(timespec="microseconds")
        details = json.loads(json.dumps(self.details), parse_float=_canonical_number)
        return json.dumps([self.pk, at, self.user_id, self.action, self.subject, details], sort_keys=True)


def _canonical_number(number: str) -> int | float:
    """Normalise a JSON number, because PostgreSQL returns 1e+20 as an integer and -0.0 as 0.0."""
    exact = Decimal(number)
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def key_path(key: "Key", filename: str) -> str:
    return f"audit/{uuid.uuid4().hex}"


class Key(models.Model):
    """The audit trail's signing key. It is stored as a file, so it is in backups but not in the database."""

    file = models.FileField(upload_to=key_path)

    def __str__(self) -> str:
        return "The audit trail's key"
