from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Self

import numpy as np
import polars as pl
from django.db.models import QuerySet

from casemanager.governance.model_kinds.interface import ComparisonFinding, Measurement, ModelAdapter, ModelTerms
from core.db import bulk
from lending.cases.models import Case
from lending.cashflow.loans import Loan
from lending.policy.models import PolicyVersion
from lending.policy.scorecards import currency_of, is_foreign, scorecard_of
from lending.scoring.calculation import CaseCalculation
from lending.scoring.features import FEATURES, compute_features
from lending.scoring.fit_scorecard import MIN_LOANS_PER_OUTCOME, auc
from lending.scoring.scorecard import default_probability
from ml.metrics import Floats
from ml.validation import MIN_TEST_SIZE
from transactions.learning.live import classifier_of, live_classifier_version
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Category

CUTOFF_STEPS = (-20, -15, -10, -5, 0, 5, 10, 15, 20)
# A portfolio has few defaults, so a smaller gain in AUC than this is noise.
CLEAR_GAIN = 0.02
STRESS_TERM_MONTHS, STRESS_RATE = 24, 15.0


def load_case_features(cases: QuerySet[Case], *fields: str) -> pl.DataFrame:
    """Load the scored cases as a frame, with a column for each stored feature."""
    rows = bulk.load(cases.exclude(score=None), "id", "customer_id", "features", *fields)
    features = pl.col("features").str.json_decode(pl.Struct(dict.fromkeys(FEATURES, pl.Float64)))
    return rows.with_columns(features).unnest("features")


class ScorecardAdapter(ModelAdapter):
    terms = ModelTerms(
        default="The default points",
        purpose="It scores a case from its cash flow. The policy then recommends, and a person decides.",
        accuracy="AUC",
        units="scored cases",
        selected="Score passes",
        deserved="Repaid loans that pass",
        undeserved="Defaulted loans that pass",
        cutoff="Score needed to pass",
        stress_figure="Businesses that pass",
        caveats=(
            "Only approved loans have outcomes, so nothing shows how declined applicants would have done.",
            "Fairness is measured on the score alone, before the policy's other rules and the analyst's decision.",
            "Error rates by group include any loans that it was fitted to, which flatters them.",
            "Its stress tests take the live classifier's categories, with no help from a person.",
        ),
    )

    def __init__(self, version: ModelVersion | None, *, sample: bool) -> None:
        super().__init__(version, sample=sample)
        self._load()
        self.fitted_to: list[int] = version.settings.get("cases", []) if version else []
        self.passes_from = PolicyVersion.objects.in_force().policy.approve_from

    def _load(self) -> None:
        self.scorecard = scorecard_of(self.version)
        self.features, self.is_fitted = list(self.scorecard.curves), self.scorecard.fitted

    def _score(self, features: Mapping[str, Floats]) -> Floats:
        return self.scorecard.score(features)

    def complexity(self) -> int:
        return sum(len(curve.values) for curve in self.scorecard.curves.values())

    def _cases(self) -> pl.DataFrame:
        cases = Case.objects.filter(customer__is_sample=self.sample).in_currency(currency_of(self.version))
        return load_case_features(cases, "outcome")

    def _scores(self, cases: pl.DataFrame) -> Floats:
        return self._score({name: cases[name].to_numpy() for name in FEATURES})

    def _auc(self, cases: pl.DataFrame, *, without: Collection[int]) -> float | None:
        loans = cases.filter(pl.col("outcome") != "", ~pl.col("id").is_in(list(without)))
        defaulted = (loans["outcome"] == Case.Outcome.DEFAULTED).to_numpy()
        enough = len(loans) >= MIN_TEST_SIZE and min(defaulted.sum(), (~defaulted).sum()) >= MIN_LOANS_PER_OUTCOME
        return auc(defaulted, self._scores(loans)) if enough else None

    def measure(self, among: Sequence[ModelVersion]) -> Measurement:
        cases = self._cases()
        scores = self._scores(cases)
        repaid = pl.when(pl.col("outcome") != "").then(pl.col("outcome") == Case.Outcome.REPAID)
        outcomes = cases.select("customer_id", customer="customer_id", deserved=repaid, came_true=repaid).with_columns(
            score=scores.round(1),
            selected=scores.round(1) >= self.passes_from,
            confidence=1 - default_probability(scores) if self.is_fitted else pl.lit(None, pl.Float64),
        )
        features = cases.select(pl.col(name).alias(FEATURES[name].title) for name in self.features)
        seen = [*self.fitted_to, *(case for other in among for case in other.settings.get("cases", []))]
        accuracy = self._auc(cases, without=seen)
        if accuracy is None and self.version and self.version.is_sample == self.sample:
            accuracy = self.version.metrics.get("auc")
        return Measurement(outcomes, features, [self.passes_from + step for step in CUTOFF_STEPS], accuracy)

    def compare_with(self, live: Self) -> ComparisonFinding:
        return self._compare_with(live, "the live one's")

    def _compare_with(self, live: "ScorecardAdapter", whose: str) -> ComparisonFinding:
        """Both are measured on loans in one currency, and neither on loans in a currency that it does not score."""
        currency = currency_of(self.version)
        if currency and is_foreign(live.version, [currency]):
            whose = "the default points'"
            live = ScorecardAdapter(None, sample=self.sample)
        cases, seen = (self if currency else live)._cases(), [*self.fitted_to, *live.fitted_to]
        new, old, basis = (
            self._auc(cases, without=seen),
            live._auc(cases, without=seen),
            "loans that neither was fitted to",
        )
        if new is None and self.version:
            new, basis = self.version.metrics.get("auc"), "loans held out of their fits"
            fitted = cases.filter(pl.col("id").is_in(self.fitted_to))
            old = live.version.metrics.get("auc") if live.version else live._auc(fitted, without=())
        if new is None or old is None:
            return ComparisonFinding("unknown", "Too few loans have outcomes to compare the two.")
        verdict = "worse" if new < old else "better" if new > old + CLEAR_GAIN else "level"
        return ComparisonFinding(verdict, f"On {basis}, its AUC is {new:.3f} and {whose} is {old:.3f}.")

    def recommend(self, calculation: CaseCalculation, customer: int) -> str:
        return replace(calculation, scorecard=self.scorecard).assessment.on_the_numbers.value

    def stress_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Score each business on a loan of one month's money in, as it was before any simulated fall in revenue."""
        from lending.scoring.past_loans import histories

        months = (pl.col("date").max() - pl.col("date").min()).dt.total_days() / 30 + 1
        loans = rows.group_by("scenario", "business", "customer").agg(
            amount=(pl.col("amount").clip(0).sum() / months).clip(1).cast(pl.Int64),
            date=pl.col("date").max() + timedelta(days=1),
        )
        unaltered = pl.col("amount").filter(pl.col("scenario") == "as_is").first().over("business")
        loans = loans.with_columns(amount=pl.max_horizontal("amount", unaltered))
        repayments = np.array(
            [Loan(asked, STRESS_TERM_MONTHS, STRESS_RATE).monthly_repayment for asked in loans["amount"]]
        )
        said = classifier_of(live_classifier_version(sample=self.sample)).predict(rows, history=rows)
        roles = dict(Category.objects.values_list("code", "role"))
        classified = rows.with_columns(category=said.category, role=said.category.replace_strict(roles))
        scores = self._score(compute_features(histories(loans.with_columns(repayment=repayments), classified)))
        passes = pl.Series(scores >= self.passes_from)
        return loans.select("scenario", key="business", answer=passes, wanted=True, may_follow=~passes)
