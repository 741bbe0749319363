from collections.abc import Sequence
from typing import Self

import polars as pl

from casemanager.governance.model_kinds.interface import ComparisonFinding, Measurement, ModelAdapter, ModelTerms
from core.errors import InputError
from lending.scoring.calculation import CaseCalculation
from ml import metrics
from ml.validation import MIN_TEST_SIZE, sample_judgements
from transactions.learning.classify import classify, load_customer_context
from transactions.learning.comparisons import compare, predict_held_out
from transactions.learning.live import classifier_of
from transactions.learning.models import ModelVersion
from transactions.ledger.categories import retired_categories
from transactions.ledger.models import Category, Transaction

CUTOFFS = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def revenue_codes() -> list[str]:
    return list(Category.objects.filter(role=Category.Role.REVENUE).values_list("code", flat=True))


class ClassifierAdapter(ModelAdapter):
    """Fairness is measured on whether money in is counted as revenue, since that is what affects a borrower."""

    version: ModelVersion
    terms = ModelTerms(
        default="No classifier",
        purpose="It gives each bank transaction a category, from which a case's cash flow is worked out.",
        accuracy="Accuracy",
        units="judgements that it did not learn from",
        selected="Money in counted as revenue",
        deserved="Revenue that it counted",
        undeserved="Other money in that it counted",
        cutoff="Counted as revenue only when this sure",
        stress_figure="Accuracy",
        caveats=(
            "It is measured on the rows that people chose to review, which are harder than most.",
            "It also learned from simulated Australian statements. Other countries' wording is strange to it.",
            "Labels may be wrong, and a person who confirms a suggestion has already seen the model's answer.",
        ),
    )

    def __init__(self, version: ModelVersion | None, *, sample: bool) -> None:
        if version is None:
            raise InputError("No classifier is live.")
        super().__init__(version, sample=sample)
        self.classifier = classifier_of(version)

    def measure(self, among: Sequence[ModelVersion]) -> Measurement:
        rows, (answers,) = predict_held_out(self.version, sample=self.sample, among=among)
        accuracy = metrics.accuracy(rows["category"], answers["predicted"], weights=rows["weight"])
        # Fairness needs independent rows for its intervals, so it takes one of each judgement, at random.
        rows = sample_judgements(rows.hstack(answers), len(rows), rows_each=1)
        credit, revenue = pl.col("amount") > 0, revenue_codes()
        counted = pl.when(credit).then(pl.col("predicted").is_in(revenue))
        outcomes = rows.select(
            *("customer_id", "customer", "industry", "bank", "confidence"),
            selected=counted,
            deserved=pl.when(credit).then(pl.col("category").is_in(revenue)),
            score=counted * pl.col("confidence"),
            came_true=pl.col("predicted") == pl.col("category"),
        )
        features = rows.select("industry", "bank", "channel", pl.col("amount").abs(), counterparty_kind="kind")
        return Measurement(outcomes, features, CUTOFFS, accuracy if len(rows) >= MIN_TEST_SIZE else None)

    def compare_with(self, live: Self) -> ComparisonFinding:
        comparison = compare(live.version, self.version)
        text = "On {rows:,} judgements that neither learned from, it fixed {fixed:,} and broke {broken:,}."
        return ComparisonFinding(comparison.figures["verdict"], text.format(**comparison.figures), comparison)

    def recommend(self, calculation: CaseCalculation, customer: int) -> str:
        """Reclassify the case's rows, using the customer's labels as they were at the decision."""
        frozen = calculation.books.rows.select("id", "category", "source")
        rows = load_customer_context([customer]).history.drop("category").join(frozen, on="id")
        asked = rows.filter(source=Transaction.Source.MODEL.value)
        if len(asked):
            said = classify(asked, self.version, own=rows.filter(source=Transaction.Source.PERSON.value), history=rows)
            calculation = calculation.with_categories(
                said.select("probabilities", id=asked["id"], category="predicted_id")
            )
        return calculation.assessment.on_the_numbers.value

    def stress_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        said, gone = self.classifier.predict(rows, history=rows), retired_categories()
        wanted = pl.col("category").replace(gone) if gone else pl.col("category")
        return rows.select("scenario", key="row", answer=said.category, wanted=wanted, may_follow=False)
