"""An additive scorecard: a base score, plus points from a monotonic curve for each feature."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from lending.cashflow.trends import Floats

# A fitted score of 60 means odds of 19 to 1 on repayment, and every 10 points doubles them.
ANCHOR_SCORE = 60
ANCHOR_ODDS = 19
POINTS_TO_DOUBLE = 10


@dataclass(frozen=True)
class Curve:
    """A piecewise-linear curve, flat beyond its ends. `unknown` is the points for a missing value."""

    values: tuple[float, ...]
    points: tuple[float, ...]
    unknown: float = 0.0

    def __call__(self, value: Floats) -> Floats:
        return np.where(np.isnan(value), self.unknown, np.interp(value, self.values, self.points))


@dataclass(frozen=True)
class Scorecard:
    """A higher score is safer. Only one that was `fitted` to outcomes gives a probability of default."""

    curves: Mapping[str, Curve]
    base: float = 0.0
    fitted: bool = False

    def points(self, features: Mapping[str, Floats]) -> dict[str, Floats]:
        return {name: curve(features[name]) for name, curve in self.curves.items()}

    def score(self, features: Mapping[str, Floats]) -> Floats:
        start = np.full_like(next(iter(features.values())), self.base)
        return np.asarray(sum(self.points(features).values(), start))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        curves = {
            name: Curve(tuple(curve["values"]), tuple(curve["points"]), curve["unknown"])
            for name, curve in stored["curves"].items()
        }
        return cls(curves, stored["base"], stored["fitted"])

    def to_bytes(self) -> bytes:
        return json.dumps(self.to_dict(), sort_keys=True).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.from_dict(json.loads(data))


def default_probability(score: Floats) -> Floats:
    """Convert a fitted scorecard's score to a probability of default."""
    return np.asarray(1 / (1 + ANCHOR_ODDS * np.exp2((score - ANCHOR_SCORE) / POINTS_TO_DOUBLE)))


# Set by judgement, not fitted. It has 100 points in all, weighted towards affordability and repayment history.
DEFAULT_SCORECARD = Scorecard(
    {
        "cover": Curve((0.8, 1.25, 2.5), (0, 16, 28)),
        "margin": Curve((0.0, 0.1, 0.25), (0, 5, 8)),
        "trend": Curve((-0.3, 0.0, 0.2), (0, 4, 6)),
        "volatility": Curve((0.1, 0.5), (7, 0)),
        "largest_payer": Curve((0.2, 0.7), (5, 0)),
        "buffer": Curve((0, 10, 45), (0, 6, 10)),
        "overdrawn": Curve((0.0, 0.03, 0.15), (9, 5, 0)),
        "dishonours": Curve((0, 2, 6), (10, 5, 0)),
        "lenders": Curve((0, 1, 2, 3), (9, 7, 2, 0)),
        "gambling": Curve((0.0, 0.01, 0.04), (5, 3, 0)),
        "history": Curve((6, 12), (0, 3)),
    }
)
