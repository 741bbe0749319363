"""The lists of known counterparties: the built-in defaults, overridden by an admin's changes."""

from functools import lru_cache

import polars as pl
from django.db import transaction

from core.db import bulk
from core.text import fold
from ml.enrichment.lists import ListedName, Lists, default_lists
from ml.enrichment.vocabulary import Kind
from transactions.enrichment.merged_names import Curated, curated_counterparties, with_merged_names
from transactions.enrichment.models import ListEntry

FIELDS = ("name", "kind", "same_as", "ordinary")


def current_lists() -> Lists:
    changed = ListEntry.objects.filter(changed_at__isnull=False).order_by("-changed_at")
    entries = tuple(changed.values_list(*FIELDS, "is_active"))
    return _lists_with(entries, curated_counterparties() if entries else ())


@lru_cache(maxsize=1)
def _lists_with(changed: tuple[tuple[str, str, str, bool, bool], ...], curated: tuple[Curated, ...]) -> Lists:
    if not changed:
        return default_lists()
    replaced = {fold(name) for name, *_ in changed}
    own = [ListedName(name, Kind(kind), same_as, ordinary) for name, kind, same_as, ordinary, used in changed if used]
    own = with_merged_names(own, curated)
    return Lists((*own, *(entry for entry in default_lists().entries if fold(entry.name) not in replaced)))


@transaction.atomic
def install_default_lists() -> None:
    """Bring the entries that nobody has changed into line with this release's defaults."""
    entries = default_lists().entries
    defaults = pl.DataFrame([(*entry, fold(entry.name)) for entry in entries], [*FIELDS, "folded_name"], orient="row")
    defaults = defaults.unique("folded_name", keep="first", maintain_order=True)
    untouched = ListEntry.objects.filter(changed_at=None)
    stale = bulk.load(untouched, "id", *FIELDS).join(defaults, on=FIELDS, how="anti")
    untouched.filter(pk__in=stale["id"].to_list()).delete()
    stored = bulk.load(ListEntry.objects.all(), "folded_name")
    bulk.insert(
        ListEntry, defaults.join(stored, on="folded_name", how="anti", maintain_order="left"), skip_existing=True
    )
