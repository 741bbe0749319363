"""Classification metrics. Array arguments have shape (n_rows,). Metrics of empty input are zero, never NaN."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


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
    counts: NDArray[np.int64]

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def accuracy(self) -> float:
        return float(_ratio(self.counts.trace(), self.rows))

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


def accuracy(truth: ArrayLike, predicted: ArrayLike) -> float:
    right = np.asarray(truth) == np.asarray(predicted)
    return float(_ratio(right.sum(), len(right)))


def confusion(
    truth: ArrayLike, predicted: ArrayLike, *, counts: ArrayLike | None = None, categories: Sequence[str] = ()
) -> Confusion:
    """Count each pair of label and prediction. `counts` gives the rows per pair, where they are already grouped."""
    sides = [np.asarray(side).tolist() for side in (truth, predicted)]
    names = (*categories, *sorted({*sides[0], *sides[1]} - {*categories}))
    position = {name: index for index, name in enumerate(names)}
    label, prediction = (np.fromiter(map(position.__getitem__, side), np.int64) for side in sides)
    weights = None if counts is None else np.asarray(counts, dtype=np.float64)
    cells = np.bincount(label * len(names) + prediction, weights, minlength=len(names) ** 2)
    return Confusion(names, cells.astype(np.int64).reshape(len(names), len(names)))


def calibration(right: ArrayLike, confidence: ArrayLike, *, bins: int = 10) -> list[CalibrationBin]:
    """The reliability curve: mean confidence and accuracy in each non-empty confidence bin."""
    scores = np.asarray(confidence, dtype=np.float64)
    band = np.minimum(scores * bins, bins - 1).astype(np.int64)
    rows, score_sums, hits = (
        np.bincount(band, weights) for weights in (None, scores, np.asarray(right, dtype=np.float64))
    )
    return [
        CalibrationBin(i / bins, (i + 1) / bins, int(rows[i]), float(score_sums[i] / rows[i]), float(hits[i] / rows[i]))
        for i in np.flatnonzero(rows).tolist()
    ]


def calibration_error(right: ArrayLike, confidence: ArrayLike, *, bins: int = 10) -> float:
    """The expected calibration error: the gap between confidence and accuracy, averaged over rows."""
    bands = calibration(right, confidence, bins=bins)
    gaps = sum(band.rows * abs(band.confidence - band.accuracy) for band in bands)
    return float(_ratio(gaps, sum(band.rows for band in bands)))


def coverage(right: ArrayLike, confidence: ArrayLike) -> CoverageCurve:
    """Precision against coverage. Rows of equal confidence are accepted together, as a threshold would."""
    levels, level = np.unique(-np.asarray(confidence, dtype=np.float64), return_inverse=True)
    accepted = np.bincount(level).cumsum()
    hits = np.bincount(level, np.asarray(right, dtype=np.float64)).cumsum()
    return CoverageCurve(-levels, _ratio(accepted, len(level)), _ratio(hits, accepted))


def auto95(right: ArrayLike, confidence: ArrayLike, *, precision: float = 0.95) -> float:
    """The highest coverage at which precision is at least `precision`, accepting the most confident rows first."""
    curve = coverage(right, confidence)
    return float(curve.coverage[curve.precision >= precision].max(initial=0))


def wilson_interval(successes: int, trials: int, *, level: float = 0.95) -> Interval:
    """The Wilson score interval for a proportion, which remains accurate with few trials."""
    if not trials:
        return Interval(0.0, 1.0)
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = (successes + z**2 / 2) / (trials + z**2)
    half_width = z * (successes * (trials - successes) / trials + z**2 / 4) ** 0.5 / (trials + z**2)
    return Interval(max(centre - half_width, 0.0), min(centre + half_width, 1.0))


def summary(truth: ArrayLike, predicted: ArrayLike, confidence: ArrayLike) -> dict[str, Any]:
    """Every figure above, ready for JSON."""
    table = confusion(truth, predicted)
    right = np.asarray(truth) == np.asarray(predicted)
    return {
        "rows": table.rows,
        "accuracy": table.accuracy,
        "accuracy_interval": list(wilson_interval(int(right.sum()), table.rows)),
        "macro_f1": table.macro_f1,
        "kappa": table.kappa,
        "auto95": auto95(right, confidence),
        "ece": calibration_error(right, confidence),
        "per_category": [asdict(figures) for figures in table.per_category],
        "confusion": {"categories": list(table.categories), "counts": table.counts.tolist()},
        "calibration": [asdict(band) for band in calibration(right, confidence)],
    }


def _ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    top, bottom = np.broadcast_arrays(np.asarray(part, dtype=np.float64), np.asarray(whole, dtype=np.float64))
    ratio: Floats = np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
    return ratio
