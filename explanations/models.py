"""Stored results of slow explanation jobs. They hold numbers and ids, and never a customer's text."""

from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from core.jobs.models import Job
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Transaction
from transactions.ledger.models.customers import of_visible_customers
from transactions.ledger.models.dependents import deleted_with_transaction


class StoredExplanationQuerySet(models.QuerySet["StoredExplanation"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user, "transaction__customer"))


@deleted_with_transaction("transaction")
class StoredExplanation(models.Model):
    """The exact explanation of a row, as of the last time that its customer's rows were explained in bulk."""

    transaction = models.OneToOneField(
        Transaction, primary_key=True, on_delete=models.CASCADE, db_constraint=False, related_name="+"
    )
    version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="+")
    explanation = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    objects = StoredExplanationQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Explanation of transaction {self.pk}"


@deleted_with_transaction("transaction")
class AttributionComparison(models.Model):
    """Every attribution method's result for one row, model version and baseline."""

    class Baseline(models.TextChoices):
        EVERYONE = "everyone", "All customers"
        INDUSTRY = "industry", "This industry"
        BANK = "bank", "This bank"
        CUSTOMER = "customer", "This customer"

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="+")
    baseline = models.CharField(max_length=10, choices=Baseline)
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    result = models.JSONField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "explanations_secondopinion"
        constraints = [models.UniqueConstraint(fields=["transaction", "version", "baseline"], name="one_opinion")]

    def __str__(self) -> str:
        return f"Transaction {self.transaction_id} against {self.get_baseline_display().lower()}"


class Study(models.Model):
    """A measurement of a model as a whole, on either the real customers or the samples."""

    class Kind(models.TextChoices):
        FEATURES = "features", "Feature importance"
        METHODS = "methods", "Explanation methods"

    kind = models.CharField(max_length=10, choices=Kind)
    is_sample = models.BooleanField()
    version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    result = models.JSONField(null=True)
    trial = models.ForeignKey(
        Job, null=True, on_delete=models.SET_NULL, related_name="+", help_text="Trains the feature set it proposed."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.get_kind_display()

    def get_absolute_url(self) -> str:
        return f"{reverse(f'explanations:{self.kind}')}?sample={int(self.is_sample)}"


class ExternalPredictionsQuerySet(ViewAllQuerySet["ExternalPredictions"]):
    def ready(self) -> Self:
        return self.filter(matched__isnull=False)


class ExternalPredictions(models.Model):
    """One file of another system's predictions. Its counts are null until they have been matched to stored rows."""

    name = models.CharField(max_length=80, unique=True)
    waiting = models.BinaryField(default=b"", help_text="The predictions as Parquet, until they are matched.")
    rows = models.PositiveIntegerField()
    matched = models.PositiveIntegerField(null=True)
    ambiguous = models.PositiveIntegerField(null=True, help_text="Their Sha fits more than one stored row.")
    is_sample = models.BooleanField(default=False, help_text="Every row that it matched is a sample customer's.")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ExternalPredictionsQuerySet.as_manager()

    class Meta:
        db_table = "explanations_system"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('explanations:dashboard')}?system={self.pk}&sample={int(self.is_sample)}"

    @property
    def unknown(self) -> int | None:
        return None if self.matched is None else self.rows - self.matched - (self.ambiguous or 0)


@deleted_with_transaction("transaction")
class ExternalPredictionRow(models.Model):
    """Another system's prediction for one transaction."""

    system = models.ForeignKey(ExternalPredictions, on_delete=models.CASCADE, related_name="verdicts")
    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    predicted = models.CharField(max_length=40)
    confidence = models.FloatField(null=True)

    class Meta:
        db_table = "explanations_verdict"

    def __str__(self) -> str:
        return self.predicted
