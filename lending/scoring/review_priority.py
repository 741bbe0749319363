"""Which unreviewed payers could change a recommendation, and when reviewing can stop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from lending.cashflow.analysis import Analysis
from lending.cashflow.uncertainty import Uncertainty
from lending.scoring.assessment import Assessment

SAFE_CHANCE = 0.05
# An error that leaves the surplus alone still moves the margin, the trend and every figure that a memo quotes.
OTHER_WEIGHT = 0.1


class PayerQuestion(NamedTuple):
    """One payer's unreviewed rows, as an item in a case's review queue.

    `chance_of_change` is the probability that correcting only these rows changes the recommendation. `at_stake` is
    their expected effect, in cents, on the surplus available for repayments over the period.
    """

    payer: str
    money_in: bool
    rows: int
    example: int
    is_mixed: bool
    amount: int
    chance_wrong: float
    chance_of_change: float
    at_stake: int


@dataclass(frozen=True)
class Certainty:
    """How likely it is that reviewing the remaining categories would change the recommendation.

    `chance_of_change` is None if the case cannot be scored yet. `hangs_on_revenue` means that the case is on hold for
    unverified revenue, which no review of categories can resolve.
    """

    unreviewed: int
    chance_of_change: float | None
    hangs_on_revenue: bool = False

    @property
    def safe_to_stop(self) -> bool:
        return self.chance_of_change is not None and self.chance_of_change < SAFE_CHANCE and not self.hangs_on_revenue


def estimate_certainty(assessment: Assessment, uncertainty: Uncertainty) -> Certainty:
    if assessment.score is None:
        return Certainty(uncertainty.unreviewed, None)
    changed = assessment.recommend(assessment.history.shifted(uncertainty.draws)) != assessment.on_the_numbers
    return Certainty(uncertainty.unreviewed, round(float(changed.mean()), 3), assessment.has_revenue_hold)


def rank_questions(analysis: Analysis, assessment: Assessment, uncertainty: Uncertainty) -> list[PayerQuestion]:
    """Rank payers by their chance of changing the recommendation, and then by the money at stake."""
    outcomes = uncertainty.outcomes.round()
    revenue, profit, surplus, debt_cost = np.moveaxis(outcomes, -1, 0)
    room = surplus - assessment.policy.cover_floor * debt_cost * analysis.coverage.length / 365
    at_stake = (np.abs(room) + OTHER_WEIGHT * np.maximum(np.abs(revenue), np.abs(profit))).mean(-1)
    wrong = outcomes.any(-1)
    changes = np.zeros(wrong.shape, dtype=bool)
    if assessment.score is not None and wrong.any():
        distinct, where = np.unique(outcomes[wrong], axis=0, return_inverse=True)
        changes[wrong] = (assessment.recommend(assessment.history.shifted(distinct)) != assessment.on_the_numbers)[
            where
        ]
    questions = uncertainty.payers.with_columns(
        chance_wrong=wrong.mean(1), chance_of_change=changes.mean(1), at_stake=at_stake.round().astype(np.int64)
    ).filter(pl.col("chance_wrong") > 0)
    ranked = questions.sort("chance_of_change", "at_stake", "payer", descending=[True, True, False])
    return [PayerQuestion(**question) for question in ranked.iter_rows(named=True)]
