"""Fits a scorecard to loan outcomes.

The model is a logistic regression on piecewise-linear ramps between each feature's quantiles. The weights are
non-negative, so each curve is monotonic. Defaults are rare, so the weights have an L2 penalty (`shrinkage`), chosen by
cross-validation.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from math import log

import numpy as np
from numpy.typing import NDArray

from core.errors import InputError
from lending.cashflow.trends import Floats
from lending.scoring.features import FEATURES
from lending.scoring.scorecard import ANCHOR_ODDS, ANCHOR_SCORE, POINTS_TO_DOUBLE, Curve, Scorecard

Outcomes = NDArray[np.bool_]

MIN_LOANS_PER_OUTCOME = 5
FOLDS = 5
# The knots, counted from the risky end. They are denser there, because most defaults are.
QUANTILES = (0.02, 0.08, 0.2, 0.5, 0.8, 0.98)
SHRINKAGES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
POINTS_PER_LOG_ODDS = POINTS_TO_DOUBLE / log(2)


@dataclass(frozen=True)
class Fit:
    """`held_out` is each loan's out-of-fold score, of shape (n_loans,)."""

    scorecard: Scorecard
    shrinkage: float
    held_out: Floats


def fit_scorecard(features: Mapping[str, Floats], defaulted: Outcomes, *, seed: int = 0) -> Fit:
    bad = int(defaulted.sum())
    if min(bad, len(defaulted) - bad) < MIN_LOANS_PER_OUTCOME:
        raise InputError(
            f"A scorecard needs at least {MIN_LOANS_PER_OUTCOME} loans that defaulted and {MIN_LOANS_PER_OUTCOME} that "
            f"did not. There are {bad} and {len(defaulted) - bad}."
        )
    repeats = 3 if bad < 200 else 1
    held_out = np.zeros((len(SHRINKAGES), repeats, len(defaulted)))
    for repeat in range(repeats):
        for out in _folds(defaulted, seed + repeat):
            known = {name: values[~out] for name, values in features.items()}
            unseen = {name: values[out] for name, values in features.items()}
            for index, scorecard in enumerate(_fit_path(known, defaulted[~out], SHRINKAGES)):
                held_out[index, repeat, out] = scorecard.score(unseen)
    log_odds = (held_out - ANCHOR_SCORE) / POINTS_PER_LOG_ODDS + log(ANCHOR_ODDS)
    best = int(np.logaddexp(0, np.where(defaulted, log_odds, -log_odds)).mean((1, 2)).argmin())
    [scorecard] = _fit_path(features, defaulted, SHRINKAGES[best : best + 1])
    return Fit(scorecard, SHRINKAGES[best], held_out[best, 0])


def auc(defaulted: Outcomes, scores: Floats) -> float:
    """The chance that a loan that was repaid scores above one that defaulted. A tie counts as half."""
    bad, good = np.sort(scores[defaulted]), scores[~defaulted]
    beaten = np.searchsorted(bad, good, side="left") + np.searchsorted(bad, good, side="right")
    return round(float(beaten.mean() / 2 / len(bad)), 4)


def _folds(defaulted: Outcomes, seed: int) -> Iterator[Outcomes]:
    order = np.lexsort((np.random.default_rng(seed).random(len(defaulted)), defaulted))
    fold = np.argsort(order) % FOLDS
    return (fold == number for number in range(FOLDS))


def _knots(safety: Floats) -> Floats:
    known = safety[~np.isnan(safety)]
    return np.unique(np.quantile(known, QUANTILES, method="nearest")) if len(known) else known


def _fit_path(
    features: Mapping[str, Floats], defaulted: Outcomes, shrinkages: tuple[float, ...]
) -> Iterator[Scorecard]:
    """Yield a scorecard for each of `shrinkages`, warm-starting each fit from the one before."""
    safety = {name: FEATURES[name].direction * values for name, values in features.items()}
    knots = {name: found for name, values in safety.items() if len(found := _knots(values)) > 1}
    owners = np.array([name for name, found in knots.items() for _ in found[1:]])
    ramps = np.array(
        [np.clip((safety[name] - low) / (high - low), 0, 1) for name in knots for low, high in pairwise(knots[name])]
    ).reshape(len(owners), len(defaulted))
    typical = np.nanmean(ramps, axis=1)
    centred = np.nan_to_num(ramps.T - typical)

    weights = np.zeros(len(owners) + 1)
    for shrinkage in shrinkages:
        weights = _regress(centred, ~defaulted, shrinkage, start=weights)
        rises = weights[1:] * POINTS_PER_LOG_ODDS
        curves = {
            name: _curve(name, found, rises[owners == name], typical[owners == name])
            for name, found in knots.items()
            if rises[owners == name].any()
        }
        base = ANCHOR_SCORE + (weights[0] - log(ANCHOR_ODDS)) * POINTS_PER_LOG_ODDS
        yield Scorecard(curves, base=round(float(base), 4), fitted=True)


def _regress(ramps: Floats, repaid: Outcomes, shrinkage: float, *, start: Floats) -> Floats:
    """An intercept, then a weight of zero or more for each ramp."""
    from scipy.optimize import minimize  # Slow to import, and pages that only read a scorecard never need it.

    def loss(weights: Floats) -> tuple[float, Floats]:
        slopes = weights[1:]
        log_odds = weights[0] + ramps @ slopes
        error = np.exp(-np.logaddexp(0, -log_odds)) - repaid
        cost = (np.logaddexp(0, log_odds) - repaid * log_odds).sum() + shrinkage * (slopes @ slopes) / 2
        return float(cost), np.concatenate([[error.sum()], error @ ramps + shrinkage * slopes])

    bounds = [(None, None)] + [(0, None)] * ramps.shape[1]
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)


def _curve(name: str, knots: Floats, rises: Floats, typical: Floats) -> Curve:
    """Build a feature's curve, centred on the mean loan so that an unknown value scores zero."""
    direction = FEATURES[name].direction
    points = np.concatenate([[0], rises.cumsum()]) - rises @ typical
    return Curve(tuple((direction * knots + 0.0)[::direction].tolist()), tuple(points.round(4)[::direction].tolist()))
