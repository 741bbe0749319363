"""A fitted boosted model: its scores, its explanations, and its file."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl

from ml.boosting.inputs import InputColumns, encode
from ml.symbolic.evaluator import Flags, Floats

if TYPE_CHECKING:
    from lightgbm import Booster


class TreeContributions(NamedTuple):
    """SHAP values in log-odds, with a column for each input. `baseline` plus a row's values is that row's log-odds.

    `residual` is the largest amount by which any row misses that.
    """

    values: pl.DataFrame
    baseline: float
    residual: float


@dataclass(frozen=True)
class BoostedModel:
    """`trees` is LightGBM's own text format. `offset` is added to its log-odds, and undoes any reweighting of classes.

    A row is flagged when its log-odds pass `threshold`.
    """

    trees: str
    columns: InputColumns
    offset: float
    threshold: float

    @cached_property
    def _booster(self) -> "Booster":
        from ml.boosting.library import lightgbm  # Slow to import, and most pages never need it.

        return lightgbm.Booster(model_str=self.trees)

    def log_odds(self, table: pl.DataFrame) -> Floats:
        if table.is_empty():
            return np.zeros(0)
        raw: Floats = np.asarray(self._booster.predict(encode(table, self.columns), raw_score=True))
        return raw + self.offset

    def flags(self, table: pl.DataFrame) -> Flags:
        return self.log_odds(table) > self.threshold

    def importance(self) -> dict[str, float]:
        """Each column's share of the information gain over all splits, largest first."""
        gains = self._booster.feature_importance("gain")
        shares = zip(self.columns, (gains / (gains.sum() or 1)).tolist(), strict=True)
        return dict(sorted(shares, key=lambda pair: -pair[1]))

    def leaves(self) -> int:
        return sum(tree["num_leaves"] for tree in self._booster.dump_model()["tree_info"])

    def explain(self, table: pl.DataFrame) -> TreeContributions:
        """Exact TreeSHAP values for one or more rows."""
        booster = self._booster
        import shap  # After LightGBM, which it would otherwise load without its OpenMP runtime.

        explanation = shap.TreeExplainer(booster)(encode(table, self.columns))
        baseline = float(explanation.base_values[0]) + self.offset
        residual = np.abs(baseline + explanation.values.sum(axis=1) - self.log_odds(table)).max()
        values = pl.DataFrame(explanation.values, schema=list(self.columns), orient="row")
        return TreeContributions(values, baseline, float(residual))

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**json.loads(data))


def probability(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))
