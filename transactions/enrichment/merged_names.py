"""Carrying a list entry over to a counterparty that people have merged or renamed.

Such a counterparty goes by several names. An entry for any of them is an entry for all, and must not split them up.
"""

from collections import defaultdict

from ml.enrichment.listed_names import SHORTEST_CUT_AT_END
from ml.enrichment.lists import ListedName
from ml.enrichment.text import normalise_names
from transactions.ledger.models import Counterparty

# A counterparty's key, its name, and the key that it was merged into, if any.
Curated = tuple[str, str, str | None]


def curated_counterparties() -> tuple[Curated, ...]:
    merged = Counterparty.objects.filter(merged_into__isnull=False)
    renamed = Counterparty.objects.filter(renamed_at__isnull=False)
    # Every import asks. Given an OR, or an order, the database reads all the counterparties.
    chosen = merged.values("pk").union(merged.values("merged_into"), renamed.values("pk"), all=True)
    return tuple(sorted(Counterparty.objects.filter(pk__in=chosen).values_list("key", "name", "merged_into__key")))


def with_merged_names(entries: list[ListedName], curated: tuple[Curated, ...]) -> list[ListedName]:
    """`entries`, where each that names a `curated` counterparty leads to it, and has its other keys as spellings."""
    if not entries or not curated:
        return entries
    keys: dict[str, list[str]] = defaultdict(list)
    names: dict[str, set[str]] = defaultdict(set)
    for (key, _, into), name in zip(curated, normalise_names([name for _, name, _ in curated]), strict=True):
        keys[into or key].append(key)
        names[into or key] |= {key, name}
    carried, spellings = [], []
    for entry, listed in zip(entries, normalise_names([one.same_as or one.name for one in entries]), strict=True):
        mains = [main for main in names if any(_is_name_for(listed, name, entry.ordinary) for name in names[main])]
        mains.sort(key=lambda main: listed not in names[main])
        carried.append(entry._replace(same_as=mains[0]) if mains else entry)
        # A key is matched only as a whole name, which is all that the merge claimed.
        spellings += [ListedName(key, entry.kind, main, True) for main in mains for key in keys[main]]
    return [*carried, *spellings]


def _is_name_for(listed: str, name: str, is_ordinary: bool) -> bool:
    """Whether a list would recognise `listed` in `name`: as the whole of it, as words in it, or cut short."""
    is_cut = len(name) >= SHORTEST_CUT_AT_END and listed.startswith(name) and not listed.startswith(f"{name} ")
    return listed == name or (not is_ordinary and (f" {listed} " in f" {name} " or is_cut))
