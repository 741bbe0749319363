from typing import Self, TypeVar

from django.contrib.auth.models import User
from django.db import models

from core.access.roles import Can

Row = TypeVar("Row", bound=models.Model)


class ViewAllQuerySet(models.QuerySet[Row]):
    """A queryset whose rows are visible only to users with the `VIEW_ALL` permission."""

    def visible_to(self, user: User) -> Self:
        return self if user.has_perm(Can.VIEW_ALL) else self.none()
