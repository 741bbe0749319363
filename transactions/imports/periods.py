"""The periods that an account's statements cover, and the gaps between them."""

from collections.abc import Iterable
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from transactions.ledger.models import Coverage

DAY = timedelta(days=1)


class CoveredPeriod(NamedTuple):
    start: date
    end: date


def covered_periods(coverages: Iterable[Coverage]) -> list[CoveredPeriod]:
    """One account's coverages, joined where they touch, or where one opens on the balance that the last closed on."""
    periods: list[CoveredPeriod] = []
    closing = None
    dated = ((coverage.start, coverage.end, coverage) for coverage in coverages if coverage.start and coverage.end)
    for start, end, coverage in sorted(dated, key=lambda entry: entry[:2]):
        if not periods or not (start <= periods[-1].end + DAY or (closing is not None and coverage.opening == closing)):
            periods.append(CoveredPeriod(start, end))
        if end >= periods[-1].end:
            periods[-1], closing = CoveredPeriod(periods[-1].start, end), coverage.closing
    return periods


def gaps_between(periods: list[CoveredPeriod]) -> list[CoveredPeriod]:
    return [CoveredPeriod(before.end + DAY, after.start - DAY) for before, after in pairwise(periods)]
