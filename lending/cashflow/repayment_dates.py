"""The days on which a loan's instalments fall due."""

from calendar import monthrange
from datetime import date, timedelta

import numpy as np
import polars as pl

from lending.cashflow.loans import Loan
from ml.behaviour.business_days import bank_holidays

_DAYS_APART = {"weekly": 7, "fortnightly": 14}


def usual_first_repayment(settled_on: date, frequency: str) -> date:
    """One period after settlement."""
    return _periods_after(settled_on, frequency, [1])[0]


def due_dates(loan: Loan, first: date) -> list[date]:
    return _periods_after(first, loan.frequency, list(range(loan.instalment_count)))


def count_due(first: pl.Expr, frequency: pl.Expr, today: date) -> pl.Expr:
    """For many loans at once, how many `due_dates` have come by `today`. It goes on counting after the last."""
    months = (today.year - first.dt.year()) * 12 + (today.month - first.dt.month().cast(pl.Int32))
    day_due = first.dt.day().clip(upper_bound=monthrange(today.year, today.month)[1])
    days_apart = frequency.replace_strict(_DAYS_APART, default=None, return_dtype=pl.Int64)
    return (
        pl.when(frequency == "daily")
        .then(pl.business_day_count(first, today + timedelta(days=1), holidays=bank_holidays()))
        .when(days_apart.is_not_null())
        .then((today - first).dt.total_days() // days_apart + 1)
        .otherwise(months + (day_due <= today.day))
        .clip(0)
    )


def _periods_after(start: date, frequency: str, periods: list[int]) -> list[date]:
    if frequency == "daily":
        return list(np.busday_offset([start], periods, roll="forward", holidays=bank_holidays()).tolist())
    if frequency == "monthly":  # The 31st becomes the last day of a shorter month.
        return pl.repeat(start, len(periods), eager=True).dt.offset_by(pl.Series([f"{n}mo" for n in periods])).to_list()
    return [start + timedelta(days=_DAYS_APART[frequency] * period) for period in periods]
