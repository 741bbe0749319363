from django.db import models

from core.access.roles import Role


class TwoStepRole(models.Model):
    """A role whose users must log in with an authenticator app as well."""

    role = models.CharField(max_length=20, choices=Role, unique=True)

    def __str__(self) -> str:
        return self.role
