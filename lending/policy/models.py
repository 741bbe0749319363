from dataclasses import asdict
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from lending.scoring.policy import Policy


class PolicyVersionQuerySet(models.QuerySet["PolicyVersion"]):
    def visible_to(self, user: User) -> Self:
        return self

    def in_force(self) -> "PolicyVersion":
        """The latest, or the unsaved defaults where no admin has set one."""
        return self.order_by("pk").last() or PolicyVersion()


class PolicyVersion(models.Model):
    """The lending policy from one moment on. An edit adds a version."""

    settings = models.JSONField(default=dict)
    reason = models.TextField()
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = PolicyVersionQuerySet.as_manager()

    class Meta:
        app_label = "cases"

    def __str__(self) -> str:
        return f"Policy version {self.pk}" if self.pk else "The default policy"

    @property
    def policy(self) -> Policy:
        return Policy.from_dict(self.settings) if self.settings else Policy()

    @classmethod
    def draft(cls, policy: Policy) -> Self:
        return cls(settings=asdict(policy))
