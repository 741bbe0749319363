from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from transactions.learning.models import Comparison, ModelVersion


class ChangeCheck(models.Model):
    """The effect of making `version` live in place of `baseline`. A null baseline means the kind's default."""

    class Verdict(models.TextChoices):
        BETTER = "better"
        LEVEL = "level", "No clear difference"
        WORSE = "worse"
        UNKNOWN = "unknown", "Not enough to judge"

    version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="change_checks")
    baseline = models.ForeignKey(ModelVersion, null=True, on_delete=models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=8, choices=Verdict)
    finding = models.TextField()
    comparison = models.ForeignKey(Comparison, null=True, on_delete=models.SET_NULL, related_name="+")
    decisions = models.PositiveIntegerField(help_text="How many past decisions were worked through again.")
    changed = models.JSONField(help_text="The id of each whose recommendation moves, then from what and to what.")
    is_material = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Check of {self.version}"


class Promotion(models.Model):
    """A promotion or rollback, or a request for one. A null `version` means the kind's default."""

    class Action(models.TextChoices):
        PROMOTE = "promote", "Promotion"
        ROLL_BACK = "roll_back", "Rollback"

    class Status(models.TextChoices):
        WAITING = "waiting", "Awaiting approval"
        DONE = "done"
        REFUSED = "refused"
        LAPSED = "lapsed"

    class Objection(models.TextChoices):
        WORSE = "worse", "It did worse than the live model."
        NOT_COMPARED = "not_compared", "There is not enough to tell whether it is as good as the live model."
        NOT_VALIDATED = "not_validated", "Its fairness and stress tests have not been run."
        UNFAIR = "unfair", "It is past the fairness limit."
        FRAGILE = "fragile", "It fails a stress test that the live model passes, or by more."

    action = models.CharField(max_length=10, choices=Action)
    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING)
    kind = models.CharField(max_length=12, choices=ModelVersion.Kind)
    is_sample = models.BooleanField()
    version = models.ForeignKey(ModelVersion, null=True, on_delete=models.CASCADE, related_name="promotions")
    previous = models.ForeignKey(ModelVersion, null=True, on_delete=models.CASCADE, related_name="+")
    change_check = models.ForeignKey(ChangeCheck, null=True, on_delete=models.SET_NULL, related_name="+")
    overridden = models.JSONField(default=list, help_text="The objections that were overridden, by their codes.")
    reason = models.TextField(blank=True)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    second = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    second_reason = models.TextField(blank=True)
    settled_at = models.DateTimeField(null=True)

    objects = ViewAllQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.pk}"

    @property
    def objections(self) -> list["Promotion.Objection"]:
        return list(map(self.Objection, self.overridden))
