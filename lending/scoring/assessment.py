"""Scores a case, and says what the policy recommends and why."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import floor, isnan
from typing import NamedTuple
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.cashflow.analysis import Analysis
from lending.cashflow.months import MONTH
from lending.cashflow.revenue_checks import TO_VERIFY
from lending.cashflow.trends import Floats
from lending.scoring.facts import Facts, find_facts, in_scenarios, table_of
from lending.scoring.features import FEATURES, History, compute_features
from lending.scoring.policy import Policy, Recommendation
from lending.scoring.rules import MET, PolicyRuleResult, RuleAction, apply_rule
from lending.scoring.scorecard import Scorecard, default_probability

MAX_WEAKNESSES = 4
# A feature that costs fewer points than this is not worth giving as a reason.
MIN_POINTS_LOST = 1.0
REVENUE_HOLD = "revenue:"


class Hold(NamedTuple):
    """A problem that refers a case regardless of its score, until an analyst clears it. Applicants never see it.

    `key` is its kind, a colon and an id. A hold that stands for several things, such as alerts, names each in `causes`.
    """

    key: str
    reason: str
    causes: tuple[str, ...] = ()


class ScoreLine(NamedTuple):
    """One feature's value and points, with the most points that it can earn."""

    feature: str
    value: float | None
    points: float
    best: float

    @property
    def title(self) -> str:
        return FEATURES[self.feature].title


class PolicyCheck(NamedTuple):
    """One test of the policy, in words. `outcome` is "pass", "flag", "refer" or "decline"."""

    outcome: str
    words: str


class VerifiedRevenueResult(NamedTuple):
    """The cover, score and recommendation when revenue that needs verifying is left out."""

    cover: float | None
    score: float
    recommendation: Recommendation


@dataclass(frozen=True)
class Assessment:
    """A case's score, holds and recommendation.

    `score` is None when required data is missing. `on_the_numbers` is the recommendation if every hold were cleared,
    and `before_rules` is what that would be without the lender's own rules.
    """

    history: History
    scorecard: Scorecard
    policy: Policy
    facts: Facts
    lines: list[ScoreLine]
    score: float | None
    holds: list[Hold]
    before_rules: Recommendation
    on_the_numbers: Recommendation
    checks: list[PolicyCheck]
    rules: list[PolicyRuleResult]
    weaknesses: list[str]
    verified: VerifiedRevenueResult | None = None

    @property
    def has_revenue_hold(self) -> bool:
        return any(hold.key.startswith(REVENUE_HOLD) for hold in self.holds)

    @property
    def main_checks(self) -> list[PolicyCheck]:
        """The policy's limits, and those of its rules that the case does not pass."""
        return self.checks + [PolicyCheck(one.outcome, one.words) for one in self.rules if one.outcome != "pass"]

    @property
    def passed_rules(self) -> list[PolicyCheck]:
        return [PolicyCheck(one.outcome, one.words) for one in self.rules if one.outcome == "pass"]

    @property
    def findings(self) -> list[str]:
        return [check.words for check in self.main_checks]

    @property
    def flags(self) -> list[str]:
        return [check.words for check in self.main_checks if check.outcome == RuleAction.FLAG]

    @property
    def reasons(self) -> list[str]:
        return [hold.reason for hold in self.holds] + self.findings

    @property
    def recommendation(self) -> Recommendation:
        return Recommendation.REFER if self.holds else self.on_the_numbers

    @property
    def grade(self) -> str:
        return "" if self.score is None else self.policy.grade(self.score)

    @property
    def default_probability(self) -> float | None:
        if self.score is None or not self.scorecard.fitted:
            return None
        return round(float(default_probability(np.array(self.score))), 4)

    def recommend(self, history: History, **changed: Floats) -> NDArray[np.str_]:
        """The recommendation, ignoring holds, for each what-if scenario in `history`.

        `changed` gives facts that differ between the scenarios but are no part of a history, such as the term.
        """
        features = compute_features(history)
        score = self.scorecard.score(features)
        verdicts = self.policy.recommend(score=score, cover=features["cover"], lenders=features["lenders"])
        if not self.policy.rules or not verdicts.size:
            return verdicts
        table = in_scenarios(self.facts, self.history, history, verdicts.size)
        table = table.with_columns(pl.Series(name, values, dtype=pl.Float64) for name, values in changed.items())
        return self.policy.apply_rules(verdicts, self.policy.with_verdict_facts(table, score)).reshape(verdicts.shape)


def assess(
    analysis: Analysis,
    *,
    scorecard: Scorecard,
    policy: Policy,
    holds: Sequence[Hold] = (),
    cleared: Collection[str] = (),
    details: Facts | None = None,
) -> Assessment:
    """Score the case and apply the policy.

    `holds` are those found outside the transactions, such as fraud alerts, and `details` the facts found there. Holds
    whose keys are in `cleared` are ignored.
    """
    history, facts = History.of(analysis), find_facts(analysis, details or {})
    lines: list[ScoreLine] = []
    if analysis.shortfalls:
        score, verdict = None, Recommendation.REFER
        weaknesses = [shortfall.reason for shortfall in analysis.shortfalls]
        checks = [PolicyCheck(verdict.value, lack) for lack in weaknesses]
    else:
        features = compute_features(history)
        lines, points = score_lines(features, scorecard), scorecard.score(features)
        score = float(points.round(1))
        verdict = Recommendation(
            policy.recommend(score=points, cover=features["cover"], lenders=features["lenders"]).item()
        )
        failed = _failed_limits(analysis, history, policy)
        checks = _checks(analysis, policy, score, failed)
        weaknesses = _weaknesses(lines if score < policy.approve_from else [], first=list(failed))

    results, final = [], verdict
    if policy.rules:
        table = policy.with_verdict_facts(table_of([facts]), np.array(score, dtype=float))
        results = [apply_rule(rule, table) for rule in policy.rules]
        final = Recommendation(policy.apply_rules(np.array([verdict.value]), table).item())
    if final == Recommendation.APPROVE:
        checks += _passes_on_one_cover(analysis, policy)
    stated = [one.rule.reason for one in results if one.truth == MET and one.rule.then != RuleAction.FLAG]
    assessment = Assessment(
        history=history,
        scorecard=scorecard,
        policy=policy,
        facts=facts,
        lines=lines,
        score=score,
        holds=[],
        before_rules=verdict,
        on_the_numbers=final,
        checks=checks,
        rules=results,
        weaknesses=[*dict.fromkeys(filter(None, stated)), *weaknesses],
    )
    verified = _assess_verified_revenue(analysis, assessment)
    found = [*holds, *_missing_accounts(analysis, policy), *_new_advances(analysis)]
    found += _unverified_revenue(analysis, final, verified)
    return replace(assessment, holds=[hold for hold in found if hold.key not in cleared], verified=verified)


def score_lines(features: dict[str, Floats], scorecard: Scorecard) -> list[ScoreLine]:
    return [
        ScoreLine(
            feature=name,
            value=None if isnan(features[name]) else round(float(features[name]), 4),
            points=round(float(points), 2),
            best=max(scorecard.curves[name].points),
        )
        for name, points in scorecard.points(features).items()
    ]


def _assess_verified_revenue(analysis: Analysis, assessment: Assessment) -> VerifiedRevenueResult | None:
    if assessment.score is None or not analysis.value("revenue_to_verify"):
        return None
    doubted = analysis.rows.filter(TO_VERIFY).group_by(MONTH).agg(pl.col("amount", "surplus").sum())
    by_month = analysis.months.select("month").join(doubted, on="month", how="left", maintain_order="left")
    history = assessment.history.without(*by_month.drop("month").fill_null(0).to_numpy().T)
    features = compute_features(history)
    cover = None if isnan(features["cover"]) else floor(features["cover"] * 100) / 100
    score = float(assessment.scorecard.score(features).round(1))
    return VerifiedRevenueResult(cover, score, Recommendation(assessment.recommend(history).item()))


def _unverified_revenue(
    analysis: Analysis, verdict: Recommendation, verified: VerifiedRevenueResult | None
) -> list[Hold]:
    best_first = list(Recommendation)
    if verified is None or best_first.index(verified.recommendation) <= best_first.index(verdict):
        return []
    total = int(analysis.value("revenue_to_verify") or 0)
    amount = f"{analysis.currency} {round(total / 100):,}".strip()
    reason = f"Revenue of {amount} needs verifying: without it, the numbers say to {verified.recommendation}."
    # The key identifies these exact rows, so the hold returns if a correction adds another to revenue.
    rows = crc32(str(sorted(analysis.rows.filter(TO_VERIFY)["id"])).encode())
    return [Hold(f"{REVENUE_HOLD}{rows}", reason)]


def _missing_accounts(analysis: Analysis, policy: Policy) -> list[Hold]:
    revenue = analysis.value("true_revenue")
    return [
        Hold(
            f"account:{account.number}",
            f"No statement covers {account.name}. Those transfers are {share:.0%} of revenue.",
        )
        for account in analysis.transfers.missing_accounts
        if revenue and (share := (account.money_in + account.money_out) / revenue) >= policy.material_share
    ]


def _new_advances(analysis: Analysis) -> list[Hold]:
    return [
        Hold(
            f"advance:{position.rows[-1]}",
            f"{position.lender.title()} has just lent money, and cover lacks its repayments.",
        )
        for position in analysis.unpriced_positions
    ]


def _failed_limits(analysis: Analysis, history: History, policy: Policy) -> dict[str, str]:
    """The reason for each feature that declines the case by itself."""
    failed = {}
    cover = analysis.value("debt_service_cover")
    if cover is not None and cover < policy.cover_floor:
        failed["cover"] = f"Cover of {cover:.2f} is below the floor of {policy.cover_floor:.2f}."
    if (lenders := float(history.lenders)) > policy.most_lenders:
        what = "lenders" if policy.every_lender_stacks else "lenders of short loans or advances"
        failed["lenders"] = f"{lenders:.0f} {what} are being repaid, and the policy allows {policy.most_lenders}."
    return failed


def _checks(analysis: Analysis, policy: Policy, score: float, failed: dict[str, str]) -> list[PolicyCheck]:
    checks = [PolicyCheck("decline", reason) for reason in failed.values()]
    cover = analysis.value("debt_service_cover")
    if cover is None:
        checks.append(PolicyCheck("refer", "No loan is proposed, so there is no cover to test."))
    elif "cover" not in failed:
        checks.append(PolicyCheck("pass", f"Cover of {cover:.2f} meets the floor of {policy.cover_floor:.2f}."))
    if score < policy.decline_below:
        outcome, standing = "decline", f"is below {policy.decline_below:g}, where the policy declines"
    elif score < policy.approve_from:
        outcome, standing = "refer", f"is short of the {policy.approve_from:g} needed to approve"
    else:
        outcome, standing = "pass", f"meets the {policy.approve_from:g} needed to approve"
    return [*checks, PolicyCheck(outcome, f"The score of {score:g} {standing}.")]


def _passes_on_one_cover(analysis: Analysis, policy: Policy) -> list[PolicyCheck]:
    other = analysis.value("cover_after_drawings")
    if policy.deduct_all_drawings or other is None or other >= policy.cover_floor:
        return []
    return [PolicyCheck("flag", f"After all drawings cover is {other:.2f}, so it passes only if the owners draw less.")]


def _weaknesses(lines: list[ScoreLine], *, first: list[str]) -> list[str]:
    """Reasons worded for the applicant: the failed rules first, then the features that lost the most points."""
    costly = sorted(lines, key=lambda line: line.points - line.best)
    lost = [line.feature for line in costly if line.best - line.points >= MIN_POINTS_LOST and line.value is not None]
    return [FEATURES[name].weakness for name in dict.fromkeys(first + lost)][:MAX_WEAKNESSES]
