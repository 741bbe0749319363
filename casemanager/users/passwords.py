"""Temporary passwords. One that somebody else has seen must be changed at the first login."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from core.audit.models import Entry
from core.audit.trail import subject_key

# The audited actions that set a password. Each says in `temporary` whether its user must change it.
PASSWORD_ACTIONS = ("user.add", "user.reset_password", "user.change_password", "user.keep_access")


def has_temporary_password(user: User) -> bool:
    entries = Entry.objects.filter(subject=subject_key(user), action__in=PASSWORD_ACTIONS)
    latest = entries.order_by("pk").last()
    return bool(latest and latest.details.get("temporary"))


class DifferentPasswordValidator:
    def validate(self, password: str, user: User | None = None) -> None:
        if user and user.check_password(password):
            raise ValidationError(self.get_help_text(), code="password_unchanged")

    def get_help_text(self) -> str:
        return "Your new password must differ from the current one."
