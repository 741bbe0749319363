"""Turns an analysis's rows back into transactions that a page can show and correct."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from ml.cashflow.analysis import Analysis
from ml.cashflow.figures import FLOW_NAMES
from ml.cashflow.transfers import Pair
from transactions.ledger.models import Category, Transaction

# One payer's rows that count in one way.
ALIKE = ("payer", "category", "flow")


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


def fetch(ids: Sequence[int]) -> dict[int, Transaction]:
    return Transaction.objects.select_related("account", "category").in_bulk(ids)


def categories_by_direction() -> dict[bool, list[Category]]:
    """Keyed by whether the money is coming in."""
    return {True: list(Category.objects.fitting(1)), False: list(Category.objects.fitting(-1))}


def listed(analysis: Analysis, rows: pl.DataFrame) -> list[Listed]:
    transactions, choices = fetch(rows["id"].to_list()), categories_by_direction()
    pairs = {leg: pair for pair in analysis.transfers.pairs for leg in pair[:2]}
    alike = analysis.rows.group_by(ALIKE).len("alike")
    shown = rows.join(alike, on=ALIKE, maintain_order="left").select(
        "id", "amount", "flow", "alike", "surplus", "one_off"
    )
    return [
        Listed(
            transactions[pk],
            amount,
            FLOW_NAMES[flow],
            choices[amount >= 0],
            count,
            pairs.get(pk),
            bool(surplus),
            one_off,
        )
        for pk, amount, flow, count, surplus, one_off in shown.iter_rows()
        if pk in transactions
    ]
