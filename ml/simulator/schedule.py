"""The days on which things fall due."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

DAYS_A_MONTH = 365.25 / 12
CADENCE_DAYS = {"day": 7 / 5, "week": 7, "fortnight": 14, "month": DAYS_A_MONTH, "quarter": 3 * DAYS_A_MONTH}
SATURDAY = 5


@dataclass(frozen=True)
class Period:
    start: date
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    def at(self, fraction: float) -> date:
        """Return a business day about this far through the period."""
        return min(business_day(self.start + timedelta(days=int(fraction * self.days))), self.end)

    def since(self, start: date) -> "Period":
        return Period(start, self.end)

    def each_day(self) -> Iterator[date]:
        return (self.start + timedelta(days=offset) for offset in range(self.days))


def business_day(day: date) -> date:
    return day + timedelta(days=7 - day.weekday()) if day.weekday() >= SATURDAY else day


def due_days(rng: Random, period: Period, every: str | float) -> list[date]:
    """Return the days of a named cadence, or days at random that are `every` days apart on average."""
    if every == "day":
        return [day for day in period.each_day() if day.weekday() < SATURDAY]
    days = []
    offset = rng.uniform(0, CADENCE_DAYS[every]) if isinstance(every, str) else rng.expovariate(1 / every)
    while offset < period.days:
        day = period.start + timedelta(days=int(offset))
        days.append(business_day(day) if isinstance(every, str) else day)
        offset += CADENCE_DAYS[every] if isinstance(every, str) else rng.expovariate(1 / every)
    return [day for day in days if day <= period.end]
