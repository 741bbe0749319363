"""Writing to a case's timeline, and taking turns at changing a case."""

from collections.abc import Collection

from django.contrib.auth.models import User

from core.audit.trail import record
from core.errors import ConflictError
from lending.cases.models import Case, Event


def log_event(case: Case, action: str, summary: str, *, by: User | None, text: str = "", **details: object) -> Event:
    """The timeline holds the words, and goes when the customer is erased. The audit trail gets only `details`."""
    record(f"case.{action}", case, by=by, **details)
    return Event.objects.create(case=case, action=action, summary=summary[:300], text=text, by=by)


def lock_case(case: Case, *, expecting: Collection[str] = Case.WORKABLE) -> None:
    """Inside a transaction, hold `case` and bring it up to date. Somebody else may have moved it on."""
    case.refresh_from_db(from_queryset=Case.objects.select_for_update())
    if case.status not in expecting:
        raise ConflictError(f"That cannot be done to a case that is {case.get_status_display().lower()}.")
