"""Adding and changing entries in the lists of known counterparties."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.audit.trail import record
from core.errors import InputError
from core.text import fold
from ml.enrichment.text import normalise_names
from transactions.enrichment.models import ListEntry
from transactions.enrichment.tasks import queue_re_enrichment

MIN_NAME_LENGTH = 2


@transaction.atomic
def save_entry(entry: ListEntry, *, by: User | None) -> ListEntry:
    """Save an entry, and enrich the stored rows again. Its counterparty's other spellings take its kind."""
    key = normalise_names([entry.name])[0]
    if len(key) < MIN_NAME_LENGTH or not any(map(str.isalpha, key)):
        raise InputError("A name needs at least two characters, and a letter among them.")
    entry.folded_name, entry.changed_at = fold(entry.name), timezone.now()
    if ListEntry.objects.filter(folded_name=entry.folded_name).exclude(pk=entry.pk).exists():
        raise InputError(f"“{entry.name}” is already on the lists. Search for it, and change it there.")
    entry.save()
    if not entry.same_as:
        spellings = ListEntry.objects.filter(same_as__iexact=entry.name)
        spellings.update(kind=entry.kind, is_active=entry.is_active, changed_at=entry.changed_at)
    record("list.change", entry, by=by, kind=str(entry.kind), is_active=entry.is_active)
    queue_re_enrichment(by=by)
    return entry
