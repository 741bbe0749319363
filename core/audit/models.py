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
    """One act. It holds ids, codes and counts, and never a customer's text, so erasure leaves it whole."""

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
        """What is signed and sealed. It is the same text whichever database has held the entry."""
        at = self.at.astimezone(UTC).isoformat(timespec="microseconds")
        details = json.loads(json.dumps(self.details), parse_float=_canonical_number)
        return json.dumps([self.pk, at, self.user_id, self.action, self.subject, details], sort_keys=True)


def _canonical_number(number: str) -> int | float:
    """PostgreSQL gives 1e+20 back as an integer, and -0.0 as 0.0."""
    exact = Decimal(number)
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def key_path(key: "Key", filename: str) -> str:
    return f"audit/{uuid.uuid4().hex}"


class Key(models.Model):
    """The install's one signing key. It is a file, so that a backup holds it and the database does not."""

    file = models.FileField(upload_to=key_path)

    def __str__(self) -> str:
        return "The audit trail's key"
