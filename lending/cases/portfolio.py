"""Groups the scored cases by why they scored as they did."""

from dataclasses import dataclass

import numpy as np

from lending.cases.comparisons import rescore, scored_cases
from lending.cases.models import Case
from lending.policy.scorecards import live_scorecard, scorecard_of
from lending.scoring.features import FEATURES
from lending.scoring.peers import find_clusters, lay_out

# A group's mean points must lie this far from the portfolio's to be given as what sets it apart.
LEAST_LEAN = 1.0


@dataclass(frozen=True)
class PortfolioGroup:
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


def group_portfolio(*, sample: bool) -> list[PortfolioGroup]:
    scorecard = scorecard_of(live_scorecard(sample=sample))
    book = rescore(scored_cases(sample=sample), scorecard)
    if not book.points.size:
        return []
    cases = Case.objects.select_related("customer").in_bulk(book.ids)
    titles = [FEATURES[name].title for name in scorecard.curves]
    places = lay_out(book.points).round(2)
    return [
        PortfolioGroup(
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
