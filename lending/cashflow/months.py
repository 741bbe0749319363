"""Totals for each calendar month."""

import polars as pl

from lending.cashflow.books import CREDIT, DEBIT
from lending.cashflow.flows import FLOW, GAMBLING, Flow, among
from lending.cashflow.loans import Adjustments
from ml.enrichment.vocabulary import Channel

MONTH = pl.col("date").dt.month_start().alias("month")
ALL_DRAWINGS, UNAVOIDABLE = pl.lit(True), pl.col("unavoidable")
_SIZE = pl.col("amount").abs()
_SPENT = DEBIT & ~FLOW.is_in([Flow.TRANSFER_OUT, Flow.RETURNED_DEBIT])
_BALANCE = pl.col("balance")

# What one row adds to each monthly total.
PARTS = {
    "money_in": _SIZE * (CREDIT & ~FLOW.is_in([Flow.TRANSFER_IN, Flow.RE_CREDIT])),
    "money_out": _SIZE * _SPENT,
    **{
        flow.value: _SIZE * FLOW.eq(flow)
        for flow in (Flow.REVENUE, Flow.FUNDING, Flow.OPERATING, Flow.TAX, Flow.DEBT_SERVICE, Flow.DRAWINGS)
    },
    "asset_purchases": _SIZE * FLOW.eq(Flow.ASSET_PURCHASE),
    "asset_sales": _SIZE * FLOW.eq(Flow.ASSET_SALE),
    "surplus": pl.col("surplus"),
    "cash_out": _SIZE * (_SPENT & pl.col("channel").is_in([Channel.ATM, Channel.CASH])),
    "regular_bills": _SIZE * pl.col("regular"),
    "gambling": _SIZE * GAMBLING,
    "dishonours": pl.col("dishonour").cast(pl.Int64),
}


def with_surplus(rows: pl.DataFrame, adjustments: Adjustments, *, drawings: pl.Expr = ALL_DRAWINGS) -> pl.DataFrame:
    """Adds `one_off`, and `surplus`."""
    return rows.with_columns(one_off=among(adjustments.one_offs), surplus=surplus_of(adjustments, drawings))


def surplus_of(adjustments: Adjustments, drawings: pl.Expr) -> pl.Expr:
    """What a row adds to the money left for lenders. `drawings` picks those that count. Bets are never added back."""
    share = (
        pl.when(among(adjustments.one_offs))
        .then(0.0)
        .when(FLOW.is_in([Flow.REVENUE, Flow.OPERATING, Flow.TAX]) | GAMBLING)
        .then(1.0)
        .when(FLOW.eq(Flow.DRAWINGS) & drawings)
        .then(1 - adjustments.drawings_added_back)
        .otherwise(0.0)
    )
    return (pl.col("amount") * share).round().cast(pl.Int64)


def with_regular_bills(rows: pl.DataFrame, *, by: tuple[str, ...] = ()) -> pl.DataFrame:
    """Adds `regular`: an expense of one amount, paid to one payee in three months or more."""
    return rows.with_columns(regular=(MONTH.n_unique().over(*by, "payer", "amount") >= 3) & FLOW.eq(Flow.OPERATING))


def total_by_month(rows: pl.DataFrame, days: pl.DataFrame, *, by: tuple[str, ...] = ()) -> pl.DataFrame:
    """One row for each month of `days`, oldest first, with `PARTS` summed and the days' balances summed up."""
    keys = [*by, "month"]
    flows = with_regular_bills(rows, by=by).lazy().select(*by, MONTH, **PARTS).group_by(keys).sum()
    return (
        days.lazy()
        .group_by(*by, MONTH)
        .agg(
            days=pl.len(),
            balance_days=_BALANCE.count(),
            balance_sum=_BALANCE.cast(pl.Float64).sum(),
            negative_days=(_BALANCE < 0).sum(),
            lowest_balance=_BALANCE.min(),
        )
        .join(flows, on=keys, how="left")
        .with_columns(pl.col(list(PARTS)).fill_null(0))
        .sort(keys)
        .collect()
    )
