from collections.abc import Iterable
from typing import Any, Self

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from lending.cases.models import Case
from transactions.learning.models import ModelVersion


def percentage_field(title: str, default: float, help_text: str) -> Any:
    limits = [MinValueValidator(0), MaxValueValidator(100)]
    return models.FloatField(f"{title}, in percentage points", default=default, validators=limits, help_text=help_text)


def worst_verdict(verdicts: Iterable[str]) -> str:
    """Combine verdicts. Any breach wins, and a mix of `within` and `unknown` is `partial`."""
    found = set(verdicts)
    if "breach" in found:
        return "breach"
    return "unknown" if found <= {"unknown"} else "within" if found == {"within"} else "partial"


def limited_gaps(attribute: dict[str, Any]) -> dict[str, Any]:
    """Industries and banks do differ, so demographic parity is held to a limit only for protected attributes."""
    names = ("parity", "odds") if attribute["protected"] else ("odds",)
    calibration = {"calibration": attribute["calibration"]} if attribute["calibration"] else {}
    return {name: attribute[name] for name in names} | calibration


class Limits(models.Model):
    """The install's one set of limits."""

    wording = percentage_field("wording", 5, "The share of a bank's rows in which a word may come or go.")
    mix = percentage_field("mix", 15, "How far the share of any category, channel, amount band or score band may move.")
    rate = percentage_field("rates", 10, "How far doubt, unfamiliar rows, corrections or overrides may rise.")
    alerts = percentage_field("fraud alerts", 2, "How far the share of rows with an alert may rise.")
    fairness = percentage_field("fairness", 10, "The widest gap between two groups.")
    stress = percentage_field("stress", 10, "The share of answers that a stress test may change.")
    material = percentage_field(
        "materiality", 0, "A change that moves more than this share of past decisions is material."
    )
    train_after = models.PositiveIntegerField(
        "train a candidate after this many corrections", default=200, help_text="Zero turns automatic training off."
    )

    class Meta:
        verbose_name_plural = "limits"

    def __str__(self) -> str:
        return "Limits"

    @classmethod
    def in_force(cls) -> Self:
        return cls.objects.first() or cls(pk=1)

    def share(self, name: str) -> float:
        return float(getattr(self, name)) / 100


class Validation(models.Model):
    """A model's figures, fairness and stress results. No version means the default for its kind."""

    kind = models.CharField(max_length=12, choices=ModelVersion.Kind)
    version = models.ForeignKey(ModelVersion, null=True, on_delete=models.CASCADE, related_name="validations")
    is_sample = models.BooleanField(help_text="It was measured on the sample customers.")
    among = models.TextField(blank=True, help_text="The ids of any versions that were measured on the same rows.")
    goals = models.JSONField(help_text="Accuracy, calibration, fairness, speed and size. Null is not enough to judge.")
    rows = models.PositiveIntegerField()
    fairness = models.JSONField()
    stress = models.JSONField()
    limits = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Validation {self.pk}"

    @property
    def fairness_verdict(self) -> str:
        return worst_verdict(
            gap["verdict"] if gap else "unknown" for one in self.fairness for gap in limited_gaps(one).values()
        )

    @property
    def stress_verdict(self) -> str:
        return worst_verdict(one["verdict"] for one in self._stress_results)

    @property
    def stress_failures(self) -> dict[str, float]:
        """The tests that it failed, on simulated or stored statements, with the larger share of answers changed."""
        failed = [one for one in self._stress_results if one["verdict"] == "breach"]
        return {one["scenario"]: one["changed"] for one in sorted(failed, key=lambda one: one["changed"])}

    @property
    def _stress_results(self) -> list[dict[str, Any]]:
        results = [*self.stress, *(one["stored"] for one in self.stress if "stored" in one)]
        return [one for one in results if one["verdict"]]


class DriftRun(models.Model):
    is_sample = models.BooleanField()
    reference_start = models.DateField()
    reference_end = models.DateField()
    recent_start = models.DateField()
    recent_end = models.DateField()
    follows_training = models.BooleanField(help_text="The reference is the period of the live model's dataset.")
    rows = models.PositiveIntegerField()
    groups = models.JSONField(help_text="Each bank and industry, and all together, with a reading for each signal.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Drift to {self.recent_end}"


class Incident(models.Model):
    """A breached limit. The same breach opens no new incident until it has ended and this one is resolved."""

    key = models.CharField(max_length=200, help_text="What was breached, and where.")
    is_sample = models.BooleanField()
    version = models.ForeignKey(ModelVersion, null=True, on_delete=models.CASCADE, related_name="incidents")
    title = models.CharField(max_length=300)
    findings = models.JSONField(default=list)
    signals = models.JSONField(default=list, help_text="Those that were past their limits. It ends when none is.")
    url = models.TextField(help_text="The page with the evidence.")
    cases = models.ManyToManyField(Case, related_name="incidents")
    owner = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    opened_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, help_text="When the figures were first back within the limit.")
    resolution = models.TextField(blank=True)
    resolved_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    resolved_at = models.DateTimeField(null=True)

    objects = ViewAllQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key", "is_sample"], condition=models.Q(resolved_at=None), name="one_open")
        ]

    def __str__(self) -> str:
        return f"Incident {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("governance:incident", args=[self.pk])
