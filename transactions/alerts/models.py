from collections.abc import Collection
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from core.jobs.models import Job
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Statement, Transaction
from transactions.ledger.models.dependents import deleted_with_transaction


class AlertQuerySet(ViewAllQuerySet["Alert"]):
    def ready(self) -> Self:
        return self.exclude(transaction__statement__in=Statement.objects.unready())

    def visible_to(self, user: User) -> Self:
        return super().visible_to(user).ready()

    def open(self) -> Self:
        return self.filter(status=Alert.Status.OPEN)

    def by_risk(self) -> Self:
        """Those that the fraud challenger has scored, the likeliest fraud first."""
        return self.exclude(risk=None).order_by("-risk", "pk")

    def of_customers(self, customers: Collection[int]) -> Self:
        return self.ready().filter(transaction__customer__in=customers)


@deleted_with_transaction("transaction")
class Alert(models.Model):
    """A transaction that met one or more live rules. It keeps the rules and the row's features as they were then."""

    class Status(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"

    transaction = models.OneToOneField(Transaction, on_delete=models.CASCADE, related_name="alert")
    version = models.ForeignKey(ModelVersion, on_delete=models.RESTRICT, related_name="+")
    rule_names = models.TextField()
    rules = models.JSONField(help_text="The rules that it met, by name.")
    features = models.JSONField()
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN, db_index=True)
    raised_at = models.DateTimeField(default=timezone.now)
    risk = models.FloatField(null=True, help_text="The fraud challenger's probability that it is fraud.")
    risk_version = models.ForeignKey(ModelVersion, null=True, on_delete=models.SET_NULL, related_name="+")
    risk_values = models.JSONField(null=True, help_text="What each feature added to the challenger's log-odds.")

    objects = AlertQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Alert {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("alerts:detail", args=[self.pk])


class FraudLabelQuerySet(ViewAllQuerySet["FraudLabel"]):
    def in_force(self) -> Self:
        """Each transaction's latest fraud label, unless that is a withdrawal."""
        later = FraudLabel.objects.filter(transaction=models.OuterRef("transaction"), pk__gt=models.OuterRef("pk"))
        ready = self.exclude(transaction__statement__in=Statement.objects.unready())
        return ready.filter(~models.Exists(later)).exclude(verdict=FraudLabel.Verdict.WITHDRAWN)


@deleted_with_transaction("transaction", is_peoples_work=True)
class FraudLabel(models.Model):
    """A verdict on whether a transaction is fraud. These are append-only, and the latest one applies."""

    class Verdict(models.TextChoices):
        FRAUD = "fraud"
        GENUINE = "genuine", "Not fraud"
        WITHDRAWN = "withdrawn"

    class Source(models.TextChoices):
        PERSON = "person", "Marked"
        ALERT = "alert", "From an alert"
        IMPORT = "import", "Imported"
        SIMULATED = "simulated"

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, related_name="fraud_marks")
    verdict = models.CharField(max_length=10, choices=Verdict)
    source = models.CharField(max_length=10, choices=Source)
    note = models.TextField(blank=True)
    by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    objects = FraudLabelQuerySet.as_manager()

    class Meta:
        db_table = "alerts_mark"

    def __str__(self) -> str:
        return self.get_verdict_display()


class RuleSearch(models.Model):
    """One search for rules, and the Pareto front of complexity against validation F1 that it found."""

    class Effort(models.TextChoices):
        QUICK = "quick"
        NORMAL = "normal"
        THOROUGH = "thorough"

    is_sample = models.BooleanField(default=False, help_text="It learns from sample customers alone.")
    effort = models.CharField(max_length=10, choices=Effort, default=Effort.NORMAL)
    seed = models.PositiveIntegerField(default=0)
    max_complexity = models.PositiveSmallIntegerField(default=30)
    rows = models.PositiveIntegerField(default=0)
    frauds = models.PositiveIntegerField(default=0)
    front = models.JSONField(default=list, help_text="Simplest first. The last did best on the validation rows.")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    class Meta:
        db_table = "alerts_search"
        verbose_name_plural = "searches"

    def __str__(self) -> str:
        return f"Search {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("alerts:search", args=[self.pk])
