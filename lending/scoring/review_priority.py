"""Which unreviewed payers could change a recommendation, and when reviewing can stop."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.cashflow.analysis import Analysis
from lending.cashflow.trends import Floats
from lending.cashflow.uncertainty import MONEY_EFFECTS, Range, Uncertainty
from lending.scoring.assessment import Assessment
from lending.scoring.pricing import repriced
from lending.scoring.rule_doubt import facts_in_doubt

# The chance of another recommendation below which reviewing may stop, by version of the arithmetic.
SAFE_CHANCE = {1: 0.05, 2: 0.02}
# A figure is settled once its range is this narrow, as a share of revenue, and cover's as a share of itself or of 1.
NARROW, NARROW_COVER = 0.05, 0.3
# Money that may change the recommendation counts this many times more in the order of the questions.
DECISIVE = 10


class PayerQuestion(NamedTuple):
    """One payer's unreviewed rows, as an item in a case's review queue.

    `chance_of_change` is the probability that correcting only these rows changes the recommendation. `at_stake` is
    the expected change, in cents, of whichever of revenue, profit, surplus and the yearly cost of debts moves most.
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
    unverified revenue, which no review of categories can resolve. `wide` has the figures whose ranges are still wide.
    `facts_in_doubt` are those on which a rule of the policy could still turn.
    """

    unreviewed: int
    chance_of_change: float | None
    hangs_on_revenue: bool = False
    wide: tuple[str, ...] = ()
    safe_to_stop: bool = False
    facts_in_doubt: tuple[str, ...] = ()

    @property
    def is_only_wide(self) -> bool:
        """Whether more review would narrow the figures, but hardly change the recommendation."""
        return bool(self.wide) and not self.facts_in_doubt and (self.chance_of_change or 0) < SAFE_CHANCE[2]


def estimate_certainty(
    analysis: Analysis, assessment: Assessment, uncertainty: Uncertainty, ranges: Mapping[str, Range]
) -> Certainty:
    if assessment.score is None:
        return Certainty(uncertainty.unreviewed, None)
    chance, version = round(float(_changes(assessment, uncertainty.draws).mean()), 3), analysis.books.version
    wide = tuple(key for key, ends in ranges.items() if version >= 2 and _is_wide(analysis, key, ends))
    doubtful = facts_in_doubt(analysis, assessment)
    is_safe = chance < SAFE_CHANCE[min(version, 2)] and not assessment.has_revenue_hold and not (wide or doubtful)
    return Certainty(uncertainty.unreviewed, chance, assessment.has_revenue_hold, wide, is_safe, doubtful)


def _changes(assessment: Assessment, shifts: Floats) -> NDArray[np.bool_]:
    """Whether each shift of the figures would change the recommendation, or raise or lift a hold for a new advance."""
    money, (lenders, new_advances) = shifts[:, : len(MONEY_EFFECTS)], shifts[:, len(MONEY_EFFECTS) :].round().T
    history = replace(assessment.history.shifted(money), lenders=assessment.history.lenders + lenders)
    return np.asarray(
        (assessment.recommend(repriced(assessment, history)) != assessment.on_the_numbers) | (new_advances != 0)
    )


def _is_wide(analysis: Analysis, key: str, ends: Range) -> bool:
    if key == "debt_service_cover":
        return ends.high - ends.low > NARROW_COVER * max(abs(analysis.value(key) or 0), 1)
    return ends.high - ends.low > NARROW * (analysis.value("true_revenue") or 0)


def rank_questions(assessment: Assessment, uncertainty: Uncertainty) -> list[PayerQuestion]:
    """Rank payers by the money at stake, and higher where they could change the recommendation by themselves."""
    outcomes = uncertainty.outcomes.round()
    at_stake = np.abs(outcomes[..., : len(MONEY_EFFECTS)]).max(-1).mean(-1)
    wrong = outcomes.any(-1)
    changes = np.zeros(wrong.shape, dtype=bool)
    if assessment.score is not None and wrong.any():
        distinct, where = np.unique(outcomes[wrong], axis=0, return_inverse=True)
        changes[wrong] = _changes(assessment, distinct)[where]
    questions = uncertainty.payers.with_columns(
        chance_wrong=wrong.mean(1), chance_of_change=changes.mean(1), at_stake=at_stake.round().astype(np.int64)
    ).filter(pl.col("chance_wrong") > 0)
    priority = pl.col("at_stake") + DECISIVE * pl.col("chance_of_change") * pl.col("amount").abs()
    ranked = questions.sort(priority, "payer", descending=[True, False])
    return [PayerQuestion(**question) for question in ranked.iter_rows(named=True)]
