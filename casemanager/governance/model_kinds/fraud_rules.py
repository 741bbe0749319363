from abc import abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import polars as pl

from casemanager.governance.model_kinds.interface import ComparisonFinding, Measurement, ModelAdapter, ModelTerms
from core.db import bulk
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation
from ml.metrics import Floats
from ml.symbolic.evaluator import Evaluator, Flags
from ml.symbolic.results import MIN_LABELS, measure
from ml.symbolic.signals import SIGNALS, signals_of
from ml.symbolic.tree import walk
from ml.validation import MIN_TEST_SIZE
from transactions.alerts import rule_features
from transactions.alerts.challenger import unseen_by
from transactions.alerts.models import FraudLabel
from transactions.alerts.rulesets import rules_of
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Transaction

MAX_ROWS = 200_000
CLEAR_GAIN = 0.02


class FraudModelAdapter(ModelAdapter):
    """What the rules and their challenger share. Each flags rows, and is judged against the fraud labels."""

    cutoffs: ClassVar[Sequence[float]]
    signals: Collection[str]

    @abstractmethod
    def _flags(self, rows: pl.DataFrame) -> Flags: ...

    @abstractmethod
    def _margins(self, rows: pl.DataFrame) -> Floats:
        """How far each row is past the threshold, on the scale of `cutoffs`."""

    @cached_property
    def _stored(self) -> pl.DataFrame:
        if Transaction.objects.ready().filter(customer__is_sample=self.sample).exists():
            return rule_features.labelled_features(sample=self.sample, max_rows=MAX_ROWS)
        return next(rule_features.features([0])).with_columns(fraud=False)

    def _unseen(self, *others: ModelVersion | None) -> pl.DataFrame:
        return self._stored.filter(unseen_by([version for version in (self.version, *others) if version]))

    def _f1(self, rows: pl.DataFrame) -> float:
        return measure(self._flags(rows), rows["fraud"].to_numpy()).f1

    def measure(self, among: Sequence[ModelVersion]) -> Measurement:
        rows = self._unseen(*among)
        banks = bulk.load_where_in(Transaction.objects.all(), "pk", rows["id"].to_list(), "id", bank="account__bank")
        rows, flags = rows.join(banks, on="id", how="left", maintain_order="left"), self._flags(rows)
        # A row that is exactly at a threshold falls on the side that the rule itself puts it.
        margins = self._margins(rows)
        score = np.where(flags, margins.clip(min=0), margins.clip(max=-1e-9))
        outcomes = rows.select(
            "customer_id",
            "bank",
            customer="customer_id",
            deserved=pl.when(pl.col("fraud").any()).then("fraud"),
        ).with_columns(
            selected=flags, score=score, confidence=pl.lit(None, pl.Float64), came_true=pl.lit(None, pl.Boolean)
        )
        features = rows.select(name for name in SIGNALS if name in self.signals)
        return Measurement(
            outcomes, features, self.cutoffs, self._f1(rows) if rows["fraud"].sum() >= MIN_TEST_SIZE else None
        )

    def _compare_with(self, other: "FraudModelAdapter", whose: str) -> ComparisonFinding:
        rows = self._unseen(other.version)
        if (frauds := int(rows["fraud"].sum())) < MIN_LABELS:
            return ComparisonFinding("unknown", "Too few transactions are marked as fraud to compare the two.")
        new, old = self._f1(rows), other._f1(rows)
        verdict = "better" if new > old + CLEAR_GAIN else "level"
        verdict = "worse" if new < old else verdict if frauds >= MIN_TEST_SIZE else "unknown"
        return ComparisonFinding(
            verdict, f"Against {frauds:,} rows marked as fraud, its F1 is {new:.2f} and {whose} is {old:.2f}."
        )

    def stress_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_row_index("id")
        sources = rows.with_columns(
            customer_id="customer", account_id="account", counterparty_id=pl.col("counterparty").replace("", None)
        )
        flagged = pl.Series(self._flags(signals_of(sources).sort("id")))
        return rows.select(
            "scenario",
            key="row",
            answer=pl.when(flagged).then(True),
            wanted=pl.when("fraud").then(True),
            may_follow=False,
        )


class FraudRulesAdapter(FraudModelAdapter):
    cutoffs = (-0.4, -0.2, -0.1, 0.0, 0.1, 0.2, 0.4)
    terms = ModelTerms(
        default="No fraud rules",
        purpose="They raise an alert on a suspicious transaction. An open alert refers the customer's case.",
        accuracy="F1",
        units="transactions",
        selected="Flagged",
        deserved="Known fraud flagged",
        undeserved="Other rows flagged",
        cutoff="Every rule's threshold moved by",
        stress_figure="Planted fraud caught",
        caveats=(
            "A row that nobody has marked counts as genuine, so fraud that was never noticed counts as a false alarm.",
            "The rules may have been written or found with these very labels in view, which flatters them.",
        ),
    )

    def __init__(self, version: ModelVersion | None, *, sample: bool) -> None:
        super().__init__(version, sample=sample)
        self.rules = list(rules_of(version).values())
        self.signals = {node.name for rule in self.rules for _, node in walk(rule.condition)}

    def _flags(self, rows: pl.DataFrame) -> Flags:
        evaluator = Evaluator(rows)
        return np.asarray(np.any([np.zeros(len(rows), bool), *map(evaluator.flags, self.rules)], axis=0))

    def _margins(self, rows: pl.DataFrame) -> Floats:
        evaluator = Evaluator(rows)
        margins = [evaluator.scores(rule) - rule.threshold for rule in self.rules]
        return np.asarray(np.max([np.full(len(rows), -1.0), *margins], axis=0))

    def complexity(self) -> int:
        return sum(rule.complexity for rule in self.rules)

    def compare_with(self, live: Self) -> ComparisonFinding:
        return self._compare_with(live, "the live rules'")

    def recommend(self, calculation: CaseCalculation, customer: int) -> str:
        rows = next(rule_features.features([customer])).join(calculation.books.rows, on="id", how="semi")
        suspects = rows.filter(pl.col("verdict").ne_missing(FraudLabel.Verdict.GENUINE.value))
        return (Recommendation.REFER if self._flags(suspects).any() else calculation.assessment.on_the_numbers).value
