"""Writes to a case's timeline, and locks a case while it is changed."""

from collections.abc import Collection

from django.contrib.auth.models import User

from core.audit.trail import record
from core.errors import ConflictError
from lending.cases.changes import mark_changed
from lending.cases.events import case_changed
from lending.cases.models import Case, Event
from transactions.ledger.models import Customer


def log_event(case: Case, action: str, summary: str, *, by: User | None, text: str = "", **details: object) -> Event:
    """Add a timeline event and an audit entry. Only the event holds text, because it is erased with the customer."""
    record(f"case.{action}", case, by=by, **details)
    event = Event.objects.create(case=case, action=action, summary=summary[:300], text=text, by=by)
    case.changed_at = mark_changed(Case.objects.filter(pk=case.pk))
    case_changed.send(Case, case=case, event=event, details=details)
    return event


def outcome_summary(outcome: str, *, is_imported: bool = False) -> str:
    """The summary of an "outcome" event. Only this says which outcome it was, so stored events need these words."""
    return f"{'Imported' if is_imported else 'Recorded'} the outcome: {outcome}"


def records_default(event: Event) -> bool:
    summaries = [outcome_summary(Case.Outcome.DEFAULTED, is_imported=is_imported) for is_imported in (False, True)]
    return event.action == "outcome" and event.summary in summaries


def lock_case(case: Case, *, expecting: Collection[str] = Case.WORKABLE) -> None:
    """Lock and reload `case` inside a transaction. Raise `ConflictError` unless its status is in `expecting`.

    Its customer is locked too, since one customer's cases share transfer rulings and count each other's loans.
    """
    list(Customer.objects.filter(cases=case.pk).select_for_update(no_key=True, of=["self"]).values("pk"))
    case.refresh_from_db(from_queryset=Case.objects.select_for_update(no_key=True))
    if case.status not in expecting:
        raise ConflictError(f"That cannot be done to a case that is {case.get_status_display().lower()}.")
