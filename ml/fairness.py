"""Whether a model treats groups alike: demographic parity, equalised odds and calibration, each with its interval.

Outcomes are a frame with a `group`, and these columns, any of which may be null where it does not apply:
`selected` (the model said yes), `deserved` (yes was the right answer), `confidence` and `came_true`, and `customer`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from ml.metrics import wilson_interval

Verdict = Literal["within", "breach", "unknown"]

MIN_ROWS = 30
# One customer's rows err together, so many rows of a few customers say little of their group.
MIN_CUSTOMERS = 5
PROXY_BANDS = 5


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, and the number of rows behind it."""

    value: float
    low: float
    high: float
    rows: int

    def verdict(self, limit: float) -> Verdict:
        """Either answer needs the whole interval on its side of the limit."""
        return "breach" if self.low > limit else "within" if self.high <= limit else "unknown"


@dataclass(frozen=True)
class FairnessGroup:
    """`overconfidence` is the mean confidence less the share that came true."""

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
    """Each gap is between the two groups furthest apart, of those large enough to judge. It needs two of them."""

    groups: list[FairnessGroup]
    parity: Estimate | None
    parity_ratio: float | None
    odds: Estimate | None
    calibration: Estimate | None


def measure(outcomes: pl.DataFrame, *, least_rows: int = MIN_ROWS, least_customers: int = MIN_CUSTOMERS) -> Fairness:
    groups = [_group(rows, least_rows, least_customers) for rows in outcomes.drop_nulls("group").partition_by("group")]
    groups.sort(key=lambda group: (-group.rows, group.name))
    judged = [group for group in groups if not group.too_small]

    def large(estimates: Iterable[Estimate | None], least: int = least_rows) -> list[Estimate]:
        return [estimate for estimate in estimates if estimate and estimate.rows >= least]

    selections = large(group.selection for group in judged)
    rates = [selection.value for selection in selections]
    # A group's rows are shared between its two error rates, so each is judged on fewer.
    hits = _gap(large((group.true_positive for group in judged), least_rows // 3))
    false_alarms = _gap(large((group.false_positive for group in judged), least_rows // 3))
    return Fairness(
        groups=groups,
        parity=_gap(selections),
        parity_ratio=min(rates) / max(rates) if len(rates) > 1 and max(rates) else None,
        odds=_wider(hits, false_alarms),
        calibration=_gap(large(group.overconfidence for group in judged)),
    )


def _group(rows: pl.DataFrame, least_rows: int, least_customers: int) -> FairnessGroup:
    customers = rows["customer"].n_unique() if "customer" in rows.columns else len(rows)
    forecast = rows.drop_nulls(["confidence", "came_true"])
    came_true, overconfidence = _rate(forecast["came_true"]), None
    if came_true:
        sure = float(forecast["confidence"].to_numpy().mean())
        overconfidence = Estimate(sure - came_true.value, sure - came_true.high, sure - came_true.low, came_true.rows)
    return FairnessGroup(
        name=rows["group"][0],
        rows=len(rows),
        customers=customers,
        too_small=len(rows) < least_rows or customers < least_customers,
        selection=_rate(rows["selected"]),
        true_positive=_rate(rows.filter("deserved")["selected"]),
        false_positive=_rate(rows.filter(~pl.col("deserved"))["selected"]),
        overconfidence=overconfidence,
    )


def _rate(answers: pl.Series) -> Estimate | None:
    yes, rows = int(answers.sum() or 0), answers.count()
    if not rows:
        return None
    low, high = wilson_interval(yes, rows)
    return Estimate(yes / rows, low, max(high, yes / rows), rows)  # Rounding can leave `high` just under 1.


def _gap(estimates: Sequence[Estimate]) -> Estimate | None:
    """Its interval spans what the groups' own intervals allow, which is wide enough for having picked the extremes."""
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
    """What selecting the rows whose `score` reaches each cut-off would do."""
    found = []
    for cutoff in cutoffs:
        moved = outcomes.with_columns(selected=pl.col("score") >= cutoff)
        fairness, right = measure(moved), moved["selected"] == moved["deserved"]
        figures = {"selected": _rate(moved["selected"]), "right": _rate(right)}
        figures |= {"parity": fairness.parity, "odds": fairness.odds}
        found.append({"cutoff": cutoff} | {name: figure.value if figure else None for name, figure in figures.items()})
    return found


def proxies(features: pl.DataFrame, group: pl.Series) -> list[tuple[str, float]]:
    """How well each feature gives the group away, from 0 to 1, strongest first. There is one row for each customer."""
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
    """With Bergsma's correction, without which a feature of many values would always look like a proxy."""
    rows, table = len(first), np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(table, (first, second), 1)
    expected = np.outer(table.sum(1), table.sum(0)) / rows
    free = np.array(table.shape) - 1
    excess = ((table - expected) ** 2 / expected).sum() / rows - free.prod() / (rows - 1)
    room = (free - free**2 / (rows - 1)).min()
    return float(np.sqrt(np.clip(excess / room, 0, 1))) if room > 0 else 0.0
