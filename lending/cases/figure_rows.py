"""The transactions behind a case's figures: selecting them by URL parameters, and preparing them for display."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import polars as pl
from django import forms

from core.web.forms import cleaned, parse_amount_search
from lending.cashflow.analysis import Analysis
from lending.cashflow.books import CREDIT
from lending.cashflow.figures import DEFINITIONS, FLOW_NAMES
from lending.cashflow.flags import FLAGS
from lending.cashflow.flows import FLOW, Flow, among
from lending.cashflow.missing_data import spoken
from lending.cashflow.months import MONTH
from lending.cashflow.revenue_checks import SIGNS
from lending.cashflow.transfers import Pair
from transactions.ledger.models import Category, Transaction

UNNUMBERED = "unnumbered"
NOT_COUNTED = CREDIT & FLOW.ne(Flow.REVENUE)


class RowSelectionForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    figure = forms.ChoiceField(required=False, choices=[(key, one.title) for key, one in DEFINITIONS.items()])
    flow = forms.ChoiceField(required=False, choices=[(flow.value, name) for flow, name in FLOW_NAMES.items()])
    flag = forms.ChoiceField(required=False, choices=[(key, rule.title) for key, rule in FLAGS.items()])
    sign = forms.ChoiceField(required=False, choices=list(SIGNS.items()))
    month = forms.DateField(required=False, input_formats=["%Y-%m"])
    day = forms.DateField(required=False, input_formats=["%Y-%m-%d"])
    account = forms.CharField(required=False)
    overdrawn = forms.CharField(required=False)
    lender = forms.CharField(required=False)
    payer = forms.CharField(required=False)
    missing = forms.CharField(required=False)


class RowSelection(NamedTuple):
    title: str
    rows: pl.DataFrame


def select_rows(analysis: Analysis, parameters: Any) -> RowSelection:
    """The rows that meet every parameter, largest first."""
    chosen = [
        _condition(analysis, name, value) for name, value in cleaned(RowSelectionForm(parameters)).items() if value
    ]
    rows = analysis.rows.filter(pl.lit(True), *(condition for _, condition in chosen))
    return RowSelection(" · ".join(title for title, _ in chosen) or "All transactions", largest_first(rows))


def largest_first(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort(pl.col("amount").abs(), "id", descending=[True, False])


def _condition(analysis: Analysis, name: str, value: Any) -> tuple[str, pl.Expr]:
    accounts = {account.key: account.name for account in analysis.books.accounts}
    match name:
        case "q":
            worded = pl.col("description").str.to_lowercase().str.contains(value.lower(), literal=True)
            return f"“{value}”", worded | pl.col("amount").is_in(parse_amount_search(value))
        case "figure":
            return DEFINITIONS[value].title, DEFINITIONS[value].rows
        case "flow":
            return FLOW_NAMES[value], FLOW.eq(value)
        case "flag":
            return FLAGS[value]
        case "sign":
            return SIGNS[value], pl.col("sign").eq(value)
        case "month":
            return f"{value:%B %Y}", MONTH.eq(value)
        case "day":
            return spoken(value), pl.col("date").eq(value)
        case "account":
            return accounts.get(value, "Another account"), pl.col("account").eq(value)
        case "overdrawn":
            return "Days overdrawn", pl.col("date").is_in(_overdrawn_days(analysis, value))
        case "lender":
            return value.title(), among([row for one in analysis.positions if one.lender == value for row in one.rows])
        case "missing":
            missing = analysis.transfers.missing_accounts
            return "Transfers with a missing account", among(
                [row for one in missing if (one.number or UNNUMBERED) == value for row in one.rows]
            )
        case _:
            return value.title(), pl.col("payer").eq(value)


def _overdrawn_days(analysis: Analysis, account: str) -> list[date]:
    balances = analysis.coverage.by_account
    return analysis.coverage.days["date"].filter(balances[account] < 0).to_list() if account in balances else []


# Rows are similar if they match on these columns. `sign` separates revenue that needs verifying from the rest.
SIMILAR_ROW_KEY = ("payer", "category", "flow", "sign")


class DisplayRow(NamedTuple):
    """A transaction as a case's pages list it.

    `amount` is the amount counted, which for a split transaction is one part. `alike` is the number of similar rows,
    and `pair` is the transfer that it belongs to.
    """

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


def transactions_by_id(ids: Sequence[int]) -> dict[int, Transaction]:
    return Transaction.objects.select_related("account", "category").in_bulk(ids)


def categories_by_direction() -> dict[bool, list[Category]]:
    """Keyed by whether the money is coming in."""
    return {True: list(Category.objects.for_amount(1)), False: list(Category.objects.for_amount(-1))}


def display_rows(analysis: Analysis, rows: pl.DataFrame) -> list[DisplayRow]:
    """Attach the stored transactions to `rows`, which may also have `earlier_category` and `earlier_flow`."""
    transactions, choices = transactions_by_id(rows["id"].to_list()), categories_by_direction()
    names = dict(Category.objects.values_list("code", "name")) if "earlier_category" in rows else {}
    pairs = {leg: pair for pair in analysis.transfers.pairs for leg in pair[:2]}
    alike = analysis.rows.group_by(SIMILAR_ROW_KEY).len("alike")
    return [
        DisplayRow(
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
        for row in rows.join(alike, on=SIMILAR_ROW_KEY, nulls_equal=True, maintain_order="left").iter_rows(named=True)
        if row["id"] in transactions
    ]
