"""Refits a boosted model so that its error rates are alike across groups (equalised odds).

Fairlearn's exponentiated gradient reweights the rows many times, and ends with a random mixture of the models that it
tried. One applicant must always get one answer, so the best single model among them is kept instead. The group only
sets the weights in training. The model never reads it.
"""

from dataclasses import replace
from math import log
from typing import Any, Self

import numpy as np
import polars as pl
from fairlearn.reductions import EqualizedOdds, ErrorRate, ExponentiatedGradient
from sklearn.base import BaseEstimator

from core.errors import InputError
from ml.boosting.library import lightgbm
from ml.boosting.model import BoostedModel, probability
from ml.boosting.training import BoostedFit, TrainingRows, cross_validate
from ml.symbolic.evaluator import Flags, Floats

MIN_PER_CLASS = 10
MAX_NEGATIVES = 10_000
ROUNDS = 12


class OutOfFoldLearner(BaseEstimator):  # type: ignore[misc]
    """Answers Fairlearn with out-of-fold predictions. On rows that they have learned, trees make no errors to level."""

    def __init__(self, rows: TrainingRows, parameters: dict[str, Any]) -> None:
        self.rows, self.parameters = rows, parameters

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.rows, self.parameters)

    def fit(self, _: Any, labels: Any, sample_weight: Any) -> Self:
        self.labels, self.weights = np.asarray(labels, dtype=bool), np.asarray(sample_weight)
        self.flags = cross_validate(self.rows, self.parameters, labels=self.labels, weights=self.weights).log_odds > 0
        return self

    def predict(self, _: Any) -> Any:
        return self.flags.astype(int)

    def trees(self) -> str:
        dataset = self.rows.dataset(labels=self.labels, weights=self.weights)
        return lightgbm.train(self.parameters, dataset).model_to_string()


def measurable_groups(groups: pl.Series, labels: Flags) -> pl.Series:
    """`groups`, with null in place of any that has too few rows of either class for an error rate."""
    group, label = pl.col("group"), pl.col("label")
    is_large = pl.min_horizontal(label.sum().over(group), (~label).sum().over(group)) >= MIN_PER_CLASS
    large = pl.DataFrame({"group": groups, "label": labels}).select(pl.when(is_large).then(group)).to_series()
    if large.drop_nulls().n_unique() < 2:
        raise InputError(
            f"A fair fit needs two groups that each have {MIN_PER_CLASS} examples of both outcomes, and there are not "
            "two. Choose another attribute, or fit without one."
        )
    return large


def odds_gap(flags: Flags, labels: Flags, groups: pl.Series) -> float:
    """The widest gap between two groups, in the rate of true positives or in that of false positives."""
    rows = pl.DataFrame({"flag": flags, "label": labels, "group": groups}).drop_nulls("group")
    rates = rows.group_by("label", "group").agg(pl.mean("flag"))
    return float(rates.group_by("label").agg(pl.max("flag") - pl.min("flag"))["flag"].to_numpy().max(initial=0))


def refit_fairly(plain: BoostedFit, groups: pl.Series, *, limit: float, seed: int = 0) -> BoostedModel:
    """The model with the lowest sum of its errors' cost and a price on any `odds_gap` past `limit`.

    `groups` has a value for each row of the table that `plain` was fitted to, with null for rows that are exempt.
    """
    rows, threshold = plain.rows.thinned(MAX_NEGATIVES, seed=seed), plain.model.threshold
    groups = groups.gather(rows.rows)
    # With errors at these prices, flagging breaks even where the plain model's threshold is.
    false_alarm_cost = float(probability(np.array(threshold + log(rows.negative_weight))))
    price = _price_of_unfairness(rows.labels, false_alarm_cost)
    reduction = ExponentiatedGradient(
        OutOfFoldLearner(rows, plain.parameters),
        EqualizedOdds(difference_bound=limit / 2),  # Fairlearn bounds each group's distance from the whole.
        objective=ErrorRate(costs={"fp": false_alarm_cost, "fn": 1 - false_alarm_cost}),
        eps=1 / price,
        max_iter=ROUNDS,
    )
    reduction.fit(
        rows.rows[:, None],
        rows.labels.astype(int),
        sensitive_features=groups.fill_null("").to_numpy(),
        control_features=groups.is_null().cast(pl.String).to_numpy(),
    )

    def loss(learner: OutOfFoldLearner) -> float:
        costs: Floats = np.where(rows.labels, 1 - false_alarm_cost, false_alarm_cost) * (learner.flags != rows.labels)
        return float(costs.mean()) + price * max(odds_gap(learner.flags, rows.labels, groups) - limit, 0)

    # Where the weights leave only one class, Fairlearn tries a constant instead of the learner.
    best = min((one for one in reduction.predictors_ if isinstance(one, OutOfFoldLearner)), key=loss)
    return replace(plain.model, trees=best.trees(), offset=threshold)


def _price_of_unfairness(labels: Flags, false_alarm_cost: float) -> float:
    """The cost of the better constant answer, which has no gap. It also bounds the Lagrange multipliers.

    Fairlearn's default bound is far larger. It suits a mixture, but among single models it favours those that have
    closed a gap by chance, or by guessing.
    """
    return float(min(labels.mean() * (1 - false_alarm_cost), (1 - labels.mean()) * false_alarm_cost))
