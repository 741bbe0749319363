"""Which days the statements cover, and each account's closing balance on them."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from lending.cashflow.books import Books, CoveredSpan

DAY = timedelta(days=1)
SHORTEST_GAP_DAYS = 7
# An account with fewer rows than this has no rhythm to judge a silence by.
FEW_ROWS = 12


class Gap(NamedTuple):
    account: str
    start: date
    end: date


@dataclass(frozen=True)
class AccountCoverage:
    """`days` has each `date` of the period and its combined `balance`; `by_account` has a column for each account.

    A balance is null on a day when it is not known. The combined one leaves out loan accounts.
    """

    start: date
    end: date
    gaps: list[Gap]
    days: pl.DataFrame
    by_account: pl.DataFrame
    without_balances: list[str]

    @property
    def length(self) -> int:
        return (self.end - self.start).days + 1


def find_coverage(books: Books, *, if_empty: date) -> AccountCoverage:
    """Books with neither a row nor a stated period cover the one day `if_empty`."""
    by_account = books.rows.select("account", "date", "amount", "balance").partition_by("account", as_dict=True)
    rows = {str(key): frame.sort("date", maintain_order=True) for (key,), frame in by_account.items()}
    spanned = {span.account for span in books.spans}
    stated = list(books.spans) + [
        CoveredSpan(key, frame["date"][0], frame["date"][-1]) for key, frame in rows.items() if key not in spanned
    ]
    start = min([span.start for span in stated] + [frame["date"][0] for frame in rows.values()], default=if_empty)
    end = max([span.end for span in stated] + [frame["date"][-1] for frame in rows.values()], default=if_empty)
    calendar = pl.date_range(start, end, eager=True).alias("date")

    gaps: list[Gap] = []
    columns: dict[str, pl.Series] = {}
    without_balances = []
    for key in sorted({span.account for span in stated}):
        own = sorted((span for span in stated if span.account == key), key=lambda span: span[:3])
        ledger = _Ledger(rows.get(key, books.rows.clear()), own, start, len(calendar))
        own_gaps = [Gap(key, *gap) for gap in ledger.gaps(end)]
        gaps += own_gaps
        if ledger.closing is None:
            if key in rows and key not in books.loans:
                without_balances.append(key)
            continue
        unknown = [day for gap in own_gaps for day in range((gap.start - start).days, (gap.end - start).days + 1)]
        columns[key] = pl.Series(ledger.closing).scatter(unknown, None)

    balances = pl.DataFrame(columns)
    cash = balances.drop(books.loans, strict=False)
    known = cash.width and not without_balances
    combined = cash.sum_horizontal(ignore_nulls=False) if known else pl.Series([None] * len(calendar))
    days = pl.DataFrame({"date": calendar, "balance": combined.cast(pl.Int64)})
    return AccountCoverage(start, end, gaps, days, balances, without_balances)


class _Ledger:
    """One account, day by day from `start`."""

    def __init__(self, rows: pl.DataFrame, spans: list[CoveredSpan], start: date, length: int) -> None:
        self.spans = spans
        self.start = start
        self.day = (rows["date"] - start).dt.total_days().to_numpy()
        moved = np.concatenate([[0], rows["amount"].cum_sum().to_numpy()])
        self.rows_by = np.searchsorted(self.day, np.arange(length), side="right")
        # What must be added to the sum of the rows so far to give the balance. It changes only where rows are missing.
        offsets = (rows["balance"] - rows["amount"].cum_sum()).forward_fill().backward_fill()
        if len(offsets) and not offsets.has_nulls():
            self.offset = offsets.to_numpy()[np.maximum(self.rows_by - 1, 0)]
        else:
            self.offset = self._stated_offsets(moved, length)
        self.opening = int(self.offset[0]) if len(self.offset) else None
        self.closing = moved[self.rows_by] + self.offset if len(self.offset) else None

    def _stated_offsets(self, moved: np.ndarray, length: int) -> np.ndarray:
        offsets = pl.Series([None] * length, dtype=pl.Int64)
        for span in self.spans:
            first, last = self._index(span.start), self._index(span.end)
            if span.closing is not None:
                offsets[first] = int(span.closing - moved[self.rows_by[last]])
            elif span.opening is not None:
                offsets[first] = int(span.opening - moved[np.searchsorted(self.day, first)])
        return offsets.forward_fill().backward_fill().drop_nulls().to_numpy()

    def _index(self, day: date) -> int:
        return (day - self.start).days

    def gaps(self, end: date) -> list[tuple[date, date]]:
        """Uncovered days are a gap unless the balances tie across them, or the account is often that quiet."""
        covered = [[self.spans[0].start, self.spans[0].end]]
        for span in self.spans[1:]:
            if span.start <= covered[-1][1] + DAY:
                covered[-1][1] = max(covered[-1][1], span.end)
            else:
                covered.append([span.start, span.end])
        quiet = self._longest_quiet_spell(covered)
        gaps = [
            (one[1] + DAY, other[0] - DAY) for one, other in pairwise(covered) if self._lost(one[1], other[0], quiet)
        ]

        first, last = covered[0][0], covered[-1][1]
        if (first - self.start).days > quiet and self.opening != 0:
            gaps.insert(0, (self.start, first - DAY))
        if (end - last).days > quiet and (self.closing is None or self.closing[-1] != 0):
            gaps.append((last + DAY, end))
        return gaps

    def _lost(self, before: date, after: date, quiet: float) -> bool:
        if self.closing is None:
            return (after - before).days > min(quiet, 27)
        next_row = np.searchsorted(self.day, self._index(after))
        resumed = self.day[next_row] if next_row < len(self.day) else self._index(after)
        return bool(self.offset[self._index(before)] != self.offset[resumed])

    def _longest_quiet_spell(self, covered: list[list[date]]) -> float:
        if len(self.day) < FEW_ROWS:
            return float("inf")
        statement = np.searchsorted([self._index(start) for start, _ in covered], self.day, side="right")
        spells = np.diff(self.day)[np.diff(statement) == 0]
        return max(SHORTEST_GAP_DAYS, 2 * int(spells.max(initial=0)))
