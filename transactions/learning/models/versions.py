import uuid
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from transactions.learning.models.datasets import Dataset
from transactions.ledger.models import Customer, Transaction
from transactions.ledger.models.dependents import deleted_with_transaction


def model_path(version: "ModelVersion", filename: str) -> str:
    return f"models/{uuid.uuid4().hex}"


class ModelVersionQuerySet(models.QuerySet["ModelVersion"]):
    def visible_to(self, user: User) -> Self:
        return self

    def classifiers(self) -> Self:
        return self.filter(kind=ModelVersion.Kind.CLASSIFIER)


class ModelVersion(models.Model):
    """A trained model of any kind. Its file never changes, except through erasure."""

    class Kind(models.TextChoices):
        CLASSIFIER = "classifier"
        SCORECARD = "scorecard"
        FRAUD_RULES = "fraud_rules", "Fraud rules"
        FRAUD_CHALLENGER = "fraud_trees", "Fraud challenger"
        CREDIT_CHALLENGER = "credit_trees", "Credit challenger"

    class Status(models.TextChoices):
        CANDIDATE = "candidate"
        LIVE = "live"
        RETIRED = "retired"

    kind = models.CharField(max_length=12, choices=Kind)
    number = models.PositiveIntegerField(help_text="Counts from 1 within its kind.")
    status = models.CharField(max_length=10, choices=Status, default=Status.CANDIDATE)
    in_shadow = models.BooleanField(default=False, help_text="It also classifies new imports, and changes nothing.")
    is_starter = models.BooleanField(default=False, help_text="It learned from simulated rows alone.")
    is_sample = models.BooleanField(default=False, help_text="It learned from sample customers, and serves only them.")
    dataset = models.ForeignKey(Dataset, null=True, on_delete=models.RESTRICT, related_name="versions")
    file = models.FileField(upload_to=model_path)
    sha256 = models.CharField("SHA-256", max_length=64)
    size = models.BigIntegerField()
    settings = models.JSONField(default=dict)
    metrics = models.JSONField(default=dict)
    accept_threshold = models.FloatField(null=True, help_text="Rows at least this sure need no review.")
    owner = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    purpose = models.TextField(blank=True, max_length=2000)
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ModelVersionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "is_sample"], condition=models.Q(status="live"), name="one_live"),
            models.UniqueConstraint(fields=["kind", "number"], name="one_version_a_number"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} version {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("learning:version", args=[self.pk])

    @property
    def is_live(self) -> bool:
        return self.status == self.Status.LIVE

    @property
    def is_classifier(self) -> bool:
        return self.kind == self.Kind.CLASSIFIER


class HeldOut(models.Model):
    """A prediction on one test row by the version's validation model, which was trained without the test rows."""

    version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="held_out")
    customer = models.ForeignKey(Customer, null=True, on_delete=models.CASCADE, related_name="+")
    transaction_id = models.BigIntegerField(null=True, help_text="An imported row has none.")
    fingerprint = models.BigIntegerField(help_text="Of the row's date, amount and description.")
    judgement = models.BigIntegerField(null=True, help_text="Null where a version kept one row of each.")
    new_customer = models.BooleanField(help_text="The rehearsal had none of this customer's labels.")
    category = models.CharField(max_length=40)
    predicted = models.CharField(max_length=40)
    confidence = models.FloatField()
    unfamiliar = models.BooleanField()

    def __str__(self) -> str:
        return f"{self.predicted} for {self.category}"


@deleted_with_transaction("transaction")
class ShadowPrediction(models.Model):
    version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, db_index=False, related_name="shadow")
    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    predicted = models.CharField(max_length=40)
    live_predicted = models.CharField(max_length=40, help_text="What the live model said at the same moment.")
    confidence = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "transaction"], name="one_shadow_prediction")]

    def __str__(self) -> str:
        return self.predicted


class Comparison(models.Model):
    """The result of comparing two classifiers on labelled rows that neither was trained on."""

    old = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="+")
    new = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="comparisons")
    figures = models.JSONField(default=dict)
    fixed = models.JSONField(default=list, help_text="Transaction id, label, old answer and new answer, for each row.")
    broken = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Version {self.new.number} against version {self.old.number}"

    def get_absolute_url(self) -> str:
        return reverse("learning:comparison", args=[self.pk])
