from django.contrib.auth.models import User
from django.db import models

from lending.cases.models import Case, Decision


class DecisionDigest(models.Model):
    """What reports read of a case's decision in force. Decisions hold whole snapshots, and are too large to scan."""

    case = models.OneToOneField(Case, primary_key=True, on_delete=models.CASCADE, related_name="digest")
    decision = models.OneToOneField(Decision, on_delete=models.CASCADE, related_name="+")
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=8)
    recommendation = models.CharField(max_length=8)
    rests_on_own_acts = models.BooleanField()
    amount = models.BigIntegerField(null=True)
    fees = models.BigIntegerField()
    term_months = models.PositiveSmallIntegerField()
    rate = models.FloatField()
    frequency = models.CharField(max_length=12, blank=True)
    starts_on = models.DateField(help_text="When the loan was settled, or until then when it was decided.")
    first_repayment_on = models.DateField(null=True, help_text="Null until the loan is settled.")
    hours_to_decide = models.FloatField(help_text="Until its first decision was in force, less waits on the applicant.")

    def __str__(self) -> str:
        return f"Digest of case {self.pk}"


class DeclineReason(models.Model):
    digest = models.ForeignKey(DecisionDigest, on_delete=models.CASCADE, related_name="reasons")
    text = models.CharField(max_length=300, help_text="Worded alike for all cases.")

    def __str__(self) -> str:
        return self.text
