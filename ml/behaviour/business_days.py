"""Counts the days on which payments between banks settle."""

from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path

import polars as pl

FIRST_DAY = date(1990, 1, 1)
# One line for each year to 2099. Stored decisions and models were made with exactly these days, so a day may be added
# only under a new ARITHMETIC_VERSION and FEATURE_VERSION.
HOLIDAYS = Path(__file__).with_name("bank_holidays.txt")


@cache
def bank_holidays() -> tuple[date, ...]:
    """Australian payments settle unless it is a public holiday in both Sydney and Melbourne."""
    years = map(str.split, HOLIDAYS.read_text().splitlines())
    return tuple(date.fromisoformat(f"{year}-{day}") for year, *days in years for day in days)


def business_day(closed: Iterable[date]) -> pl.Expr:
    """Number each row's `date` in business days. A day when the banks are shut has the number of the next one."""
    return pl.business_day_count(FIRST_DAY, pl.col("date"), holidays=closed)
