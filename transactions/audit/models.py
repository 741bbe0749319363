from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Entry(models.Model):
    """One act. It holds ids, codes and counts, and never a customer's text, so erasure leaves it whole."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    user = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    action = models.CharField(max_length=60, db_index=True)
    subject = models.CharField(max_length=80, blank=True, help_text="Such as customer:12.")
    details = models.JSONField(default=dict)
    position = models.BigIntegerField(null=True, unique=True, help_text="Its place in the chain, once it is sealed.")
    seal = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"
