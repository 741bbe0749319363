from typing import Self, TypeVar

from django.contrib.auth.models import User
from django.db import models

from core.access.roles import Can

Row = TypeVar("Row", bound=models.Model)


class ViewAllQuerySet(models.QuerySet[Row]):
    """Of things that are only for those who may see every customer."""

    def visible_to(self, user: User) -> Self:
        return self if user.has_perm(Can.VIEW_ALL) else self.none()
