"""Drift tests: whether recent rows are distributed differently from those of a reference period.

The input is a frame of `customer`, `recent`, `bin` and `count`, in which the bin `ALL` counts every row. The unit of
analysis is the customer, since one customer's rows are correlated. Each customer is paired with its own reference
period where it has one, so that a change in the mix of customers is not mistaken for a change in their behaviour.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ml.fairness import Verdict
from ml.metrics import Floats

ALL = "*"
MIN_CUSTOMERS, MIN_ROWS = 3, 30
# Hundreds of bins are tested every day, so the level is strict to limit false alarms.
SIGNIFICANCE_LEVEL = 1e-4
WORD_FACTOR, WORD_ROWS, RARE_WORD = 2, 3, 0.01
MAX_MOVES = 6
MONTH_NAMES = (
    r"^(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?)$"
)


class ShareChange(NamedTuple):
    bin: str
    before: float
    now: float


@dataclass(frozen=True)
class DriftResult:
    """`size` is the largest change in any bin's share of a customer's rows."""

    verdict: Verdict
    size: float | None = None
    moves: tuple[ShareChange, ...] = ()


@dataclass(frozen=True)
class _Shares:
    """Each bin's share of each recent customer's rows, `now` and as `expected` from the reference period.

    Both have shape (n_customers, n_bins). `rows` has shape (n_customers,), and `reference_variance` (n_bins,).
    """

    bins: list[str]
    rows: Floats
    now: Floats
    expected: Floats
    reference_variance: Floats

    @property
    def change(self) -> Floats:
        return np.asarray(self.now.mean(0) - self.expected.mean(0))

    def result(self, verdict: Verdict, shown: np.ndarray) -> DriftResult:
        order = [at for at in np.argsort(-np.abs(self.change), kind="stable") if shown[at]][:MAX_MOVES]
        moves = [
            ShareChange(self.bins[at], float(self.expected[:, at].mean()), float(self.now[:, at].mean()))
            for at in order
        ]
        return DriftResult(verdict, abs(moves[0].now - moves[0].before) if moves else 0.0, tuple(moves))


def distribution_shift(counts: pl.DataFrame, *, limit: float, only_rises: bool = False) -> DriftResult:
    """Run a paired t-test on each bin's share.

    A change above `limit` is a "breach" if it is significant, and "unknown" if it is not. With `only_rises`, falls are
    ignored.
    """
    from scipy.special import stdtrit

    if (shares := _shares(counts)) is None:
        return DriftResult("unknown")
    customers = len(shares.rows)
    pooled = (shares.now.mean(0) + shares.expected.mean(0)) / 2
    min_variance = pooled * (1 - pooled) * (1 / shares.rows).mean()
    variance = np.maximum((shares.now - shares.expected).var(0, ddof=1), min_variance) / customers
    margin = stdtrit(customers - 1, 1 - SIGNIFICANCE_LEVEL) * np.sqrt(variance + shares.reference_variance)
    size = shares.change if only_rises else np.abs(shares.change)
    if (breached := (size > limit) & (size > margin)).any():
        return shares.result("breach", breached)
    return shares.result("unknown" if (size > limit).any() else "within", size > 0)


def vocabulary_shift(counts: pl.DataFrame, *, limit: float) -> DriftResult:
    """Find words that appeared or vanished for most customers at once, as when a bank changes its wording."""
    if (shares := _shares(counts, min_share=limit / 2)) is None:
        return DriftResult("unknown")
    majority = max(MIN_CUSTOMERS, len(shares.rows) / 2)

    def grew(before: Floats, after: Floats) -> np.ndarray:
        for_customer = (after >= WORD_FACTOR * before) & (after * shares.rows[:, None] >= WORD_ROWS)
        return np.asarray((for_customer.sum(0) >= majority) & (after.mean(0) >= WORD_FACTOR * before.mean(0)))

    moved = grew(shares.expected, shares.now) | grew(shares.now, shares.expected)
    return shares.result("breach" if (moved & (np.abs(shares.change) > limit)).any() else "within", moved)


def count_words(texts: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """Turn row counts by lower-case `text` into row counts by word (`bin`), for each group of the `by` columns."""
    word = pl.col("text").str.extract_all(r"\p{L}{2,}").list.unique()
    words = texts.select(pl.col("text").unique()).with_columns(bin=word).explode("bin").drop_nulls()
    counted = texts.join(words.filter(~pl.col("bin").str.contains(MONTH_NAMES)), on="text")
    totals = texts.group_by(by).agg(total=pl.col("count").sum())
    common = counted.group_by(*by, "bin").agg(pl.col("count").sum()).join(totals, on=by)
    common = common.filter(pl.col("count") >= RARE_WORD * pl.col("total")).drop("total")
    return pl.concat([common, totals.select(*by, bin=pl.lit(ALL), count="total")])


def _shares(counts: pl.DataFrame, *, min_share: float = 0) -> _Shares | None:
    """Returns None if either period has too few customers or rows."""
    counts = counts.group_by("customer", "recent", "bin").agg(pl.col("count").sum())
    totals = counts.filter(bin=ALL).sort("recent", "customer").with_row_index("unit")
    recent, rows = totals["recent"].to_numpy(), totals["count"].to_numpy().astype(float)
    if any(period.sum() < MIN_CUSTOMERS or rows[period].sum() < MIN_ROWS for period in (recent, ~recent)):
        return None
    cells = counts.filter(pl.col("bin") != ALL).join(totals, on=["customer", "recent"])
    cells = cells.with_columns(share=pl.col("count") / pl.col("count_right"))
    weight = pl.when("recent").then(1 / recent.sum()).otherwise(1 / (~recent).sum())
    cells = cells.filter((pl.col("share") * weight).sum().over("bin") >= min_share)
    bins = sorted(cells["bin"].unique())
    table = np.zeros((len(totals), len(bins)))
    table[cells["unit"].to_numpy(), cells["bin"].rank("dense").to_numpy().astype(int) - 1] = cells["share"].to_numpy()

    past = {customer: at for at, customer in enumerate(totals["customer"].filter(~recent))}
    own = np.array([past.get(customer, -1) for customer in totals["customer"].filter(recent)])
    reference = table[~recent]
    expected = np.where(own[:, None] >= 0, reference[own], reference.mean(0))
    variance = reference.var(0, ddof=1) / len(reference) * (own < 0).mean() ** 2
    return _Shares(bins, rows[recent], table[recent], expected, variance)
