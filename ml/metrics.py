"""Classification metrics. Array arguments have shape (n_rows,). Metrics of empty input are zero, never NaN."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
BINS = 10


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class CategoryFigures:
    category: str
    precision: float
    recall: float
    f1: float
    support: int
    predicted: int


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix. `counts[i, j]` rows labelled `categories[i]` were predicted as `categories[j]`."""

    categories: tuple[str, ...]
    counts: NDArray[Any]

    @property
    def rows(self) -> int:
        return round(float(self.counts.sum()))

    @property
    def accuracy(self) -> float:
        return float(_ratio(self.counts.trace(), self.counts.sum()))

    @property
    def kappa(self) -> float:
        """Cohen's kappa; zero where chance alone would agree on every row."""
        chance = _ratio(self.counts.sum(axis=0) @ self.counts.sum(axis=1), self.rows**2)
        return float(_ratio(self.accuracy - chance, 1 - chance))

    @property
    def per_category(self) -> list[CategoryFigures]:
        right, support, predicted = self.counts.diagonal(), self.counts.sum(axis=1), self.counts.sum(axis=0)
        columns = _ratio(right, predicted), _ratio(right, support), _ratio(2 * right, support + predicted)
        figures = zip(self.categories, *(column.tolist() for column in (*columns, support, predicted)), strict=True)
        return [CategoryFigures(*row) for row in figures]

    @property
    def macro_f1(self) -> float:
        """The mean F1 over the categories that occur in the labels."""
        scores = [figures.f1 for figures in self.per_category if figures.support]
        return float(_ratio(sum(scores), len(scores)))


@dataclass(frozen=True)
class CalibrationBin:
    low: float
    high: float
    rows: int
    confidence: float
    accuracy: float


class CoverageCurve(NamedTuple):
    """The coverage and precision at each distinct confidence, highest first. Each has shape (n_thresholds,)."""

    threshold: Floats
    coverage: Floats
    precision: Floats


def accuracy(truth: ArrayLike, predicted: ArrayLike, *, weights: ArrayLike = 1.0) -> float:
    right = np.asarray(truth) == np.asarray(predicted)
    weights = np.broadcast_to(weights, right.shape)
    return float(_ratio(weights[right].sum(), weights.sum()))


def confusion(
    truth: ArrayLike, predicted: ArrayLike, *, counts: ArrayLike | None = None, categories: Sequence[str] = ()
) -> Confusion:
    """Count each pair of label and prediction. `counts` gives each pair's rows, or its weight, which may be a float."""
    sides = [np.asarray(side).tolist() for side in (truth, predicted)]
    names = (*categories, *sorted({*sides[0], *sides[1]} - {*categories}))
    position = {name: index for index, name in enumerate(names)}
    label, prediction = (np.fromiter(map(position.__getitem__, side), np.int64) for side in sides)
    weights = np.ones(len(label), np.int64) if counts is None else np.asarray(counts)
    cells = np.bincount(label * len(names) + prediction, weights, minlength=len(names) ** 2)
    return Confusion(names, cells.astype(np.result_type(weights, np.int64)).reshape(len(names), len(names)))


def calibration(
    right: ArrayLike, confidence: ArrayLike, *, bins: int = BINS, weights: ArrayLike = 1.0
) -> list[CalibrationBin]:
    """The reliability curve: the weighted mean confidence and accuracy in each non-empty confidence bin."""
    band = _confidence_bins(confidence, bins)
    rows = np.bincount(band)
    totals, score_sums, hits = (_weighted_sums(band, values, weights) for values in (1.0, confidence, right))
    return [
        CalibrationBin(
            i / bins, (i + 1) / bins, int(rows[i]), float(score_sums[i] / totals[i]), float(hits[i] / totals[i])
        )
        for i in np.flatnonzero(rows).tolist()
    ]


def calibration_error(right: ArrayLike, confidence: ArrayLike, *, bins: int = BINS, weights: ArrayLike = 1.0) -> float:
    """The expected calibration error: the gap between confidence and accuracy, averaged over rows."""
    band = _confidence_bins(confidence, bins)
    totals, score_sums, hits = (_weighted_sums(band, values, weights) for values in (1.0, confidence, right))
    return float(_ratio(np.abs(score_sums - hits).sum(), totals.sum()))


def coverage(right: ArrayLike, confidence: ArrayLike, *, weights: ArrayLike = 1.0) -> CoverageCurve:
    """Precision against coverage. Rows of equal confidence are accepted together, as a threshold would."""
    levels, level = np.unique(-np.asarray(confidence, dtype=np.float64), return_inverse=True)
    accepted, hits = (_weighted_sums(level, values, weights).cumsum() for values in (1.0, right))
    return CoverageCurve(-levels, _ratio(accepted, accepted.max(initial=0)), _ratio(hits, accepted))


def auto95(right: ArrayLike, confidence: ArrayLike, *, precision: float = 0.95, weights: ArrayLike = 1.0) -> float:
    """The highest coverage at which precision is at least `precision`, accepting the most confident rows first."""
    curve = coverage(right, confidence, weights=weights)
    return float(curve.coverage[curve.precision >= precision].max(initial=0))


def wilson_interval(successes: float, trials: float, *, level: float = 0.95) -> Interval:
    """The Wilson score interval for a proportion, which remains accurate with few trials."""
    if not trials:
        return Interval(0.0, 1.0)
    successes = min(successes, trials)  # Sums of weights are not exact.
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = (successes + z**2 / 2) / (trials + z**2)
    half_width = z * (successes * (trials - successes) / trials + z**2 / 4) ** 0.5 / (trials + z**2)
    return Interval(max(centre - half_width, 0.0), min(centre + half_width, 1.0))


def summary(
    truth: ArrayLike, predicted: ArrayLike, confidence: ArrayLike, *, weights: ArrayLike = 1.0
) -> dict[str, Any]:
    """Every figure above, ready for JSON. Counts are sums of `weights`, to the nearest whole number."""
    right = np.asarray(truth) == np.asarray(predicted)
    weights = np.broadcast_to(weights, right.shape)
    table = confusion(truth, predicted, counts=weights)
    in_band = _weighted_sums(_confidence_bins(confidence, BINS), 1.0, weights)
    bands = zip(calibration(right, confidence, weights=weights), in_band[in_band > 0], strict=True)
    return {
        "rows": table.rows,
        "accuracy": table.accuracy,
        "accuracy_interval": list(wilson_interval(float(table.counts.trace()), table.rows)),
        "macro_f1": table.macro_f1,
        "kappa": table.kappa,
        "auto95": auto95(right, confidence, weights=weights),
        "ece": calibration_error(right, confidence, weights=weights),
        "per_category": [
            asdict(one) | {"support": round(one.support), "predicted": round(one.predicted)}
            for one in table.per_category
        ],
        "confusion": {"categories": list(table.categories), "counts": table.counts.round().astype(int).tolist()},
        "calibration": [asdict(band) | {"rows": max(round(weight), 1)} for band, weight in bands],
    }


def _ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    top, bottom = np.broadcast_arrays(np.asarray(part, dtype=np.float64), np.asarray(whole, dtype=np.float64))
    ratio: Floats = np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
    return ratio


def _confidence_bins(confidence: ArrayLike, bins: int) -> NDArray[np.int64]:
    return np.minimum(np.asarray(confidence, dtype=np.float64) * bins, bins - 1).astype(np.int64)


def _weighted_sums(group: NDArray[np.int64], values: ArrayLike, weights: ArrayLike) -> Floats:
    products = np.broadcast_to(np.asarray(values, dtype=np.float64) * np.asarray(weights), group.shape)
    return np.bincount(group, products).astype(np.float64)
