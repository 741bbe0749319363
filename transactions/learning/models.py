import uuid
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


def model_path(version: "ModelVersion", filename: str) -> str:
    return f"models/{uuid.uuid4().hex}"


class ModelVersionQuerySet(models.QuerySet["ModelVersion"]):
    def visible_to(self, user: User) -> Self:
        return self


class ModelVersion(models.Model):
    """A trained model of any kind. Its file never changes, except through erasure."""

    class Kind(models.TextChoices):
        CLASSIFIER = "classifier"
        SCORECARD = "scorecard"
        FRAUD_RULES = "fraud_rules", "Fraud rules"

    class Status(models.TextChoices):
        CANDIDATE = "candidate"
        LIVE = "live"
        RETIRED = "retired"

    kind = models.CharField(max_length=12, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.CANDIDATE)
    is_starter = models.BooleanField(default=False, help_text="It learned from simulated rows alone.")
    is_sample = models.BooleanField(default=False, help_text="It learned from sample customers, and serves only them.")
    file = models.FileField(upload_to=model_path)
    sha256 = models.CharField("SHA-256", max_length=64)
    size = models.BigIntegerField()
    settings = models.JSONField(default=dict)
    metrics = models.JSONField(default=dict)
    accept_threshold = models.FloatField(null=True, help_text="Rows at least this sure need no review.")
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ModelVersionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "is_sample"], condition=models.Q(status="live"), name="one_live")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} version {self.pk}"
