"""Writing to the audit trail."""

from django.contrib.auth.models import User
from django.db.models import Model

from transactions.audit.models import Entry


def record(action: str, subject: Model | None = None, *, by: User | None, **details: object) -> Entry:
    """Call this inside the action's own transaction, once for a bulk action. `by` is None for commands and
    schedules. `details` are ids, codes and counts: never a customer's text."""
    name = f"{subject._meta.model_name}:{subject.pk}" if subject else ""
    return Entry.objects.create(user=by, action=action, subject=name, details=details)
