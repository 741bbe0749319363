import hashlib
import json
from typing import Any, Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from lending.cases.models.cases import RATE_LIMITS, RECOMMENDATIONS, TERM_LIMITS, Case
from lending.cashflow.loans import Loan
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Statement

# A decision keeps the version that it was made under. Version 1 covers only its terms, adjustments and snapshot.
CHECKSUM_VERSION = 2
SNAPSHOTS = ("rows", "inputs", "result", "standings")
# The same large fields, for a query that joins its `decision` to defer.
JOINED_SNAPSHOTS = tuple(f"decision__{name}" for name in SNAPSHOTS)


class DecisionQuerySet(models.QuerySet["Decision"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(case__in=Case.objects.visible_to(user))

    def in_force(self) -> Self:
        """Excludes decisions that await a second person, were sent back, or were replaced on appeal."""
        return self.filter(standing_for__isnull=False)

    def overrides(self) -> Self:
        return self.filter(~models.Q(verdict=models.F("recommendation")) | models.Q(rests_on_own_acts=True))

    def without_snapshots(self) -> Self:
        return self.defer(*SNAPSHOTS)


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

    class State(models.TextChoices):
        IN_FORCE = "in_force", "In force"
        UNDER_APPEAL = "under_appeal", "In force, under appeal"
        WAITING = "waiting", "Not in force: it waits for a second person"
        SENT_BACK = "sent_back", "Not in force: it was sent back"
        TAKEN_BACK = "taken_back", "Not in force: it was taken back before the loan was paid out"
        OVERTURNED = "overturned", "Not in force: it was overturned on appeal"
        REPLACED = "replaced", "Not in force: the decision on its appeal replaced it"

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="decisions")
    appeal = models.ForeignKey("Appeal", null=True, on_delete=models.CASCADE, related_name="rulings")
    verdict = models.CharField(max_length=8, choices=Verdict)
    recommendation = models.CharField(max_length=8, choices=RECOMMENDATIONS)
    score = models.FloatField(null=True)
    reason = models.TextField(blank=True)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    # What the controls found.
    needs_second = models.BooleanField(default=False)
    second_reasons = models.JSONField(default=list, help_text="Why it calls for a second person, in words.")
    second_waived = models.BooleanField(default=False, help_text="It called for one, but the policy had waived that.")
    rests_on_own_acts = models.BooleanField(default=False, help_text="It passes only through its decider's changes.")
    standings = models.JSONField(default=list, help_text="The case as it stood, and then without those changes.")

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
    statements = models.JSONField(default=list, help_text="The ids of the statements that it rests on.")
    adjustments = models.JSONField(default=list, help_text="Each with its reason, in words.")
    inputs = models.TextField()
    rows = models.BinaryField()
    result = models.JSONField()
    checksum = models.CharField(max_length=64)
    checksum_version = models.PositiveSmallIntegerField(default=CHECKSUM_VERSION)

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
        covered = [terms, self.adjustments, self.inputs, _with_float_numbers(self.result)]
        if self.checksum_version >= 2:
            covered.append(_with_float_numbers([getattr(self, name) for name in _COVERED_FROM_VERSION_2]))
        return hashlib.sha256(json.dumps(covered, sort_keys=True).encode() + bytes(self.rows)).hexdigest()

    def is_intact(self) -> bool:
        """Whether it matches its checksum. In version 1, only `result` vouches for the recommendation and score."""
        if self.digest() != self.checksum:
            return False
        assessment = self.result["assessment"]
        return (self.recommendation, self.score) == (assessment["recommendation"], assessment["score"])

    def stored_calculation(self) -> CaseCalculation:
        return CaseCalculation.deserialize(self.inputs, bytes(self.rows))

    def classifier_versions(self) -> models.QuerySet[ModelVersion]:
        return ModelVersion.objects.filter(pk__in=self.classifiers).order_by("pk")

    @property
    def is_approval(self) -> bool:
        return self.verdict == self.Verdict.APPROVE

    @property
    def loan(self) -> Loan | None:
        frequency = self.frequency or self.Frequency.MONTHLY
        return Loan(self.amount, self.term_months, float(self.rate), self.fees, str(frequency)) if self.amount else None

    @property
    def state(self) -> "Decision.State":
        opinion = getattr(self, "second_opinion", None)
        if self.pk == self.case.decision_id:
            return self.State.UNDER_APPEAL if self.case.status in Case.OPEN else self.State.IN_FORCE
        if self.needs_second and not (opinion and opinion.agrees):
            return self.State.SENT_BACK if opinion else self.State.WAITING
        if self.is_approval:
            return self.State.TAKEN_BACK
        return self.State.OVERTURNED if self.case.status == Case.Status.APPROVED else self.State.REPLACED

    @property
    def is_in_force(self) -> bool:
        return self.state in (self.State.IN_FORCE, self.State.UNDER_APPEAL)

    @property
    def has_letter(self) -> bool:
        """Whether this is a decline that has been in force, and so has a decline letter."""
        return not self.is_approval and self.state not in (self.State.WAITING, self.State.SENT_BACK)

    @property
    def is_override(self) -> bool:
        return bool(self.departure)

    @property
    def departure(self) -> str:
        """How the verdict departs from what the policy would do by itself, in words, or "" if it does not."""
        if self.recommendation == Recommendation.REFER:
            return "on a referral"
        if self.verdict != self.recommendation:
            return "against the recommendation"
        return "as an override" if self.rests_on_own_acts else ""


_COVERED_FROM_VERSION_2 = (
    *("checksum_version", "case_id", "appeal_id", "recommendation", "score"),
    *("needs_second", "second_reasons", "second_waived", "rests_on_own_acts", "standings"),
    *("policy_id", "scorecard_id", "classifiers", "statements"),
)


def _with_float_numbers(value: Any) -> Any:
    """PostgreSQL hands back an equal JSON value, not the same text, so each number is written in one way."""
    return json.loads(json.dumps(value), parse_int=float, parse_float=lambda text: float(text) + 0.0)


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
        return f"{self.by} {'agreed' if self.agrees else 'sent it back'}"


class Appeal(models.Model):
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="appeals")
    decision = models.OneToOneField(Decision, on_delete=models.CASCADE, related_name="appealed_by")
    grounds = models.TextField()
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Appeal against {self.decision}"
