"""Writing to the audit trail."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model

from core.audit.models import Entry
from core.audit.receipts import write_receipt
from core.audit.signatures import signature, signing_key
from core.db.locks import advisory_lock


@transaction.atomic(savepoint=False)
def record(action: str, subject: Model | None = None, *, by: User | None, **details: object) -> Entry:
    """Write an audit entry. Call it inside the action's own transaction, and only once for a bulk action.

    `by` is None for commands and scheduled jobs. `details` are ids, codes and counts, and never a customer's text.
    """
    if by:
        advisory_lock(subject_key(by), shared=True)
    entry = Entry.objects.create(
        user=by, action=action, subject=subject_key(subject) if subject else "", details=details
    )
    if key := signing_key():
        entry.signature = signature(entry, key)
        entry.save(update_fields=["signature"])
    transaction.on_commit(lambda: write_receipt(entry), robust=True)
    return entry


def pause_actions_of(user: User) -> None:
    """Until the current transaction ends, keep every other audited action of `user` from committing."""
    advisory_lock(subject_key(user))


def subject_key(subject: Model) -> str:
    """The value of `Entry.subject` for a model instance, such as "customer:12"."""
    return f"{subject._meta.model_name}:{subject.pk}"


def subject_id(key: str) -> int:
    """The 12 of "customer:12"."""
    return int(key.partition(":")[2])
