"""What each figure is called, which rows lie behind it, and what it cannot be known without."""

from typing import Literal, NamedTuple

import polars as pl

from lending.cashflow.books import CREDIT
from lending.cashflow.flows import FLOW, GAMBLING, Flow
from lending.cashflow.missing_data import MissingKind
from lending.cashflow.revenue_checks import TO_VERIFY

Unit = Literal["money", "count", "ratio", "share"]


class Definition(NamedTuple):
    title: str
    unit: Unit
    rows: pl.Expr
    spoilt_by: frozenset[MissingKind] = frozenset()


class Figure(NamedTuple):
    """`value` is None when the figure is not known, and `reason` then says why. Money is in cents."""

    key: str
    title: str
    unit: Unit
    value: int | float | None
    reason: str = ""


_ANY = frozenset({MissingKind.NO_ROWS})
_MONEY = _ANY | {MissingKind.CURRENCIES}
_SPENDING = _MONEY | {MissingKind.NO_DEBITS}
_BALANCES = _SPENDING | {MissingKind.NO_BALANCES}
_SHARES = _MONEY | {MissingKind.NO_REVENUE}
_YEARLY = _SHARES | {MissingKind.SHORT, MissingKind.GAP}
_LENDING = frozenset({MissingKind.NO_DEBITS, MissingKind.REPAYMENTS_UNSEEN})
_AFFORDING = _YEARLY | {MissingKind.NO_DEBITS, MissingKind.STALE}

_ALL = pl.lit(True)
_REVENUE = FLOW.eq(Flow.REVENUE)
_PROFIT = FLOW.is_in([Flow.REVENUE, Flow.OPERATING])
_SURPLUS = pl.col("surplus") != 0
_DEBTS = pl.col("active_debt")

DEFINITIONS = {
    "transactions": Definition("Transactions", "count", _ALL),
    "gross_credits": Definition("Gross credits", "money", CREDIT, _MONEY),
    "true_revenue": Definition("True revenue", "money", _REVENUE, _MONEY),
    "monthly_revenue": Definition("Revenue a month", "money", _REVENUE, _YEARLY),
    "revenue_to_verify": Definition("Revenue to verify", "money", TO_VERIFY, _MONEY),
    "funding": Definition("Funding", "money", FLOW.eq(Flow.FUNDING), _MONEY),
    "operating_expenses": Definition("Operating expenses", "money", FLOW.eq(Flow.OPERATING), _SPENDING),
    "profit": Definition("Profit", "money", _PROFIT, _SPENDING | {MissingKind.NO_REVENUE}),
    "tax_payments": Definition("Tax paid", "money", FLOW.eq(Flow.TAX), _SPENDING),
    "drawings": Definition("Owner's drawings", "money", FLOW.eq(Flow.DRAWINGS), _SPENDING),
    "loan_repayments": Definition("Loan repayments made", "money", FLOW.eq(Flow.DEBT_SERVICE), _SPENDING),
    "asset_purchases": Definition("Assets bought", "money", FLOW.eq(Flow.ASSET_PURCHASE), _SPENDING),
    "asset_sales": Definition("Assets sold", "money", FLOW.eq(Flow.ASSET_SALE), _MONEY),
    "gambling": Definition("Gambling stakes", "money", GAMBLING, _SPENDING),
    "revenue_trend": Definition("Revenue trend, a year", "share", _REVENUE, _YEARLY),
    "revenue_volatility": Definition("Revenue volatility", "share", _REVENUE, _YEARLY),
    "largest_payer_share": Definition("Largest payer's share", "share", pl.col("payer_rank") == 1, _SHARES),
    "top_five_payers_share": Definition("Five largest payers' share", "share", pl.col("payer_rank") <= 5, _SHARES),
    "own_transfer_pairs": Definition("Own-transfer pairs", "count", pl.col("paired"), _ANY),
    "missing_accounts": Definition("Missing accounts", "count", pl.col("names_missing_account"), _ANY),
    "dishonours": Definition("Dishonours", "count", pl.col("in_dishonour"), _ANY | {MissingKind.NO_DEBITS}),
    "average_daily_balance": Definition("Average daily balance", "money", _ALL, _BALANCES),
    "lowest_balance": Definition("Lowest balance", "money", pl.col("on_lowest_day"), _BALANCES),
    "negative_days": Definition("Days overdrawn", "count", pl.col("on_negative_day"), _BALANCES),
    "active_lenders": Definition("Active lenders", "count", pl.col("active_lender"), _ANY | _LENDING),
    "short_lenders": Definition("Short unsecured loans and advances", "count", pl.col("short"), _ANY | _LENDING),
    "living_allowance": Definition("Owners' living allowance, a year", "money", FLOW.eq(Flow.DRAWINGS), _SPENDING),
    "yearly_surplus": Definition("Left for lenders, a year", "money", _SURPLUS, _AFFORDING),
    "yearly_debt_cost": Definition("Existing debts, a year", "money", _DEBTS, _MONEY | _LENDING),
    "debt_service_cover": Definition("Debt service cover", "ratio", _SURPLUS | _DEBTS, _AFFORDING),
    "cover_after_drawings": Definition(
        "Cover after all drawings", "ratio", _SURPLUS | _DEBTS | FLOW.eq(Flow.DRAWINGS), _AFFORDING
    ),
    "largest_affordable_loan": Definition("Largest affordable loan", "money", _SURPLUS | _DEBTS, _AFFORDING),
}

# The steps from gross credits down to true revenue.
BRIDGE = {
    Flow.TRANSFER_IN: "Own transfers",
    Flow.FUNDING: "Funding",
    Flow.ASSET_SALE: "Assets sold",
    Flow.RE_CREDIT: "Returned payments",
    Flow.REFUND: "Refunds",
    Flow.TAX_REFUND: "Tax refunds",
    Flow.INTEREST: "Interest",
    Flow.GRANT: "Grants",
    Flow.INSURANCE_CLAIM: "Insurance claims",
    Flow.WINNINGS: "Winnings",
    Flow.OTHER_CREDIT: "Other credits",
}
FLOW_NAMES = BRIDGE | {
    Flow.REVENUE: "Revenue",
    Flow.OPERATING: "Operating expenses",
    Flow.TAX: "Tax",
    Flow.DEBT_SERVICE: "Loan repayments",
    Flow.DRAWINGS: "Drawings",
    Flow.ASSET_PURCHASE: "Assets bought",
    Flow.TRANSFER_OUT: "Own transfers out",
    Flow.RETURNED_DEBIT: "Returned debits",
    Flow.OTHER_DEBIT: "Other debits",
}
