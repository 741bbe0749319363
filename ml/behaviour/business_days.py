"""Counts the days on which payments between banks settle."""

from collections.abc import Iterable
from datetime import date
from functools import cache

import holidays
import polars as pl

YEARS = range(1990, 2100)


@cache
def bank_holidays() -> tuple[date, ...]:
    """Australian payments settle unless it is a public holiday in both Sydney and Melbourne."""
    sydney, melbourne = (holidays.country_holidays("AU", subdiv=state, years=YEARS) for state in ("NSW", "VIC"))
    return tuple(sorted(sydney.keys() & melbourne.keys()))


def business_day(closed: Iterable[date]) -> pl.Expr:
    """Number each row's `date` in business days. A day when the banks are shut has the number of the next one."""
    return pl.business_day_count(date(YEARS.start, 1, 1), pl.col("date"), holidays=closed)
