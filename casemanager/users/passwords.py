"""Temporary passwords. One that somebody else has seen must be changed at the first login, and soon expires."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils import timezone

from core.audit.models import Entry
from core.audit.trail import subject_key

# The audited actions that set a password. Each says in `temporary` whether its user must change it.
PASSWORD_ACTIONS = ("user.add", "user.reset_password", "user.change_password", "user.keep_access")
TEMPORARY_FOR = timedelta(days=7)


def has_temporary_password(user: User) -> bool:
    return temporary_since(user) is not None


def has_expired_password(user: User) -> bool:
    expiry = password_expiry(user)
    return expiry is not None and timezone.now() > expiry


def password_expiry(user: User) -> datetime | None:
    """None for a password that the user chose."""
    since = temporary_since(user)
    return since + TEMPORARY_FOR if since else None


def temporary_since(user: User) -> datetime | None:
    entries = Entry.objects.filter(subject=subject_key(user), action__in=PASSWORD_ACTIONS)
    latest = entries.order_by("pk").last()
    if not (latest and latest.details.get("temporary")):
        return None
    since = latest.details.get("temporary_since")  # A restore keeps a password without giving it more time.
    return datetime.fromisoformat(since) if since else latest.at


class DifferentPasswordValidator:
    def validate(self, password: str, user: User | None = None) -> None:
        if user and user.check_password(password):
            raise ValidationError(self.get_help_text(), code="password_unchanged")

    def get_help_text(self) -> str:
        return "Your new password must differ from the current one."
