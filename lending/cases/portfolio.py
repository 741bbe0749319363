"""Groups the scored cases by why they scored as they did."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from lending.cases.comparisons import rescore, scored_cases
from lending.cases.models import Case
from lending.policy.scorecards import currency_of, live_scorecard, scorecard_of
from lending.scoring.features import FEATURES
from lending.scoring.peers import find_clusters, project_2d

# A feature characterises a group only if its mean points are at least this far from the portfolio's.
MIN_DEVIATION = 1.0


@dataclass(frozen=True)
class PortfolioGroup:
    """A cluster of cases with similar points.

    `places` are their 2D plot coordinates. `deviations` are the features that set the group apart, each with its points
    above or below the portfolio's mean.
    """

    cases: list[Case]
    places: list[list[float]]
    score: float
    deviations: list[tuple[str, float]]
    name: str = ""

    @property
    def outcomes(self) -> int:
        return sum(bool(case.outcome) for case in self.cases)

    @property
    def defaults(self) -> int:
        return sum(case.outcome == Case.Outcome.DEFAULTED for case in self.cases)


def group_portfolio(*, sample: bool) -> list[PortfolioGroup]:
    scorecard = scorecard_of(live := live_scorecard(sample=sample))
    rescored = rescore(scored_cases(sample=sample).in_currency(currency_of(live)), scorecard)
    if not rescored.points.size:
        return []
    cases = Case.objects.select_related("customer").in_bulk(rescored.ids)
    titles = [FEATURES[name].title for name in scorecard.curves]
    places = project_2d(rescored.points).round(2)
    groups = [
        PortfolioGroup(
            cases=[cases[rescored.ids[index]] for index in members],
            places=places[members].tolist(),
            score=round(float(rescored.points[members].sum(1).mean() + scorecard.base), 1),
            deviations=[
                (titles[index], round(float(deviation[index]), 1))
                for index in np.argsort(-np.abs(deviation))[:3]
                if abs(deviation[index]) >= MIN_DEVIATION
            ],
        )
        for members, deviation in find_clusters(rescored.points)
    ]
    return [replace(group, name=name) for group, name in zip(groups, distinct_names(groups), strict=True)]


def distinct_names(groups: list[PortfolioGroup]) -> list[str]:
    """For each group, the shortest description that no other has: by its features, then by its score or its place."""
    options = []
    for number, group in enumerate(groups, start=1):
        traits = [f"{'strong' if points > 0 else 'weak'} on {title.lower()}" for title, points in group.deviations]
        names = [", ".join(traits[: count + 1]) for count in range(len(traits))] or ["typical of the portfolio"]
        options.append([*names, f"{names[0]}, scoring {group.score}", f"{names[0]} ({number})"])
    uses = Counter(name for names in options for name in names)
    return [next(name for name in names if uses[name] == 1).capitalize() for names in options]
