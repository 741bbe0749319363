"""Applies a policy to many cases at once, from the facts and features that each has stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.cashflow.missing_data import DAYS_A_MONTH, DAYS_OF_GRACE
from lending.cashflow.trends import Floats, ratio
from lending.scoring.facts import Facts, cover_from, table_of, under_standards
from lending.scoring.features import FEATURES
from lending.scoring.policy import Policy, Recommendation
from lending.scoring.rules import MET, UNKNOWN, RuleAction
from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard

Flags = NDArray[np.bool_]


class CaseRecord(NamedTuple):
    """`features` is empty for a case that could not be scored. `facts` also says whether the case was `held`."""

    facts: Facts
    features: Mapping[str, float]
    gets_default_points: bool = False


@dataclass(frozen=True)
class PolicyBacktest:
    """Arrays have shape (n_cases,).

    `obstacles` marks the cases that each test of the policy stops. `passes_but_for_score` marks those that a low enough
    pass mark would approve.
    """

    recommendations: NDArray[np.str_]
    scores: Floats
    amounts: Floats
    obstacles: dict[str, Flags]
    passes_but_for_score: Flags

    @property
    def approved(self) -> Flags:
        return np.asarray(self.recommendations == Recommendation.APPROVE)

    def obstacles_of(self, case: int) -> list[str]:
        return [words for words, stops in self.obstacles.items() if stops[case]]


def backtest(records: Sequence[CaseRecord], policy: Policy, scorecard: Scorecard) -> PolicyBacktest:
    """Each case is tried under the limits and rules of its product."""
    places: dict[tuple[str, bool], list[int]] = {("", False): []}
    for place, record in enumerate(records):
        places.setdefault((str(record.facts.get("product", "")), record.gets_default_points), []).append(place)
    parts = [
        _backtest(
            [records[place] for place in theirs],
            policy.for_product(name),
            DEFAULT_SCORECARD if is_default else scorecard,
        )
        for (name, is_default), theirs in places.items()
    ]
    obstacles: dict[str, Flags] = defaultdict(lambda: np.zeros(len(records), dtype=bool))
    for theirs, part in zip(places.values(), parts, strict=True):
        for words, stops in part.obstacles.items():
            obstacles[words][theirs] = stops
    order = np.argsort([place for theirs in places.values() for place in theirs])
    arrays = ("recommendations", "scores", "amounts", "passes_but_for_score")
    joined = {name: np.concatenate([getattr(part, name) for part in parts])[order] for name in arrays}
    return PolicyBacktest(obstacles=dict(obstacles), **joined)


def _backtest(records: Sequence[CaseRecord], policy: Policy, scorecard: Scorecard) -> PolicyBacktest:
    table = under_standards(table_of([record.facts for record in records]), policy)

    def column(name: str) -> Floats:
        return table[name].to_numpy()

    features = {name: np.array([one.features.get(name) for one in records], dtype=float) for name in FEATURES}
    cover, lenders = cover_from(table, pl.col("yearly_surplus")), column("stacked_lenders")
    unscored = np.array([not record.features for record in records], dtype=bool)
    unscored |= column("months_of_statements") + DAYS_OF_GRACE / DAYS_A_MONTH < policy.least_months
    unscored |= column("days_old") > policy.most_days_old
    scores = np.where(unscored, np.nan, scorecard.score(features | {"cover": cover, "lenders": lenders}).round(1))
    held = np.array([bool(record.facts.get("held")) for record in records], dtype=bool)
    table = policy.with_verdict_facts(table, scores)

    def recommend(applied: Policy) -> NDArray[np.str_]:
        verdicts = applied.recommend(score=scores, cover=cover, lenders=lenders)
        verdicts = applied.apply_rules(np.where(unscored, Recommendation.REFER.value, verdicts), table)
        return np.where(held, Recommendation.REFER.value, verdicts)

    obstacles = {
        "a hold stands": held,
        "the statements are too short, too old or incomplete": unscored,
        "cover is under the floor": ~unscored & (cover < policy.cover_floor),
        "too many lenders": ~unscored & (lenders > policy.most_lenders),
        "the score is short of the pass mark": scores < policy.approve_from,
        "the score is low enough to decline": scores < policy.decline_below,
    }
    for rule in policy.rules:
        if rule.then != RuleAction.FLAG:
            truths = rule.test(table)
            obstacles |= {f"“{rule}” applies": truths == MET, f"“{rule}” cannot be tested": truths == UNKNOWN}
    lenient = recommend(replace(policy, approve_from=-inf, decline_below=-inf)) == Recommendation.APPROVE
    return PolicyBacktest(recommend(policy), scores, table["amount"].fill_null(0).to_numpy(), obstacles, lenient)


def at_cutoffs(test: PolicyBacktest, defaulted: Floats) -> pl.DataFrame:
    """At each whole pass mark, the share of cases `approved`, and the share of those that `defaulted`.

    `defaulted` is 1 or 0 for each case, or NaN where the outcome is not known.
    """
    scores = test.scores[test.passes_but_for_score]
    outcomes = defaulted[test.passes_but_for_score]
    cutoffs = np.unique(np.floor(scores))
    approved = scores >= cutoffs[:, None]
    return pl.DataFrame(
        {
            "cutoff": cutoffs,
            "approved": approved.sum(1) / max(len(defaulted), 1),
            "defaulted": ratio((approved & (outcomes == 1)).sum(1) * 1.0, (approved & (outcomes >= 0)).sum(1) * 1.0),
        }
    ).fill_nan(None)
