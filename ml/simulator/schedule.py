"""Periods, business days and payment schedules."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count, takewhile
from random import Random

DAYS_A_YEAR = 365.25
DAYS_A_MONTH = DAYS_A_YEAR / 12
PAYMENTS_A_YEAR = {
    "day": 365,
    "weekday": 260,
    "week": 52,
    "fortnight": 26,
    "month": 12,
    "quarter": 4,
    "half_year": 2,
    "year": 1,
}
SATURDAY = 5
# The national holidays that have a fixed date, as (month, day).
HOLIDAYS = frozenset({(1, 1), (1, 26), (4, 25), (12, 25), (12, 26)})


@dataclass(frozen=True)
class Period:
    """The days from `start` to `end`, including both."""

    start: date
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def years(self) -> float:
        return self.days / DAYS_A_YEAR

    def at(self, fraction: float) -> date:
        """Return a business day about this far through the period."""
        return min(business_day(self.start + timedelta(days=int(fraction * self.days))), self.end)

    def since(self, start: date) -> "Period":
        return Period(start, self.end)

    def each_day(self) -> list[date]:
        return [self.start + timedelta(days=offset) for offset in range(self.days)]


def is_business_day(day: date) -> bool:
    return day.weekday() < SATURDAY and (day.month, day.day) not in HOLIDAYS


def business_day(day: date) -> date:
    """Return the day itself, or the next business day."""
    while not is_business_day(day):
        day += timedelta(days=1)
    return day


def days_between(cadence: str) -> float:
    return DAYS_A_YEAR / PAYMENTS_A_YEAR[cadence]


def series(period: Period, cadence: str) -> list[date]:
    """Return the due dates of a cadence, the first of which is the period's start. Some may not be business days."""
    if cadence == "weekday":
        return [day for day in period.each_day() if is_business_day(day)]
    if PAYMENTS_A_YEAR[cadence] > 12:
        return period.each_day()[:: round(days_between(cadence))]
    days = (_add_months(period.start, months) for months in count(0, 12 // PAYMENTS_A_YEAR[cadence]))
    return list(takewhile(lambda day: day <= period.end, days))


def due_days(rng: Random, period: Period, every: str | float) -> list[date]:
    """Return the days of a named cadence, or random days that are `every` days apart on average."""
    if isinstance(every, str):
        return series(period.since(period.start + timedelta(days=rng.randrange(int(days_between(every))))), every)
    days = []
    offset = rng.expovariate(1 / every)
    while offset < period.days:
        days.append(period.start + timedelta(days=int(offset)))
        offset += rng.expovariate(1 / every)
    return days


def _add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
