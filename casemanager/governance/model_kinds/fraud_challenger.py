from typing import Self

import numpy as np
import polars as pl

from casemanager.governance.model_kinds.fraud_rules import FraudModelAdapter, FraudRulesAdapter
from casemanager.governance.model_kinds.interface import ComparisonFinding
from lending.scoring.calculation import CaseCalculation
from ml.boosting.model import BoostedModel
from ml.symbolic.evaluator import Flags, Floats
from transactions.alerts.rulesets import live_rules
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version


class FraudChallengerAdapter(FraudModelAdapter):
    cutoffs = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)
    terms = FraudRulesAdapter.terms._replace(
        default="No fraud challengers",
        purpose="It puts the likeliest fraud at the top of the alert queue, and says why. Only rules raise alerts.",
        units="transactions that it did not learn from",
        cutoff="Its threshold moved by, in log-odds",
        caveats=(
            FraudRulesAdapter.terms.caveats[0],
            "It is tested on other weeks of the customers that it learned from, so it may do worse on new customers.",
        ),
    )

    def __init__(self, version: ModelVersion | None, *, sample: bool) -> None:
        super().__init__(version, sample=sample)
        self.model = BoostedModel.from_bytes(read_version(version)) if version else None
        self.signals = self.model.columns if self.model else ()

    def _flags(self, rows: pl.DataFrame) -> Flags:
        return self._margins(rows) > 0

    def _margins(self, rows: pl.DataFrame) -> Floats:
        return self.model.log_odds(rows) - self.model.threshold if self.model else np.full(len(rows), -np.inf)

    def complexity(self) -> int:
        return self.model.leaves() if self.model else 0

    def compare_with(self, live: Self) -> ComparisonFinding:
        if live.version:
            return self._compare_with(live, "the live challenger's")
        rules = FraudRulesAdapter(live_rules(sample=self.sample), sample=self.sample)
        return self._compare_with(rules, "the live rules'")

    def recommend(self, calculation: CaseCalculation, customer: int) -> str:
        """It raises no alert, so it changes no recommendation."""
        return calculation.assessment.on_the_numbers.value
