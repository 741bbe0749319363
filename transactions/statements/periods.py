"""The periods that an account's statements cover, and the gaps between them."""

from collections.abc import Iterable
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from transactions.ledger.models import Coverage

DAY = timedelta(days=1)


class Period(NamedTuple):
    start: date
    end: date


def covered_periods(coverages: Iterable[Coverage]) -> list[Period]:
    """One account's coverages, joined where they touch, or where one opens on the balance that the last closed on."""
    periods: list[Period] = []
    closing = None
    dated = ((coverage.start, coverage.end, coverage) for coverage in coverages if coverage.start and coverage.end)
    for start, end, coverage in sorted(dated, key=lambda entry: entry[:2]):
        if not periods or not (start <= periods[-1].end + DAY or (closing is not None and coverage.opening == closing)):
            periods.append(Period(start, end))
        if end >= periods[-1].end:
            periods[-1], closing = Period(periods[-1].start, end), coverage.closing
    return periods


def gaps_between(periods: list[Period]) -> list[Period]:
    return [Period(before.end + DAY, after.start - DAY) for before, after in pairwise(periods)]
