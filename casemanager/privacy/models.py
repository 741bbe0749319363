from typing import Self

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.jobs.models import Job


class Retention(models.Model):
    """The install's one set of retention periods."""

    decision_years = models.PositiveSmallIntegerField(
        "years that a decision is kept",
        default=7,
        validators=[MaxValueValidator(100)],
        help_text="A customer cannot be erased until this long after their last loan decision. Zero never refuses.",
    )
    idle_years = models.PositiveSmallIntegerField(
        "years that an idle customer is kept",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="After this long with no upload, review or case work, a customer is due for erasure. Blank is never.",
    )
    is_automatic = models.BooleanField(
        "erase those who are due without asking", default=False, help_text="Otherwise they wait for an admin."
    )

    def __str__(self) -> str:
        return "Retention periods"

    @classmethod
    def in_force(cls) -> Self:
        return cls.objects.first() or cls(pk=1)


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def unfinished(self) -> Self:
        return self.filter(finished_at=None)

    def awaiting_decision(self) -> Self:
        return self.filter(journal={}).exclude(near_matches=[])

    def with_work_left(self) -> Self:
        return self.unfinished().filter(~models.Q(journal={}) | models.Q(near_matches=[]))


class Erasure(models.Model):
    """One customer's erasure. Once finished, it identifies the customer only by their former id."""

    class Reason(models.TextChoices):
        REQUEST = "request", "On request"
        RETENTION = "retention", "Past retention"
        SAMPLE = "sample", "A sample"

    customer_id = models.BigIntegerField(unique=True)
    reason = models.CharField(max_length=10, choices=Reason)
    counts = models.JSONField(default=dict, help_text="Of what was deleted or rewritten.")
    journal = models.JSONField(default=dict, help_text="What later steps must know. It is emptied before the last.")
    near_matches = models.JSONField(default=list, help_text="The keys of what an admin has yet to decide on.")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = ErasureQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Erasure of customer {self.customer_id}"

    def get_absolute_url(self) -> str:
        return reverse("privacy:erasure", args=[self.pk])

    @property
    def awaits_decision(self) -> bool:
        return bool(self.near_matches and not self.journal)

    def save_progress(self, **counts: int) -> None:
        """Save the journal, and add to the counts. Call it in the transaction that does what is counted."""
        self.counts |= {name: self.counts.get(name, 0) + count for name, count in counts.items()}
        self.save(update_fields=["counts", "journal"])
