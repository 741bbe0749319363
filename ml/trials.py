"""The statistics of a randomised trial in which each reviewer decides items from several arms.

An arm's effect is its coefficient in a linear model that has a fixed effect for each reviewer. So a reviewer is only
compared with themselves, and it does not matter if the quick or careful ones happen to get more of one arm.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

Measure = Literal["agreement", "time", "misled"]

# The intervals are approximate, so this leaves room under the promised 1 in 20.
ALPHA, POWER = 0.04, 0.8
MIN_PER_ARM = 10
# What planning assumes: the rate of agreement, and the spread of one reviewer's log seconds.
USUAL_AGREEMENT, USUAL_TIME_SPREAD = 0.85, 0.6

# Each measure's value for one decision. "misled" is null unless the model's answer was wrong.
OUTCOMES: dict[Measure, pl.Expr] = {
    "agreement": pl.col("answer") == pl.col("settled"),
    "time": pl.col("seconds").log(),
    "misled": pl.when(pl.col("suggested") != pl.col("settled")).then(pl.col("answer") == pl.col("suggested")),
}


class ArmEffect(NamedTuple):
    """An arm less the baseline. A rate's is a difference of shares, and time's is a difference of logs."""

    value: float
    low: float
    high: float


class ArmOutcome(NamedTuple):
    """`mean` is on the scale of `OUTCOMES`. The baseline has no `effect`, and nor has an arm with too few decisions."""

    decisions: int
    mean: float | None
    effect: ArmEffect | None


def arm_outcomes(decisions: pl.DataFrame, arms: Sequence[int], measure: Measure) -> dict[int, ArmOutcome]:
    """Compare each arm with the first. The intervals hold together at least 95% of the time, by Bonferroni's rule.

    `decisions` has `reviewer`, `arm`, `seconds`, and the `answer`, `suggested` and `settled` labels.
    """
    rows = decisions.select("reviewer", "arm", outcome=OUTCOMES[measure].cast(pl.Float64)).drop_nulls()
    level, found = ALPHA / (len(arms) - 1), {}
    for arm in arms:
        own = rows.filter(arm=arm)["outcome"].to_numpy()
        pair = rows.filter(pl.col("arm").is_in([arms[0], arm])).with_columns(treated=pl.col("arm") == arm)
        effect = _effect(pair, level=level, is_rate=measure != "time")
        found[arm] = ArmOutcome(len(own), float(own.mean()) if len(own) else None, effect)
    return found


def _effect(pair: pl.DataFrame, *, level: float, is_rate: bool) -> ArmEffect | None:
    from scipy.stats import t  # Slow to import.

    pair = pair.filter(pl.col("treated").n_unique().over("reviewer") == 2)  # Others say nothing of the difference.
    treated = int(pair["treated"].sum())
    if min(treated, len(pair) - treated) < MIN_PER_ARM:
        return None
    within = pair.select(
        *((pl.col(name) - pl.col(name).mean().over("reviewer")) for name in ("treated", "outcome")),
        pl.len().over("reviewer"),
    )
    arm, outcome, reviewed = within.to_numpy().T
    spread, freedom = arm @ arm, len(pair) - pair["reviewer"].n_unique() - 1
    value = arm @ outcome / spread
    residual, leverage = outcome - value * arm, 1 / reviewed + arm**2 / spread
    # HC3 allows for reviewers and arms that vary more than others. With rare errors it can be too small by chance.
    robust = ((arm * residual / (1 - leverage)) ** 2).sum() / spread**2
    squares = max(residual @ residual, 2 if is_rate else 0)  # No error at all does not show that none is possible.
    margin = t.isf(level / 2, freedom) * sqrt(max(robust, squares / freedom / spread))
    return ArmEffect(float(value), float(value - margin), float(value + margin))


def best_arm(outcomes: dict[int, ArmOutcome], measure: Measure) -> int | None:
    """The best of the arms that clearly beat the baseline, or the baseline if it clearly beats all the others."""
    baseline, *others = outcomes
    better = 1 if measure == "agreement" else -1
    gains = {arm: [better * end for end in effect] for arm in others if (effect := outcomes[arm].effect)}
    if winners := [arm for arm in gains if min(gains[arm]) > 0]:
        return max(winners, key=lambda arm: gains[arm][0])
    return baseline if all(arm in gains and max(gains[arm]) < 0 for arm in others) else None


def detectable_effect(measure: Measure, *, per_arm: int, arms: int) -> float:
    """The smallest change that such a trial finds four times in five, as a share of the items or of the time."""
    normal = NormalDist()
    reach = (normal.inv_cdf(1 - ALPHA / (arms - 1) / 2) + normal.inv_cdf(POWER)) * sqrt(2 / per_arm)
    if measure == "time":
        return 1 - float(np.exp(-reach * USUAL_TIME_SPREAD))
    return reach * sqrt(USUAL_AGREEMENT * (1 - USUAL_AGREEMENT))
