from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet


class PoolDraw(models.Model):
    """One private summary of this install's labels. It is charged when it is drawn, whether or not it is released."""

    charge = models.CharField(max_length=32, unique=True, help_text="Its line in the privacy budget's file.")
    request = models.CharField(max_length=32, blank=True, help_text="So that a job that runs twice draws once.")
    epsilon = models.FloatField()
    delta = models.FloatField()
    from_table = models.BooleanField(default=False, help_text="It summarises a file, and not the install's labels.")
    entries = models.JSONField()
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    released_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Draw {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("learning:pool_draw", args=[self.pk])


class ImportedPoolQuerySet(ViewAllQuerySet["ImportedPool"]):
    def in_use(self) -> Self:
        return self.filter(withdrawn_at=None)


class ImportedPool(models.Model):
    """Another lender's summary. One that is withdrawn is kept, because earlier models' evidence still names it."""

    name = models.CharField(max_length=60)
    sha256 = models.CharField("SHA-256", max_length=64, help_text="Of its entries.")
    entries = models.JSONField()
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)

    objects = ImportedPoolQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sha256"], condition=models.Q(withdrawn_at=None), name="pool_used_once")
        ]

    def __str__(self) -> str:
        return f"Pool “{self.name}”"

    def get_absolute_url(self) -> str:
        return reverse("learning:pool", args=[self.pk])
