"""Which unreviewed payers could change a recommendation, and when reviewing can stop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ml.cashflow.analysis import Analysis
from ml.cashflow.doubt import STEPS, Doubt
from ml.scorecard.assessment import Assessment

SAFE_CHANCE = 0.05
# Revenue that leaves the surplus alone still moves the margin, the trend and every figure that a memo quotes.
REVENUE_WEIGHT = 0.1


class Question(NamedTuple):
    """One payer's unreviewed rows. `chance_of_change` is the chance that correcting these alone changes the answer.

    `at_stake` is the cents by which they are expected to move what is left for lenders over the period.
    """

    payer: str
    money_in: bool
    rows: list[int]
    amount: int
    chance_wrong: float
    chance_of_change: float
    at_stake: int


@dataclass(frozen=True)
class Certainty:
    """`chance_of_change` is None for a case that cannot be scored yet."""

    unreviewed: int
    chance_of_change: float | None

    @property
    def safe_to_stop(self) -> bool:
        return self.chance_of_change is not None and self.chance_of_change < SAFE_CHANCE


def judge_certainty(assessment: Assessment, doubt: Doubt) -> Certainty:
    if assessment.score is None:
        return Certainty(doubt.unreviewed, None)
    changed = assessment.recommend(assessment.history.shifted(doubt.draws)) != assessment.on_the_numbers
    return Certainty(doubt.unreviewed, round(float(changed.mean()), 3))


def order_questions(analysis: Analysis, assessment: Assessment, doubt: Doubt) -> list[Question]:
    """Those likeliest to change the recommendation first, and then those with the most money at stake."""
    outcomes = doubt.outcomes.round()
    revenue, _, surplus, debt_cost = np.moveaxis(outcomes, -1, 0)
    room = surplus - assessment.policy.cover_floor * debt_cost * analysis.coverage.length / 365
    at_stake = (np.abs(room) + REVENUE_WEIGHT * np.abs(revenue)).mean(-1)
    wrong = outcomes.any(-1)
    changes = np.zeros(wrong.shape, dtype=bool)
    if assessment.score is not None and wrong.any():
        distinct, where = np.unique(outcomes[wrong], axis=0, return_inverse=True)
        changes[wrong] = (assessment.recommend(assessment.history.shifted(distinct)) != assessment.on_the_numbers)[
            where
        ]
    questions = [
        Question(payer, money_in, rows, amount, wrong[place].sum() / STEPS, changes[place].sum() / STEPS, round(stake))
        for place, ((payer, money_in, rows, amount), stake) in enumerate(
            zip(doubt.payers.iter_rows(), at_stake, strict=True)
        )
        if wrong[place].any()
    ]
    return sorted(questions, key=lambda question: (-question.chance_of_change, -question.at_stake, question.payer))
