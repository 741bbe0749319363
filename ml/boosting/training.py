"""Fits a boosted model. Cross-validation chooses the size of its trees, their number, and the threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.errors import InputError
from ml.boosting.inputs import InputColumns, encode, input_columns
from ml.boosting.library import lightgbm
from ml.boosting.model import BoostedModel
from ml.symbolic.evaluator import Flags, Floats

Folds = NDArray[np.int64]

FOLDS = 5
LEAVES = (4, 31)
MAX_TREES, PATIENCE = 600, 25
MAX_NEGATIVES = 100_000
PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "lambda_l2": 1,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.8,
    "max_cat_to_onehot": 32,
    "deterministic": True,
    "force_row_wise": True,
    "verbose": -1,
}


def stratified_folds(labels: Flags, *, seed: int = 0) -> Folds:
    """Each row's fold, with each class spread evenly over them."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    return np.argsort(order) % FOLDS


@dataclass(frozen=True)
class TrainingRows:
    """Encoded rows, of which the negatives may be a sample. `rows` are their positions in the original table."""

    columns: InputColumns
    matrix: Floats
    labels: Flags
    folds: Folds
    rows: NDArray[np.intp]
    negative_weight: float = 1

    @classmethod
    def of(cls, table: pl.DataFrame, labels: Flags, folds: Folds) -> Self:
        if not table.width:
            raise InputError("There is no column to learn from.")
        columns = input_columns(table)
        return cls(columns, encode(table, columns), labels, folds, np.arange(len(labels)))

    def thinned(self, max_negatives: int, *, seed: int) -> Self:
        negatives = np.random.default_rng(seed).permutation(np.flatnonzero(~self.labels))
        kept = np.delete(np.arange(len(self.labels)), negatives[max_negatives:])
        weight = self.negative_weight * max(len(negatives) / max_negatives, 1)
        return type(self)(self.columns, self.matrix[kept], self.labels[kept], self.folds[kept], self.rows[kept], weight)

    def dataset(self, *, labels: Flags | None = None, weights: Floats | None = None) -> "lightgbm.Dataset":
        text = [position for position, values in enumerate(self.columns.values()) if values is not None]
        return lightgbm.Dataset(
            self.matrix, self.labels if labels is None else labels, weight=weights, categorical_feature=text
        )

    def splits(self) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        return [(np.flatnonzero(self.folds != one), np.flatnonzero(self.folds == one)) for one in np.unique(self.folds)]


class CrossValidation(NamedTuple):
    """`parameters` include the number of trees that did best, and `log_odds` are out of fold."""

    parameters: dict[str, Any]
    loss: float
    log_odds: Floats


class BoostedFit(NamedTuple):
    """`f1` is the best that any threshold gets out of fold."""

    model: BoostedModel
    rows: TrainingRows
    parameters: dict[str, Any]
    f1: float


def fit_boosted(
    table: pl.DataFrame,
    labels: Flags,
    *,
    folds: Folds | None = None,
    monotone: Mapping[str, int] | None = None,
    threshold: float | None = None,
    seed: int = 0,
) -> BoostedFit:
    """Fit to `labels`, of shape (n_rows,). Rows that resemble each other should be given the same one of `folds`.

    The log-odds never fall as a column with 1 in `monotone` rises, and never rise with one that has -1. Without a
    `threshold` in log-odds, the one with the best out-of-fold F1 is used.
    """
    folds = stratified_folds(labels, seed=seed) if folds is None else folds
    rows = TrainingRows.of(table, labels, folds).thinned(MAX_NEGATIVES, seed=seed)
    shared = PARAMETERS | {"seed": seed}
    if monotone:
        shared["monotone_constraints"] = [monotone.get(name, 0) for name in rows.columns]
    tried = (cross_validate(rows, shared | {"num_leaves": leaves}, stop_early=True) for leaves in LEAVES)
    best, offset = min(tried, key=lambda one: one.loss), -log(rows.negative_weight)
    cut, f1 = _best_threshold(best.log_odds, rows)
    trees = lightgbm.train(best.parameters, rows.dataset()).model_to_string()
    model = BoostedModel(trees, rows.columns, offset, cut + offset if threshold is None else threshold)
    return BoostedFit(model, rows, best.parameters, f1)


def cross_validate(
    rows: TrainingRows,
    parameters: dict[str, Any],
    *,
    labels: Flags | None = None,
    weights: Floats | None = None,
    stop_early: bool = False,
) -> CrossValidation:
    splits = rows.splits()
    result: dict[str, Any] = lightgbm.cv(
        {"num_iterations": MAX_TREES} | parameters,
        rows.dataset(labels=labels, weights=weights),
        folds=splits,
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)] if stop_early else [],
        return_cvbooster=True,
    )
    losses, log_odds = result["valid binary_logloss-mean"], np.empty(len(rows.labels))
    for booster, (_, out) in zip(result["cvbooster"].boosters, splits, strict=True):
        log_odds[out] = booster.predict(rows.matrix[out], raw_score=True, num_iteration=len(losses))
    return CrossValidation(parameters | {"num_iterations": len(losses)}, losses[-1], log_odds)


def _best_threshold(log_odds: Floats, rows: TrainingRows) -> tuple[float, float]:
    """The cut with the best F1, half way between the scores on either side of it, and that F1."""
    scores, rank = np.unique(-log_odds, return_inverse=True)
    caught, false_alarms = (np.bincount(rank, weights=kind).cumsum() for kind in (rows.labels, ~rows.labels))
    f1 = 2 * caught / (caught + rows.negative_weight * false_alarms + rows.labels.sum())
    best = int(f1.argmax())
    return -float(np.append(scores, scores[-1] + 1)[best : best + 2].mean()), float(f1[best])
