from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from transactions.ledger.models import Customer


class Dataset(models.Model):
    """A snapshot of people's labels and their rows' features. It is immutable, except when a customer is erased."""

    class Origin(models.TextChoices):
        REVIEWED = "reviewed", "Reviewed here"
        IMPORTED = "imported"

    origin = models.CharField(max_length=8, choices=Origin, default=Origin.REVIEWED)
    is_sample = models.BooleanField(default=False)
    note = models.CharField(max_length=200, blank=True)
    selection = models.JSONField(default=dict, help_text="The limits that its labels were chosen by.")
    previous = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="+")
    rows = models.PositiveIntegerField(default=0)
    summary = models.JSONField(default=dict, help_text="Counts by category and source, and the changes since the last.")
    sha256 = models.CharField("SHA-256", max_length=64)
    last_label = models.BigIntegerField(default=0, help_text="The id of the newest label when it was frozen.")
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Dataset {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("learning:dataset", args=[self.pk])


class DatasetPart(models.Model):
    """One customer's rows of a dataset, stored separately so that they can be erased with the customer."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="parts")
    customer = models.ForeignKey(Customer, null=True, on_delete=models.CASCADE, related_name="+")
    name = models.TextField(blank=True, help_text="What an imported file calls the customer.")
    data = models.BinaryField(help_text="Parquet.")

    def __str__(self) -> str:
        return f"Part of dataset {self.dataset_id}"
