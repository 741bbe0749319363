"""The install's lists of known counterparties: the defaults, under whatever an admin has changed."""

from functools import lru_cache

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from ml.enrichment.lists import Entry, Lists, default_lists
from ml.enrichment.text import normalise_names
from ml.enrichment.vocabulary import Kind
from ml.errors import InputError
from transactions.audit.trail import record
from transactions.enrichment.models import ListEntry
from transactions.enrichment.queueing import enrich_again
from transactions.ledger import bulk

FIELDS = ("name", "kind", "same_as", "ordinary")
SHORTEST_NAME = 2


def current_lists() -> Lists:
    changed = ListEntry.objects.filter(changed_at__isnull=False).order_by("-changed_at")
    return _lists_with(tuple(changed.values_list(*FIELDS, "is_active")))


@lru_cache(maxsize=1)
def _lists_with(changed: tuple[tuple[str, str, str, bool, bool], ...]) -> Lists:
    if not changed:
        return default_lists()
    replaced = {_folded(name) for name, *_ in changed}
    own = [Entry(name, Kind(kind), same_as, ordinary) for name, kind, same_as, ordinary, used in changed if used]
    return Lists((*own, *(entry for entry in default_lists().entries if _folded(entry.name) not in replaced)))


@transaction.atomic
def install_default_lists() -> None:
    """Bring the entries that nobody has changed into line with this release's defaults."""
    entries = default_lists().entries
    defaults = pl.DataFrame(
        [(*entry, _folded(entry.name)) for entry in entries], [*FIELDS, "folded_name"], orient="row"
    )
    defaults = defaults.unique("folded_name", keep="first", maintain_order=True)
    untouched = ListEntry.objects.filter(changed_at=None)
    stale = bulk.load(untouched, "id", *FIELDS).join(defaults, on=FIELDS, how="anti")
    untouched.filter(pk__in=stale["id"].to_list()).delete()
    stored = bulk.load(ListEntry.objects.all(), "folded_name")
    bulk.insert(
        ListEntry, defaults.join(stored, on="folded_name", how="anti", maintain_order="left"), skip_existing=True
    )


@transaction.atomic
def save_entry(entry: ListEntry, *, by: User | None) -> ListEntry:
    """Save an entry, and enrich the stored rows again. Its counterparty's other spellings take its kind."""
    key = normalise_names([entry.name])[0]
    if len(key) < SHORTEST_NAME or not any(map(str.isalpha, key)):
        raise InputError("A name needs at least two characters, and a letter among them.")
    entry.folded_name, entry.changed_at = _folded(entry.name), timezone.now()
    if ListEntry.objects.filter(folded_name=entry.folded_name).exclude(pk=entry.pk).exists():
        raise InputError(f"“{entry.name}” is already on the lists. Search for it, and change it there.")
    entry.save()
    if not entry.same_as:
        spellings = ListEntry.objects.filter(same_as__iexact=entry.name)
        spellings.update(kind=entry.kind, is_active=entry.is_active, changed_at=entry.changed_at)
    record("list.change", entry, by=by, kind=str(entry.kind), is_active=entry.is_active)
    enrich_again(by=by)
    return entry


def _folded(name: str) -> str:
    return " ".join(name.lower().split())
