"""Group fairness metrics with confidence intervals: demographic parity, equalised odds and calibration.

The input frame has a `group` column and these, any of which may be null: `selected` (the predicted class), `deserved`
(the true class), `confidence` (a predicted probability), `came_true` (whether that event happened) and `customer`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from ml.metrics import wilson_interval

Verdict = Literal["within", "breach", "unknown"]

MIN_ROWS = 30
# One customer's errors are correlated, so a group needs several customers as well as enough rows.
MIN_CUSTOMERS = 5
PROXY_BANDS = 5


@dataclass(frozen=True)
class Estimate:
    """A metric with its 95% confidence interval and sample size."""

    value: float
    low: float
    high: float
    rows: int

    def verdict(self, limit: float) -> Verdict:
        """The verdict is "unknown" unless the whole interval lies on one side of `limit`."""
        return "breach" if self.low > limit else "within" if self.high <= limit else "unknown"


@dataclass(frozen=True)
class FairnessGroup:
    """One group's rates. `overconfidence` is its mean predicted probability minus the observed frequency."""

    name: str
    rows: int
    customers: int
    too_small: bool
    selection: Estimate | None
    true_positive: Estimate | None
    false_positive: Estimate | None
    overconfidence: Estimate | None


@dataclass(frozen=True)
class Fairness:
    """The largest gap in each metric between groups that are large enough, or None if there are fewer than two."""

    groups: list[FairnessGroup]
    parity: Estimate | None
    parity_ratio: float | None
    odds: Estimate | None
    calibration: Estimate | None


def measure(outcomes: pl.DataFrame, *, min_rows: int = MIN_ROWS, min_customers: int = MIN_CUSTOMERS) -> Fairness:
    groups = [_group(rows, min_rows, min_customers) for rows in outcomes.drop_nulls("group").partition_by("group")]
    groups.sort(key=lambda group: (-group.rows, group.name))
    large_groups = [group for group in groups if not group.too_small]

    def large(estimates: Iterable[Estimate | None], minimum: int = min_rows) -> list[Estimate]:
        return [estimate for estimate in estimates if estimate and estimate.rows >= minimum]

    selections = large(group.selection for group in large_groups)
    rates = [selection.value for selection in selections]
    # A group's rows are divided between its two error rates, so each has a lower minimum.
    tpr_gap = _gap(large((group.true_positive for group in large_groups), min_rows // 3))
    fpr_gap = _gap(large((group.false_positive for group in large_groups), min_rows // 3))
    return Fairness(
        groups=groups,
        parity=_gap(selections),
        parity_ratio=min(rates) / max(rates) if len(rates) > 1 and max(rates) else None,
        odds=_wider(tpr_gap, fpr_gap),
        calibration=_gap(large(group.overconfidence for group in large_groups)),
    )


def _group(rows: pl.DataFrame, min_rows: int, min_customers: int) -> FairnessGroup:
    customers = rows["customer"].n_unique() if "customer" in rows.columns else len(rows)
    forecast = rows.drop_nulls(["confidence", "came_true"])
    came_true, overconfidence = _rate(forecast["came_true"]), None
    if came_true:
        mean_confidence = float(forecast["confidence"].to_numpy().mean())
        overconfidence = Estimate(
            mean_confidence - came_true.value,
            mean_confidence - came_true.high,
            mean_confidence - came_true.low,
            came_true.rows,
        )
    return FairnessGroup(
        name=rows["group"][0],
        rows=len(rows),
        customers=customers,
        too_small=len(rows) < min_rows or customers < min_customers,
        selection=_rate(rows["selected"]),
        true_positive=_rate(rows.filter("deserved")["selected"]),
        false_positive=_rate(rows.filter(~pl.col("deserved"))["selected"]),
        overconfidence=overconfidence,
    )


def _rate(outcomes: pl.Series) -> Estimate | None:
    successes, rows = int(outcomes.sum() or 0), outcomes.count()
    if not rows:
        return None
    low, high = wilson_interval(successes, rows)
    return Estimate(successes / rows, low, max(high, successes / rows), rows)  # Rounding can leave `high` just under 1.


def _gap(estimates: Sequence[Estimate]) -> Estimate | None:
    """The range of the estimates, with an interval that is wide enough to allow for having picked the extremes."""
    if len(estimates) < 2:
        return None
    values, lows, highs = np.array([(one.value, one.low, one.high) for one in estimates]).T
    widest = (highs[:, None] - lows)[~np.eye(len(estimates), dtype=bool)].max()
    narrowest = max(lows.max() - highs.min(), 0)
    return Estimate(float(np.ptp(values)), float(narrowest), float(widest), sum(one.rows for one in estimates))


def _wider(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    if first and second:
        bounds = max(first.low, second.low), max(first.high, second.high)
        return Estimate(max(first.value, second.value), *bounds, first.rows + second.rows)
    # The gap that is missing could be any size.
    known = first or second
    return known and Estimate(known.value, known.low, 1.0, known.rows)


def at_cutoffs(outcomes: pl.DataFrame, cutoffs: Iterable[float]) -> list[dict[str, float | None]]:
    """The selection rate, accuracy and fairness gaps from selecting rows with a `score` of at least each cut-off."""
    found = []
    for cutoff in cutoffs:
        moved = outcomes.with_columns(selected=pl.col("score") >= cutoff)
        fairness, right = measure(moved), moved["selected"] == moved["deserved"]
        figures = {"selected": _rate(moved["selected"]), "right": _rate(right)}
        figures |= {"parity": fairness.parity, "odds": fairness.odds}
        found.append({"cutoff": cutoff} | {name: figure.value if figure else None for name, figure in figures.items()})
    return found


def proxies(features: pl.DataFrame, group: pl.Series) -> list[tuple[str, float]]:
    """Each feature's association with `group` (Cramér's V, from 0 to 1), strongest first. Pass one row per customer."""
    features = features.filter(group.is_not_null())
    if len(features) < MIN_ROWS:
        return []
    strengths = [(column.name, _cramers_v(_banded(column), _banded(group.drop_nulls()))) for column in features]
    return sorted(strengths, key=lambda pair: (-pair[1], pair[0]))


def _banded(column: pl.Series) -> np.ndarray:
    if column.dtype.is_numeric():
        ranks = column.cast(pl.Float64).fill_nan(None).rank("min")
        column = (ranks - 1) * PROXY_BANDS // max(ranks.count(), 1)
    return column.cast(pl.String).fill_null("").rank("dense").to_numpy().astype(np.int64) - 1


def _cramers_v(first: np.ndarray, second: np.ndarray) -> float:
    """Cramér's V of two integer arrays of shape (n,). Bergsma's correction removes the bias towards many values."""
    rows, table = len(first), np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(table, (first, second), 1)
    expected = np.outer(table.sum(1), table.sum(0)) / rows
    degrees = np.array(table.shape) - 1
    excess = ((table - expected) ** 2 / expected).sum() / rows - degrees.prod() / (rows - 1)
    scale = (degrees - degrees**2 / (rows - 1)).min()
    return float(np.sqrt(np.clip(excess / scale, 0, 1))) if scale > 0 else 0.0
