from datetime import datetime, timedelta
from typing import NamedTuple, Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.roles import Can


class Queue(models.TextChoices):
    """Quick jobs have a user waiting for them, so bulk jobs run on separate workers."""

    QUICK = "quick"
    BULK = "bulk"


class QueueDepth(NamedTuple):
    queue: Queue
    waiting: int
    running: int
    oldest: datetime | None


class JobQuerySet(models.QuerySet["Job"]):
    def visible_to(self, user: User) -> Self:
        return self if user.has_perm(Can.VIEW_ALL) else self.filter(created_by=user)

    def retriable_by(self, user: User) -> Self:
        return self if user.has_perm(Can.ASSIGN) else self.filter(created_by=user)

    def not_done(self) -> Self:
        """Failed ones too, since their work is still owed."""
        return self.filter(status__in=set(Job.Status) - {Job.Status.DONE})

    def unfinished(self) -> Self:
        return self.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING])

    def waiting(self) -> Self:
        """Queued jobs that are due to start."""
        return self.filter(status=Job.Status.QUEUED, due_at__lte=timezone.now())

    def depths(self) -> list[QueueDepth]:
        queued, depths = models.Q(status=Job.Status.QUEUED), []
        for queue in Queue:
            figures = (
                self.unfinished()
                .filter(queue=queue)
                .aggregate(
                    waiting=models.Count("pk", filter=queued),
                    running=models.Count("pk", filter=~queued),
                    oldest=models.Min("due_at", filter=queued & models.Q(due_at__lte=timezone.now())),
                )
            )
            depths.append(QueueDepth(queue, **figures))
        return depths


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    name = models.CharField(max_length=200, help_text="The name of its task.")
    title = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict, help_text="Ids and settings, and never a customer's text.")
    queue = models.CharField(max_length=10, choices=Queue)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What it is doing, what it did, or why it failed.")
    result = models.JSONField(default=dict)
    result_url = models.CharField(max_length=500, blank=True)
    is_final = models.BooleanField(
        default=False, help_text="It failed, and its input is gone, so it cannot be retried."
    )
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True)
    due_at = models.DateTimeField(default=timezone.now, help_text="When it may start, or its lease ends.")
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["name", "created_at"])]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:detail", args=[self.pk])

    @property
    def time_limit(self) -> timedelta:
        return timedelta(minutes=settings.JOB_MINUTES[self.queue])

    @property
    def is_finished(self) -> bool:
        return self.status in (self.Status.DONE, self.Status.FAILED)
