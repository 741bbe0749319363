"""Compares a case with its peers, with similar cases, or with one other case.

All the cases are rescored from their stored features with one scorecard, so that their points are comparable.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q, QuerySet

from core.errors import InputError
from lending.cases.assessments import calculate_case_under, case_scorecard, stored_features
from lending.cases.models import Case
from lending.cases.models.cases import CaseQuerySet
from lending.cashflow.figures import Figure
from lending.cashflow.trends import Floats
from lending.policy.models import PolicyVersion
from lending.policy.scorecards import scorecard_of
from lending.scoring.assessment import Assessment, ScoreLine, score_lines
from lending.scoring.peers import nearest
from lending.scoring.scorecard import Scorecard
from transactions.learning.models import ModelVersion

MAX_COMPARED = 5000
MAX_SIMILAR = 5


class PeerGroup(NamedTuple):
    title: str
    condition: Callable[[Case], Q]


PEER_GROUPS = {
    "all": PeerGroup("All scored cases", lambda case: Q()),
    "industry": PeerGroup("The same industry", lambda case: Q(customer__industry__iexact=case.customer.industry)),
    "size": PeerGroup(
        "Loans of about this size", lambda case: Q(amount__range=((case.amount or 0) // 2, (case.amount or 0) * 2))
    ),
    "approved": PeerGroup("Approved cases", lambda case: Q(status=Case.Status.APPROVED)),
    "repaid": PeerGroup("Loans that were repaid", lambda case: Q(outcome=Case.Outcome.REPAID)),
    "defaulted": PeerGroup("Loans that defaulted", lambda case: Q(outcome=Case.Outcome.DEFAULTED)),
}


class PeerContrast(NamedTuple):
    """One feature's value and points, beside those of the peer group or of another case."""

    line: ScoreLine
    other_value: float | None
    other_points: float

    @property
    def difference(self) -> float:
        return round(self.line.points - self.other_points, 2)

    def as_json(self) -> dict[str, Any]:
        return self.line._asdict() | {
            "other_value": self.other_value,
            "other_points": self.other_points,
            "difference": self.difference,
        }


class ComparedCase(NamedTuple):
    """One side of a two-case comparison. `figures` is empty for a case that has only stored features."""

    case: Case
    score: float | None
    grade: str
    recommendation: str
    lines: list[ScoreLine]
    figures: list[Figure]


class RescoredCases(NamedTuple):
    """`values` and `points` have shape (n_cases, n_features), in the order of `ids`."""

    ids: list[int]
    values: Floats
    points: Floats


def scored_cases(*, sample: bool) -> CaseQuerySet:
    return Case.objects.filter(score__isnull=False, customer__is_sample=sample)


def comparable_cases(case: Case) -> QuerySet[Case]:
    """The scored cases that `case` may be compared with. Samples and real customers never mix, nor do currencies."""
    return scored_cases(sample=case.customer.is_sample).in_currency(case.effective_currency)


def rescore(cases: QuerySet[Case], scorecard: Scorecard) -> RescoredCases:
    stored = list(cases.order_by("-pk").values_list("pk", "features")[:MAX_COMPARED])
    values = {name: np.array([features.get(name) for _, features in stored], dtype=float) for name in scorecard.curves}
    shape = len(values), len(stored)
    points = np.reshape(list(scorecard.points(values).values()), shape)
    return RescoredCases([pk for pk, _ in stored], np.reshape(list(values.values()), shape).T, points.T)


def against_peers(case: Case, assessment: Assessment, group: PeerGroup) -> tuple[int, list[PeerContrast]]:
    """Return the number of peers, and each feature beside the peers' median value and mean points."""
    others = comparable_cases(case).exclude(customer=case.customer_id)
    peers = rescore(others.filter(group.condition(case)), assessment.scorecard)
    if not peers.ids:
        return 0, []
    medians = [float(np.median(known)) if len(known := one[~np.isnan(one)]) else None for one in peers.values.T]
    means = peers.points.mean(0).round(2).tolist()
    return len(peers.ids), list(map(PeerContrast, assessment.lines, medians, means))


def require_score(case: Case, assessment: Assessment) -> Assessment:
    if assessment.score is None:
        raise InputError(f"{case} has no score. {assessment.reasons[-1]}")
    return assessment


def compared_case(case: Case, policy: PolicyVersion, version: ModelVersion | None) -> ComparedCase:
    if case.is_summary:
        features, scorecard = stored_features(case), scorecard_of(version)
        score = float(scorecard.score(features).round(1))
        return ComparedCase(
            case, score, policy.policy.grade(score), case.recommendation, score_lines(features, scorecard), []
        )
    calculation = calculate_case_under(case, policy, version)
    found, figures = require_score(case, calculation.assessment), list(calculation.analysis.figures.values())
    return ComparedCase(case, found.score, found.grade, found.recommendation, found.lines, figures)


def side_by_side(case: Case, other: Case) -> tuple[ComparedCase, ComparedCase, list[PeerContrast]]:
    """Both cases as they stand, and their differences, largest first, which add up to the gap between the scores."""
    if case.effective_currency != other.effective_currency:
        currencies = f"{case} is in {case.effective_currency} and {other} is in {other.effective_currency}"
        raise InputError(f"{currencies}, so their figures cannot be compared.")
    policy, scorecard = PolicyVersion.objects.in_force(), case_scorecard(case)
    mine, theirs = (compared_case(one, policy, scorecard) for one in (case, other))
    lines = zip(mine.lines, theirs.lines, strict=True)
    contrasts = [PeerContrast(line, other_line.value, other_line.points) for line, other_line in lines]
    return mine, theirs, sorted(contrasts, key=lambda contrast: -abs(contrast.difference))


def similar_cases(case: Case, assessment: Assessment) -> list[tuple[Case, float]]:
    """Other customers' decided cases, most similar first, each with its distance in points."""
    past = comparable_cases(case).filter(status__in=[Case.Status.APPROVED, Case.Status.DECLINED])
    rescored = rescore(past.exclude(customer=case.customer_id), assessment.scorecard)
    found = nearest(rescored.points, np.array([line.points for line in assessment.lines]), most=MAX_SIMILAR)
    cases = Case.objects.select_related("customer").in_bulk([rescored.ids[index] for index, _ in found])
    return [(cases[rescored.ids[index]], round(distance, 1)) for index, distance in found]
