"""Counts the days on which payments between banks settle."""

from collections.abc import Iterator
from datetime import date, timedelta

import polars as pl
from dateutil.easter import easter

YEARS = range(1990, 2100)


def _on_a_weekday(day: date) -> date:
    return day + timedelta(days=7 - day.weekday() if day.weekday() > 4 else 0)


def _holidays(year: int) -> Iterator[date]:
    """Australia's national ones, which but for Australia Day and Anzac Day close most countries' banks too."""
    yield from (_on_a_weekday(date(year, 1, 1)), _on_a_weekday(date(year, 1, 26)), date(year, 4, 25))
    yield from (easter(year) - timedelta(days=2), easter(year) + timedelta(days=1))
    yield (christmas := _on_a_weekday(date(year, 12, 25)))
    yield _on_a_weekday(christmas + timedelta(days=1))


# A day when the banks are shut has the number of the next one when they are open.
BUSINESS_DAY = pl.business_day_count(
    date(1900, 1, 1), pl.col("date"), holidays=[day for year in YEARS for day in _holidays(year)]
)
