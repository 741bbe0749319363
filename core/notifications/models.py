from collections.abc import Callable
from typing import Any, Self

from django.apps import apps
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone


class NoticeQuerySet(models.QuerySet["Notice"]):
    def visible_to(self, user: User) -> Self:
        """The user's notices, except those whose page or subject they may no longer see."""
        theirs = self.filter(user=user, permission__in=["", *user.get_all_permissions()])
        return theirs.filter(Q(subject_type="") | theirs._subject_in(lambda table: table.objects.visible_to(user)))

    def unread(self) -> Self:
        return self.filter(read_at=None)

    def about(self, subjects: Callable[[Any], models.QuerySet[Any]]) -> Self:
        """Notices whose subject is among `subjects(model)`, which is called for each model that has notices."""
        return self.filter(self._subject_in(subjects))

    def orphaned(self) -> Self:
        """Notices whose subject has been deleted."""
        return self.exclude(subject_type="").exclude(self._subject_in(lambda table: table._base_manager.all()))

    def _subject_in(self, subjects: Callable[[Any], models.QuerySet[Any]]) -> Q:
        condition = Q(pk__in=[])
        for kind in self.exclude(subject_type="").order_by().values_list("subject_type", flat=True).distinct():
            condition |= Q(Exists(subjects(apps.get_model(kind)).filter(pk=OuterRef("subject_id"))), subject_type=kind)
        return condition


class Notice(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="notices")
    text = models.TextField()
    url = models.TextField(help_text="The path of the page that it leads to.")
    permission = models.CharField(max_length=30, blank=True, help_text="What that page requires.")
    subject_type = models.CharField(max_length=100, blank=True, help_text="A model's label, such as ledger.Customer.")
    subject_id = models.BigIntegerField(null=True)
    mail = models.TextField(blank=True, help_text="What to say by mail, until it has been sent.")
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["user", "read_at"])]

    def __str__(self) -> str:
        return self.text
