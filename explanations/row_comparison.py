"""Comparing a stored row with another, and with the distribution of similar rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from core.db import bulk
from core.errors import InputError
from core.money import to_text
from explanations.model_inputs import inputs_for
from ml.explainers.differences import WEEKDAY, Band, RowContrast, Standing, contrast, standing
from ml.explainers.reasons import Reason, listed, reason_for
from ml.pnn.results import Explanation
from transactions.learning.feature_groups import GROUP_NAMES
from transactions.ledger import search
from transactions.ledger.categories import category_names
from transactions.ledger.models import Transaction

MAX_SUGGESTED, MAX_PEERS, MAX_LINKED = 8, 5_000, 300
# A group is named as a cause of the difference where it makes this share of it.
MIN_SHARE = 0.2

FEATURES = {
    "amount": "Amount",
    "confidence": "Confidence",
    "weekday": "Day of the week",
    "channel": "Channel",
    "kind": "Counterparty kind",
    "tag": "Nature",
    "recurrence": "Repeats",
    "bank": "Bank",
    "industry": "Industry",
}
PEERS = {
    "category": "The same category",
    "customer": "The same category and customer",
    "industry": "The same category and industry",
    "counterparty": "The same counterparty",
}


class ComparedRow(NamedTuple):
    row: Transaction
    explanation: Explanation
    reason: Reason


@dataclass(frozen=True)
class RowComparison:
    sides: list[ComparedRow]
    contrast: RowContrast

    @property
    def summary(self) -> str:
        first, second = (side.reason.category for side in self.sides)
        groups, change = self.contrast.groups, self.contrast.end - self.contrast.start
        if first == second and abs(change) < 0.01:
            return f"Both are {first}, and the model is about as sure of each."
        shares = {group: value / change for group, value in groups.items()} if change else {}
        causes = [group for group in sorted(shares, key=lambda group: -shares[group]) if shares[group] >= MIN_SHARE]
        cause = listed([GROUP_NAMES[group].lower() for group in causes]) if causes else "many small things"
        if first == second:
            comparative = "surer" if change > 0 else "less sure"
            return f"Both are {first}. The model is {comparative} of the second, mostly through {cause}."
        if (self.sides[0].row.amount > 0) != (self.sides[1].row.amount > 0):
            return f"One is money in and the other money out, which is enough to make them {first} and {second}."
        return f"The first is {first} and the second is {second}. The difference lies mostly in {cause}."


def compare(first: Transaction, second: Transaction) -> RowComparison:
    """Contrast two rows under the first one's model version, leaving out the labels of both."""
    if first == second:
        raise InputError("Choose two different transactions.")
    pair, names = inputs_for(first, second).query, category_names()
    explained = zip((first, second), pair.explain(), pair.rows.to_dicts(), strict=True)
    return RowComparison(
        [ComparedRow(row, explanation, reason_for(explanation, facts, names)) for row, explanation, facts in explained],
        contrast(pair),
    )


def suggested_rows(row: Transaction, *, user: User, text: str = "") -> list[Transaction]:
    """Rows to compare with: the latest containing `text`, or else similar ones with a different prediction."""
    others = Transaction.objects.visible_to(user).exclude(pk=row.pk).select_related("category", "customer")
    if text:
        similar = others.filter(search.containing(text, one_page=True), customer__is_sample=row.customer.is_sample)
        return list(similar.order_by("-pk")[:MAX_SUGGESTED])
    differing = _in_direction_of(row, others).filter(customer=row.customer_id).exclude(predicted=row.predicted_id)
    same_party = Q(counterparty=row.counterparty_id) if row.counterparty_id else Q(wording=row.wording_id)
    found: dict[int, Transaction] = {}
    for condition in (same_party, Q(predicted=row.runner_up_id), Q()):
        for other in differing.filter(condition).order_by("-date", "-pk")[: MAX_SUGGESTED * 5]:
            found.setdefault(other.wording_id, other)
    return list(found.values())[:MAX_SUGGESTED]


@dataclass(frozen=True)
class RowPosition:
    """`queries` has, for each band of the `standing`, the filter of the transaction list that shows its rows."""

    value: Any
    standing: Standing
    queries: list[dict[str, Any]]


def position(row: Transaction, *, feature: str, among: str, user: User) -> RowPosition | None:
    """Place `row` among the latest similar rows that `user` may see. Returns None if there are none."""
    conditions: dict[str, dict[str, Any]] = {
        "category": {"category": row.category_id},
        "customer": {"category": row.category_id, "customer": row.customer_id},
        "industry": {"category": row.category_id, "customer__industry__iexact": row.customer.industry},
        "counterparty": {"counterparty": row.counterparty_id or 0},
    }
    alike = conditions[among]
    similar = Transaction.objects.visible_to(user).filter(customer__is_sample=row.customer.is_sample, **alike)
    rows = _in_direction_of(row, similar).filter(currency=row.currency).exclude(pk=row.pk)
    peers = _with_features(rows.order_by("-pk")[:MAX_PEERS])
    if peers.is_empty():
        return None
    value = _with_features(Transaction.objects.filter(pk=row.pk))[feature][0]
    found = standing(value, peers[feature], geometric=feature == "amount")
    common = {name.removeprefix("customer__").removesuffix("__iexact"): value for name, value in alike.items()}
    common["direction"] = "out" if row.amount < 0 else "in"
    return RowPosition(value, found, [common | _query(feature, band, peers) for band in found.bands])


def _in_direction_of(row: Transaction, rows: QuerySet[Transaction]) -> QuerySet[Transaction]:
    return rows.filter(amount__lt=0) if row.amount < 0 else rows.filter(amount__gte=0)


def _with_features(rows: QuerySet[Transaction]) -> pl.DataFrame:
    fields = ("id", "date", "amount", "confidence", "channel", "kind", "tag", "recurrence")
    return bulk.load(rows, *fields, bank="account__bank", industry="customer__industry").with_columns(weekday=WEEKDAY)


def _query(feature: str, band: Band, peers: pl.DataFrame) -> dict[str, Any]:
    if feature == "amount":
        return {"amount_min": to_text(band.low), "amount_max": to_text(band.high)}
    if feature == "confidence":
        return {"confidence_min": band.low, "confidence_max": band.high}
    if feature != "weekday" and band.low:
        return {feature: band.low}
    ids = peers.filter(pl.col(feature) == band.low)["id"].head(MAX_LINKED)
    return {"ids": ",".join(map(str, ids)) or 0}
