import secrets
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from core.access.roles import Can
from transactions.ledger.models import Statement, Transaction
from transactions.ledger.models.customers import of_visible_customers
from transactions.ledger.models.dependents import deleted_with_transaction


class Arm(models.IntegerChoices):
    """Each arm shows all that the one before it does."""

    DATA = 0, "The data alone"
    ANSWER = 1, "With the model's answer"
    REASON = 2, "With its reason"
    EVIDENCE = 3, "With its examples or contributions"


def new_seed() -> str:
    return secrets.token_hex(16)


class Trial(models.Model):
    """Its arms, size and measure are fixed when it starts."""

    class Subject(models.TextChoices):
        REVIEW = "review", "The review queue"
        ALERTS = "alerts", "Fraud alerts"

    class Measure(models.TextChoices):
        AGREEMENT = "agreement", "Agreement with the settled label"
        TIME = "time", "Time to decide"

    class Status(models.TextChoices):
        RUNNING = "running"
        SETTLING = "settling"
        FINISHED = "finished"
        STOPPED = "stopped"

    subject = models.CharField(max_length=6, choices=Subject)
    is_sample = models.BooleanField(default=False)
    arms = models.JSONField(help_text="In order. The first is the baseline.")
    size = models.PositiveIntegerField(help_text="The number of decisions, over all the arms.")
    measure = models.CharField(max_length=9, choices=Measure, help_text="The one that names the best arm.")
    seed = models.CharField(max_length=32, default=new_seed)
    status = models.CharField(max_length=8, choices=Status, default=Status.RUNNING)
    results = models.JSONField(default=dict, help_text="For each measure, each arm's outcome. Empty until it finishes.")
    best_arm = models.PositiveSmallIntegerField(null=True, choices=Arm)
    adopted_arm = models.PositiveSmallIntegerField(null=True, choices=Arm)
    adopted_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "is_sample"], condition=models.Q(status="running"), name="one_running_trial"
            )
        ]

    def __str__(self) -> str:
        return f"Trial {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("trials:detail", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.status in (self.Status.RUNNING, self.Status.SETTLING)


class TrialDecisionQuerySet(models.QuerySet["TrialDecision"]):
    def unsettled(self) -> Self:
        return self.filter(settled="", trial__status__in=(Trial.Status.RUNNING, Trial.Status.SETTLING))

    def to_settle_by(self, user: User) -> Self:
        if not user.has_perm(Can.SUPERVISE):
            return self.none()
        ready = self.unsettled().exclude(transaction__statement__in=Statement.objects.unready())
        return ready.filter(of_visible_customers(user, "transaction__customer")).exclude(reviewer=user)


@deleted_with_transaction("transaction")
class TrialDecision(models.Model):
    """The first decision on one item. Its three answers are category codes, or verdicts on fraud."""

    trial = models.ForeignKey(Trial, on_delete=models.CASCADE, related_name="decisions")
    item = models.CharField(max_length=60, help_text="What was randomised: an alert, or a customer's counterparty.")
    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    arm = models.PositiveSmallIntegerField(choices=Arm)
    reviewer = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    seconds = models.FloatField()
    suggested = models.CharField(max_length=40)
    answer = models.CharField(max_length=40)
    settled = models.CharField(max_length=40, blank=True, help_text="What a second person said, from the data alone.")
    settled_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")

    objects = TrialDecisionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "item"], name="one_decision_an_item")]

    def __str__(self) -> str:
        return f"Decision {self.pk} of {self.trial}"
