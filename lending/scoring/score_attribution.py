"""Which months and rows moved a score."""

from dataclasses import dataclass, replace
from datetime import date
from math import comb
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.cashflow.analysis import Analysis
from lending.cashflow.months import MONTH, PARTS, with_regular_bills
from lending.cashflow.trends import Floats
from lending.scoring.assessment import Assessment
from lending.scoring.features import History, compute_features

# Exact Shapley values score every subset of players, so months before the latest twelve count as one player.
MAX_PLAYERS = 13
ROWS_TRIED = 200
_FIXED = {"days", "balance_days"}


class MonthEffect(NamedTuple):
    first: date
    last: date
    points: float


class RowEffect(NamedTuple):
    row: int
    points: float


@dataclass(frozen=True)
class MonthEffects:
    """`typical` is the baseline: the score if every month were typical. The months' points sum to the difference."""

    typical: float
    months: list[MonthEffect]


def month_effects(analysis: Analysis, assessment: Assessment) -> MonthEffects:
    """Exact Shapley values, with months as the players. A month outside the subset is replaced by a typical one."""
    history = assessment.history
    starts = analysis.months["month"]
    players = min(len(starts), MAX_PLAYERS)
    player_of = np.maximum(np.arange(len(starts)) - (len(starts) - players), 0)
    subsets = np.arange(2**players)
    playing = (subsets[:, None] >> np.arange(players)) & 1 == 1
    typical = {name: _typical(history, name) for name in history.months.keys() - _FIXED}

    def score(in_play: NDArray[np.bool_]) -> Floats:
        mixed = {
            name: np.where(in_play[:, player_of], history.months[name], values) for name, values in typical.items()
        }
        return assessment.scorecard.score(compute_features(replace(history, months=history.months | mixed)))

    # In batches, so that memory does not grow with the years of history.
    scores = np.concatenate([score(batch) for batch in np.array_split(playing, 1 + len(starts) // 12)])

    weights = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    effects = []
    for player in range(players):
        without = subsets[~playing[:, player]]
        points = weights[playing[without].sum(1)] @ (scores[without | 1 << player] - scores[without])
        own = starts.filter(player_of == player)
        effects.append(MonthEffect(own[0], own[-1], float(points)))
    return MonthEffects(float(scores[0]), effects)


def _typical(history: History, name: str) -> Floats:
    """The baseline for one monthly total: the median daily rate, times each month's days.

    Costs use the mean rate, since the median would miss quarterly tax and a fifth pay day.
    """
    values, days = history.months[name], history.months["days"]
    if name == "lowest_balance":
        return np.full_like(values, np.nanmedian(values))
    if name in ("surplus", "tax", "operating", "money_out"):
        return np.asarray(values.sum() / days.sum() * days)
    return np.asarray(np.median(values / days) * days)


def row_effects(analysis: Analysis, assessment: Assessment, *, most: int = 10) -> list[RowEffect]:
    """Leave-one-out effects: the points lost without each of the most influential rows. Balances are unchanged."""
    parts = with_regular_bills(analysis.rows).select("id", MONTH, **PARTS)
    largest = [parts.top_k(ROWS_TRIED, by=[pl.col(name).abs(), "id"]) for name in ("surplus", "dishonours", "gambling")]
    tried = pl.concat(largest).unique("id").sort("id")
    in_month = tried["month"].to_numpy()[:, None] == analysis.months["month"].to_numpy()
    history = assessment.history
    months = history.months | {name: history.months[name] - in_month * tried[[name]].to_numpy() for name in PARTS}
    score = assessment.scorecard.score
    points = score(compute_features(history)) - score(compute_features(replace(history, months=months)))
    ranked = np.argsort(-np.abs(points), kind="stable")[:most]
    return [RowEffect(tried["id"][int(row)], float(points[row])) for row in ranked if abs(points[row]) >= 0.005]
