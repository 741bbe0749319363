"""Turns an analysis's rows back into transactions that a page can show and correct."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from lending.cashflow.analysis import Analysis
from lending.cashflow.figures import FLOW_NAMES
from lending.cashflow.revenue_checks import SIGNS
from lending.cashflow.transfers import Pair
from transactions.ledger.models import Category, Transaction

# One payer's rows that count in one way. Those to verify are kept apart from the payer's ordinary ones.
ALIKE = ("payer", "category", "flow", "sign")


class Listed(NamedTuple):
    """`amount` is what counts, which for a split row is one part. `pair` is the transfer that it is a leg of."""

    transaction: Transaction
    amount: int
    counted_as: str
    choices: list[Category]
    alike: int
    pair: Pair | None
    can_be_one_off: bool
    is_one_off: bool
    sign: str
    earlier_category: str
    earlier_flow: str


def fetch(ids: Sequence[int]) -> dict[int, Transaction]:
    return Transaction.objects.select_related("account", "category").in_bulk(ids)


def categories_by_direction() -> dict[bool, list[Category]]:
    """Keyed by whether the money is coming in."""
    return {True: list(Category.objects.fitting(1)), False: list(Category.objects.fitting(-1))}


def listed(analysis: Analysis, rows: pl.DataFrame) -> list[Listed]:
    """`rows` may have `earlier_category` and `earlier_flow`."""
    transactions, choices = fetch(rows["id"].to_list()), categories_by_direction()
    names = dict(Category.objects.values_list("code", "name")) if "earlier_category" in rows else {}
    pairs = {leg: pair for pair in analysis.transfers.pairs for leg in pair[:2]}
    alike = analysis.rows.group_by(ALIKE).len("alike")
    return [
        Listed(
            transaction=transactions[row["id"]],
            amount=row["amount"],
            counted_as=FLOW_NAMES[row["flow"]],
            choices=choices[row["amount"] >= 0],
            alike=row["alike"],
            pair=pairs.get(row["id"]),
            can_be_one_off=bool(row["surplus"]),
            is_one_off=row["one_off"],
            sign=SIGNS.get(row["sign"], ""),
            earlier_category=names.get(row.get("earlier_category", ""), ""),
            earlier_flow=FLOW_NAMES.get(row.get("earlier_flow", ""), ""),
        )
        for row in rows.join(alike, on=ALIKE, nulls_equal=True, maintain_order="left").iter_rows(named=True)
        if row["id"] in transactions
    ]
