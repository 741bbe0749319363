from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from transactions.learning.models import ModelVersion


class Promotion(models.Model):
    """One change of what is live, or a request for one. `None` as a version is what serves when none is live."""

    class Action(models.TextChoices):
        PROMOTE = "promote", "Promotion"
        ROLL_BACK = "roll_back", "Rollback"

    action = models.CharField(max_length=10, choices=Action)
    version = models.ForeignKey(ModelVersion, null=True, on_delete=models.CASCADE, related_name="promotions")
    previous = models.ForeignKey(ModelVersion, null=True, on_delete=models.CASCADE, related_name="+")
    reason = models.TextField(blank=True)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.pk}"
