"""The labelled examples behind a prediction's evidence. Their text is loaded on demand, and masked by permission."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from django.contrib.auth.models import User

from core.db import bulk
from ml.pnn.results import Evidence
from ml.pools.entries import subject_in_words
from ml.pools.label_ids import is_pooled, pool_and_entry
from transactions.learning.models import ImportedPool
from transactions.ledger.models import Customer, Label

BANDS = (100, 1_000, 10_000, 100_000)
MAX_VOTERS = 6
# What was learned of a category in general is listed among the votes from this share up.
MIN_WEIGHT = 0.005


class Origin(StrEnum):
    OWN = "own"
    SHARED = "shared"
    POOL = "pool"
    SIMULATED = "simulated"
    GENERAL = "general"

    @classmethod
    def of(cls, voter: Evidence) -> "Origin":
        if voter.bank == "background":
            return cls.GENERAL
        if is_pooled(voter.label_ids[0]):
            return cls.POOL
        return cls.SIMULATED if voter.label_ids[0] < 0 else cls(voter.bank)

    @property
    def label(self) -> str:
        return {
            "own": "This customer's labels",
            "shared": "Other customers' labels",
            "pool": "Other lenders' pools",
            "simulated": "Simulated examples",
            "general": "What it learned in general",
        }[self.value]


@dataclass(frozen=True)
class Example:
    """One label and its transaction. If `masked`, nothing of the transaction is included except an amount band."""

    description: str
    amount_band: str = ""
    masked: bool = False
    amount: int | None = None
    day: date | None = None
    transaction: int | None = None
    customer: str = ""
    labelled_by: str = ""
    labelled_at: datetime | None = None
    category_now: str = ""


@dataclass(frozen=True)
class Vote:
    """One pattern's weight in a prediction, with an example from the `count` labels that the pattern represents."""

    category: str
    weight: float
    origin: Origin
    count: int | None
    label_ids: tuple[int, ...]
    example: Example


GENERAL = Example("What the model learned of this category in general, from words, amounts and other features")
IMPORTED = Example("An example from an imported dataset", masked=True)
DELETED = Example("A label that has since been removed", masked=True)


def top_evidence(evidence: Sequence[Evidence], count: int = MAX_VOTERS) -> list[Evidence]:
    """The first `count` items, skipping background patterns of negligible weight."""
    return [voter for voter in evidence if voter.label_ids or voter.weight >= MIN_WEIGHT][:count]


def votes_with_examples(evidence_by_row: Sequence[Sequence[Evidence]], *, user: User | None) -> list[list[Vote]]:
    """Attach an example to each item of each row's evidence. Without a `user`, as in commands, nothing is masked."""
    wanted = {voter.label_ids[0] for voters in evidence_by_row for voter in voters if voter.label_ids}
    found = examples_of(wanted, user=user) | {0: IMPORTED}

    def vote(voter: Evidence) -> Vote:
        example = found.get(voter.label_ids[0], DELETED) if voter.label_ids else GENERAL
        count, ids = (None, ()) if example.masked else (voter.count, tuple(pk for pk in voter.label_ids if pk > 0))
        return Vote(voter.category, voter.weight, Origin.of(voter), count, ids, example)

    return [[vote(voter) for voter in voters] for voters in evidence_by_row]


def examples_of(label_ids: Iterable[int], *, user: User | None) -> dict[int, Example]:
    ids = list(label_ids)
    simulated = _simulated([label for label in ids if label < 0 and not is_pooled(label)])
    return simulated | _pooled([*filter(is_pooled, ids)]) | _stored([label for label in ids if label > 0], user)


def amount_band(cents: int) -> str:
    above = [edge for edge in BANDS if abs(cents) >= edge * 100]
    if not above:
        return f"under {BANDS[0]:,}"
    return f"{above[-1]:,} or more" if len(above) == len(BANDS) else f"{above[-1]:,} to {BANDS[len(above)]:,}"


def _simulated(ids: list[int]) -> dict[int, Example]:
    if not ids:
        return {}
    from ml.starter import simulated_examples

    rows = simulated_examples(ids)
    return {label: Example(text, amount_band(amount), amount=amount) for label, text, amount in rows.iter_rows()}


def _pooled(ids: list[int]) -> dict[int, Example]:
    places = {label: pool_and_entry(label) for label in ids}
    pools = ImportedPool.objects.in_bulk({pool for pool, _ in places.values()})
    return {
        label: Example(f"{pools[pool]}: {subject_in_words(pools[pool].entries[entry])}")
        for label, (pool, entry) in places.items()
        if pool in pools and entry < len(pools[pool].entries)
    }


def _stored(ids: list[int], user: User | None) -> dict[int, Example]:
    if not ids:
        return {}
    rows = bulk.load_where_in(
        Label.objects.all(),
        "pk",
        ids,
        "id",
        description="transaction__description",
        amount="transaction__amount",
        day="transaction__date",
        transaction="transaction_id",
        customer="transaction__customer__name",
        owner="transaction__customer_id",
        labelled_by="action__by__username",
        labelled_at="action__at",
        category_now="transaction__category_id",
    )
    owners = Customer.objects.visible_to(user) if user else Customer.objects.all()
    visible = set(bulk.load_where_in(owners, "pk", rows["owner"].unique().to_list(), "id")["id"])
    return {
        label: Example(amount_band=amount_band(row["amount"]), **row)
        if owner in visible
        else Example("Another customer's transaction", amount_band(row["amount"]), masked=True)
        for label, owner, row in zip(rows["id"], rows["owner"], rows.drop("id", "owner").to_dicts(), strict=True)
    }
