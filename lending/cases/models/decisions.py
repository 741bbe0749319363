import hashlib
import json
from typing import Any, Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from lending.cases.models.cases import RATE_LIMITS, RECOMMENDATIONS, TERM_LIMITS, Case
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Statement


class DecisionQuerySet(models.QuerySet["Decision"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(case__in=Case.objects.visible_to(user))

    def in_force(self) -> Self:
        """Excludes decisions that await a second analyst, were sent back, or were replaced on appeal."""
        return self.filter(standing_for__isnull=False)

    def overrides(self) -> Self:
        return self.exclude(verdict=models.F("recommendation"))


class Decision(models.Model):
    """An analyst's verdict, with a snapshot of all its inputs and results. It is immutable."""

    class Verdict(models.TextChoices):
        APPROVE = "approve"
        DECLINE = "decline"

    class Frequency(models.TextChoices):
        DAILY = "daily", "Each business day"
        WEEKLY = "weekly"
        FORTNIGHTLY = "fortnightly"
        MONTHLY = "monthly"

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="decisions")
    appeal = models.ForeignKey("Appeal", null=True, on_delete=models.CASCADE, related_name="rulings")
    verdict = models.CharField(max_length=8, choices=Verdict)
    recommendation = models.CharField(max_length=8, choices=RECOMMENDATIONS)
    score = models.FloatField(null=True)
    reason = models.TextField(blank=True)
    needs_second = models.BooleanField(default=False)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    # The terms that were approved, or the request that was declined.
    amount = models.BigIntegerField(null=True, blank=True)
    term_months = models.PositiveSmallIntegerField("term in months", validators=TERM_LIMITS)
    rate = models.DecimalField("rate, % a year", max_digits=6, decimal_places=3, validators=RATE_LIMITS)
    fees = models.BigIntegerField(default=0)
    frequency = models.CharField("repayments", max_length=12, blank=True, choices=Frequency)
    conditions = models.TextField(blank=True)

    policy = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT, related_name="decisions")
    scorecard = models.ForeignKey(ModelVersion, null=True, on_delete=models.RESTRICT, related_name="decisions")
    classifiers = models.JSONField(default=list, help_text="The ids of the model versions that classified its rows.")
    adjustments = models.JSONField(default=list, help_text="Each with its reason, in words.")
    inputs = models.TextField()
    rows = models.BinaryField()
    result = models.JSONField()
    checksum = models.CharField(max_length=64)

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Decision {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A decision never changes.")
        self.checksum = self.digest()
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("cases:decision", args=[self.pk])

    def digest(self) -> str:
        terms = [self.verdict, self.reason, self.amount, self.term_months, float(self.rate), self.fees, self.conditions]
        terms += [self.frequency, self.by_id, int(self.at.timestamp())]
        # PostgreSQL hands back an equal JSON value, not the same text, so each number is written in one way.
        result = json.loads(json.dumps(self.result), parse_int=float, parse_float=lambda text: float(text) + 0.0)
        written = json.dumps([terms, self.adjustments, self.inputs, result], sort_keys=True)
        return hashlib.sha256(written.encode() + bytes(self.rows)).hexdigest()

    def stored_calculation(self) -> CaseCalculation:
        return CaseCalculation.deserialize(self.inputs, bytes(self.rows))

    def classifier_versions(self) -> models.QuerySet[ModelVersion]:
        return ModelVersion.objects.filter(pk__in=self.classifiers).order_by("pk")

    @property
    def has_letter(self) -> bool:
        """Whether this is a decline that has come into force, and so has a decline letter."""
        agreed = not self.needs_second or SecondOpinion.objects.filter(decision=self, agrees=True).exists()
        return self.verdict == self.Verdict.DECLINE and agreed

    @property
    def is_override(self) -> bool:
        return self.verdict != self.recommendation

    @property
    def departure(self) -> str:
        """How the verdict differs from the recommendation, in words, or "" if it does not."""
        if self.recommendation == Recommendation.REFER:
            return "on a referral"
        return "against the recommendation" if self.is_override else ""


class DecisionStatement(models.Model):
    """Links a decision to a statement that it was based on, which stops that import from being undone."""

    decision = models.ForeignKey(Decision, on_delete=models.CASCADE, related_name="reliances")
    statement = models.ForeignKey(Statement, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        db_table = "cases_reliance"

    def __str__(self) -> str:
        return f"{self.decision} rests on {self.statement}"


class SecondOpinion(models.Model):
    decision = models.OneToOneField(Decision, on_delete=models.CASCADE, related_name="second_opinion")
    agrees = models.BooleanField()
    reason = models.TextField(blank=True)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.by} {'agreed' if self.agrees else 'disagreed'}"


class Appeal(models.Model):
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="appeals")
    decision = models.OneToOneField(Decision, on_delete=models.CASCADE, related_name="appealed_by")
    grounds = models.TextField()
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Appeal against {self.decision}"
