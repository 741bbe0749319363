"""Scores a case, and says what the policy recommends and why."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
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
from lending.scoring.features import FEATURES, History, compute_features
from lending.scoring.policy import Policy, Recommendation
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


class VerifiedRevenueResult(NamedTuple):
    """The cover, score and recommendation when revenue that needs verifying is left out."""

    cover: float | None
    score: float
    recommendation: Recommendation


@dataclass(frozen=True)
class Assessment:
    """A case's score, holds and recommendation.

    `score` is None when required data is missing. `on_the_numbers` is the recommendation if every hold were cleared.
    """

    history: History
    scorecard: Scorecard
    policy: Policy
    lines: list[ScoreLine]
    score: float | None
    holds: list[Hold]
    on_the_numbers: Recommendation
    findings: list[str]
    weaknesses: list[str]
    verified: VerifiedRevenueResult | None = None

    @property
    def has_revenue_hold(self) -> bool:
        return any(hold.key.startswith(REVENUE_HOLD) for hold in self.holds)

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

    def recommend(self, history: History) -> NDArray[np.str_]:
        """The recommendation, ignoring holds, for each what-if scenario in `history`."""
        features = compute_features(history)
        score = self.scorecard.score(features)
        return self.policy.recommend(score=score, cover=features["cover"], lenders=features["lenders"])


def assess(
    analysis: Analysis,
    *,
    scorecard: Scorecard,
    policy: Policy,
    holds: Sequence[Hold] = (),
    cleared: Collection[str] = (),
) -> Assessment:
    """Score the case and apply the policy.

    `holds` are those found outside the transactions, such as fraud alerts. Holds whose keys are in `cleared` are
    ignored.
    """
    history = History.of(analysis)
    standing = [
        hold
        for hold in [*holds, *_missing_accounts(analysis, policy), *_new_advances(analysis)]
        if hold.key not in cleared
    ]
    if analysis.shortfalls:
        lacks = [shortfall.reason for shortfall in analysis.shortfalls]
        return Assessment(history, scorecard, policy, [], None, standing, Recommendation.REFER, lacks, lacks)

    features = compute_features(history)
    lines = score_lines(features, scorecard)
    shown, verdict = _score_and_recommend(features, scorecard, policy)
    failed = _failed_rules(analysis, history, policy)
    verified = _assess_verified_revenue(analysis, history, scorecard, policy)
    standing += [hold for hold in _unverified_revenue(analysis, verdict, verified) if hold.key not in cleared]
    return Assessment(
        history=history,
        scorecard=scorecard,
        policy=policy,
        lines=lines,
        score=shown,
        holds=standing,
        on_the_numbers=verdict,
        findings=_findings(analysis, policy, shown, failed),
        weaknesses=_weaknesses(lines if shown < policy.approve_from else [], first=list(failed)),
        verified=verified,
    )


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


def _score_and_recommend(
    features: dict[str, Floats], scorecard: Scorecard, policy: Policy
) -> tuple[float, Recommendation]:
    score = scorecard.score(features)
    verdict = policy.recommend(score=score, cover=features["cover"], lenders=features["lenders"])
    return float(score.round(1)), Recommendation(verdict.item())


def _assess_verified_revenue(
    analysis: Analysis, history: History, scorecard: Scorecard, policy: Policy
) -> VerifiedRevenueResult | None:
    if not analysis.value("revenue_to_verify"):
        return None
    doubted = analysis.rows.filter(TO_VERIFY).group_by(MONTH).agg(pl.col("amount", "surplus").sum())
    by_month = analysis.months.select("month").join(doubted, on="month", how="left", maintain_order="left")
    features = compute_features(history.without(*by_month.drop("month").fill_null(0).to_numpy().T))
    cover = None if isnan(features["cover"]) else floor(features["cover"] * 100) / 100
    return VerifiedRevenueResult(cover, *_score_and_recommend(features, scorecard, policy))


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


def _failed_rules(analysis: Analysis, history: History, policy: Policy) -> dict[str, str]:
    """The reason for each feature that declines the case by itself."""
    failed = {}
    cover = analysis.value("debt_service_cover")
    if cover is not None and cover < policy.cover_floor:
        failed["cover"] = f"Cover of {cover:.2f} is below the floor of {policy.cover_floor:.2f}."
    if (lenders := float(history.lenders)) > policy.most_lenders:
        failed["lenders"] = f"{lenders:.0f} lenders are being repaid, and the policy allows {policy.most_lenders}."
    return failed


def _findings(analysis: Analysis, policy: Policy, score: float, failed: dict[str, str]) -> list[str]:
    reasons = list(failed.values())
    cover = analysis.value("debt_service_cover")
    if cover is None:
        reasons.append("No loan is proposed, so there is no cover to test.")
    elif "cover" not in failed:
        reasons.append(f"Cover of {cover:.2f} meets the floor of {policy.cover_floor:.2f}.")
    if score < policy.decline_below:
        reasons.append(f"The score of {score:g} is below {policy.decline_below:g}, where the policy declines.")
    else:
        standing = "meets" if score >= policy.approve_from else "is short of"
        reasons.append(f"The score of {score:g} {standing} the {policy.approve_from:g} needed to approve.")
    return reasons


def _weaknesses(lines: list[ScoreLine], *, first: list[str]) -> list[str]:
    """Reasons worded for the applicant: the failed rules first, then the features that lost the most points."""
    costly = sorted(lines, key=lambda line: line.points - line.best)
    lost = [line.feature for line in costly if line.best - line.points >= MIN_POINTS_LOST and line.value is not None]
    return [FEATURES[name].weakness for name in dict.fromkeys(first + lost)][:MAX_WEAKNESSES]
