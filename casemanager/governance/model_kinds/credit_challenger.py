from collections.abc import Mapping
from typing import Self

from casemanager.governance.model_kinds.interface import ComparisonFinding
from casemanager.governance.model_kinds.scorecard import ScorecardAdapter
from lending.policy.scorecards import live_scorecard
from lending.scoring.calculation import CaseCalculation
from lending.scoring.challenger import feature_table, score_of
from ml.boosting.model import BoostedModel
from ml.metrics import Floats
from transactions.learning.versions import read_version


class CreditChallengerAdapter(ScorecardAdapter):
    terms = ScorecardAdapter.terms._replace(
        default="No credit challengers",
        purpose="It gives a second score beside the scorecard's, with its reasons. The policy reads only the first.",
    )

    def _load(self) -> None:
        if self.version:
            self.model = BoostedModel.from_bytes(read_version(self.version))
            self.features, self.is_fitted = list(self.model.columns), True

    def _score(self, features: Mapping[str, Floats]) -> Floats:
        return score_of(self.model.log_odds(feature_table(features)))

    def complexity(self) -> int:
        return self.model.leaves()

    def compare_with(self, live: Self) -> ComparisonFinding:
        if live.version:
            return self._compare_with(live, "the live challenger's")
        scorecard = ScorecardAdapter(live_scorecard(sample=self.sample), sample=self.sample)
        return self._compare_with(scorecard, "the live scorecard's")

    def recommend(self, calculation: CaseCalculation, customer: int) -> str:
        """The policy does not read it, so it changes no recommendation."""
        return calculation.assessment.on_the_numbers.value
