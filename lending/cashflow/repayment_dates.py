"""The days on which a loan's instalments fall due."""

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


def _periods_after(start: date, frequency: str, periods: list[int]) -> list[date]:
    if frequency == "daily":
        return list(np.busday_offset([start], periods, roll="forward", holidays=bank_holidays()).tolist())
    if frequency == "monthly":  # The 31st becomes the last day of a shorter month.
        return pl.repeat(start, len(periods), eager=True).dt.offset_by(pl.Series([f"{n}mo" for n in periods])).to_list()
    return [start + timedelta(days=_DAYS_APART[frequency] * period) for period in periods]
