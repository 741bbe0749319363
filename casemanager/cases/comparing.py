"""Sets a case beside others. Every case's stored features are scored by one scorecard, so that points compare."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q, QuerySet

from casemanager.cases.assessing import live_scorecard, scorecard_of, work_out_under
from casemanager.cases.models import Case, PolicyVersion
from ml.cashflow.trends import Floats
from ml.errors import InputError
from ml.scorecard.assessment import Assessment, Line
from ml.scorecard.features import FEATURES
from ml.scorecard.peers import find_clusters, lay_out, nearest
from ml.scorecard.points import Scorecard
from ml.scorecard.workings import Workings

LATEST_COMPARED = 5000
MOST_SIMILAR = 5
# A group's mean points must lie this far from the portfolio's to be given as what sets it apart.
LEAST_LEAN = 1.0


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


class Contrast(NamedTuple):
    """One feature's line, against the points that it gave elsewhere."""

    line: Line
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


class Scored(NamedTuple):
    ids: list[int]
    values: Floats
    points: Floats


def scored_cases(*, sample: bool) -> QuerySet[Case]:
    return Case.objects.filter(score__isnull=False, customer__is_sample=sample)


def _score(cases: QuerySet[Case], scorecard: Scorecard) -> Scored:
    stored = list(cases.order_by("-pk").values_list("pk", "features")[:LATEST_COMPARED])
    values = {name: np.array([features.get(name) for _, features in stored], dtype=float) for name in scorecard.curves}
    shape = len(values), len(stored)
    points = np.reshape(list(scorecard.points(values).values()), shape)
    return Scored([pk for pk, _ in stored], np.reshape(list(values.values()), shape).T, points.T)


def against_peers(case: Case, assessment: Assessment, group: PeerGroup) -> tuple[int, list[Contrast]]:
    """The number of peers, and each feature against their middle value and mean points."""
    others = scored_cases(sample=case.customer.is_sample).exclude(customer=case.customer_id)
    peers = _score(others.filter(group.condition(case)), assessment.scorecard)
    if not peers.ids:
        return 0, []
    middles = [float(np.median(known)) if len(known := one[~np.isnan(one)]) else None for one in peers.values.T]
    means = peers.points.mean(0).round(2).tolist()
    return len(peers.ids), list(map(Contrast, assessment.lines, middles, means))


def scored(case: Case, assessment: Assessment) -> Assessment:
    if assessment.score is None:
        raise InputError(f"{case} has no score. {assessment.reasons[-1]}")
    return assessment


def side_by_side(case: Case, other: Case) -> tuple[Workings, Workings, list[Contrast]]:
    """Both cases as they stand, and their differences, largest first, which add up to the gap between the scores."""
    policy, scorecard = PolicyVersion.objects.in_force(), live_scorecard(sample=case.customer.is_sample)
    mine, theirs = (work_out_under(one, policy, scorecard) for one in (case, other))
    lines = zip(scored(case, mine.assessment).lines, scored(other, theirs.assessment).lines, strict=True)
    contrasts = [Contrast(line, rival.value, rival.points) for line, rival in lines]
    return mine, theirs, sorted(contrasts, key=lambda contrast: -abs(contrast.difference))


def similar_cases(case: Case, assessment: Assessment) -> list[tuple[Case, float]]:
    """Other customers' decided cases, likest first, each with the points by which it differs."""
    past = scored_cases(sample=case.customer.is_sample).filter(status__in=[Case.Status.APPROVED, Case.Status.DECLINED])
    book = _score(past.exclude(customer=case.customer_id), assessment.scorecard)
    found = nearest(book.points, np.array([line.points for line in assessment.lines]), most=MOST_SIMILAR)
    cases = Case.objects.select_related("customer").in_bulk([book.ids[index] for index, _ in found])
    return [(cases[book.ids[index]], round(distance, 1)) for index, distance in found]


@dataclass(frozen=True)
class Group:
    """Cases that scored as they did for the same reasons. `leans` are the features that set them apart, with points."""

    cases: list[Case]
    places: list[list[float]]
    score: float
    leans: list[tuple[str, float]]

    @property
    def name(self) -> str:
        if not self.leans:
            return "Typical of the portfolio"
        title, points = self.leans[0]
        return f"{'Strong' if points > 0 else 'Weak'} on {title.lower()}"

    @property
    def outcomes(self) -> int:
        return sum(bool(case.outcome) for case in self.cases)

    @property
    def defaults(self) -> int:
        return sum(case.outcome == Case.Outcome.DEFAULTED for case in self.cases)


class Portfolio(NamedTuple):
    groups: list[Group]
    is_sample: bool


def group_portfolio() -> Portfolio:
    """The real cases, or the samples until there are real ones."""
    sample = not scored_cases(sample=False).exists()
    scorecard = scorecard_of(live_scorecard(sample=sample))
    book = _score(scored_cases(sample=sample), scorecard)
    if not book.points.size:
        return Portfolio([], sample)
    cases = Case.objects.select_related("customer").in_bulk(book.ids)
    titles = [FEATURES[name].title for name in scorecard.curves]
    places = lay_out(book.points).round(2)
    groups = [
        Group(
            cases=[cases[book.ids[index]] for index in members],
            places=places[members].tolist(),
            score=round(float(book.points[members].sum(1).mean() + scorecard.base), 1),
            leans=[
                (titles[index], round(float(lean[index]), 1))
                for index in np.argsort(-np.abs(lean))[:3]
                if abs(lean[index]) >= LEAST_LEAN
            ],
        )
        for members, lean in find_clusters(book.points)
    ]
    return Portfolio(groups, sample)
