"""How far a case can be trusted on businesses that the starter model has never met, and how much review puts it right.

python -m benchmarks.unseen_figures [validation | test | FOLDER] [--each] [--model FILE]

A simulated analyst answers the case's questions in order, labelling all of one payer's rows each time. A payer whose
rows have two right categories costs two answers. Errors are shares of true revenue.
"""

import argparse
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.unseen import UnseenBusiness, load_businesses
from core.money import to_cents
from lending.cashflow.books import CREDIT, ROW_SCHEMA, Books, CaseAccount, CoveredSpan
from lending.cashflow.flows import PAYER
from lending.cashflow.loans import Loan, Request
from lending.scoring.calculation import CaseCalculation
from ml.behaviour.facts import with_behaviour
from ml.categories import DEFAULT_CATEGORIES
from ml.pnn.classifier import Classifier
from ml.starter.model import train_starter_model

ROLES = {category.code: category.role for category in DEFAULT_CATEGORIES}
MOST_ANSWERS, CLOSE, CUT_WIDTH = 60, 0.02, 24


class Outcome(NamedTuple):
    revenue_error: float
    worst_error: float
    range_holds: bool
    range_width: float
    answers: int
    false_safe: bool
    reviewed_error: float
    rows_right: float
    cut_rows_right: float


def calculate(business: UnseenBusiness, rows: pl.DataFrame, model: Classifier) -> CaseCalculation:
    """The case, once a person has labelled the rows that are marked `reviewed`."""
    own = rows.filter("reviewed").with_columns(category="truth", label_id=pl.col("id") + 1)
    said = model.predict(rows, own=own, history=rows)
    classified = rows.with_columns(
        category=pl.when("reviewed").then("truth").otherwise(said.category),
        source=pl.when("reviewed").then(pl.lit("person")).otherwise(pl.lit("model")),
        probabilities=said.likeliest_as_json(),
    )
    accounts = rows.select("account", "account_name").unique(maintain_order=True).rows()
    start, end, request = rows["date"].min(), rows["date"].max(), business.request
    books = Books(
        classified.select(list(ROW_SCHEMA)),
        tuple(CaseAccount(number, name, number) for number, name in accounts),
        tuple(CoveredSpan(number, start, end) for number, _ in accounts),
        ROLES,
    )
    loan = Loan(to_cents(request["amount"]), request["term_months"], float(request["rate"]))
    return CaseCalculation(books, Request(loan, date.fromisoformat(request["applied_on"])))


def errors_of(business: UnseenBusiness, case: CaseCalculation) -> dict[str, float]:
    found = {key: case.analysis.value(key) or 0 for key in business.figures}
    found["operating_expenses"] += case.analysis.value("asset_purchases") or 0  # The true figures count them together.
    return {key: (found[key] - true) / business.figures["true_revenue"] for key, true in business.figures.items()}


def play(business: UnseenBusiness, model: Classifier) -> Outcome:
    rows = with_behaviour(business.enriched()).with_columns(reviewed=False)
    final = calculate(business, rows.with_columns(reviewed=True), model)
    first = case = calculate(business, rows, model)
    target, given, needed, false_safe = errors_of(business, final), 0, MOST_ANSWERS + 1, False
    while given <= MOST_ANSWERS:
        is_safe = case.certainty.safe_to_stop
        false_safe |= is_safe and case.assessment.recommendation != final.assessment.recommendation
        if all(abs(error - target[key]) <= CLOSE for key, error in errors_of(business, case).items()):
            needed = min(needed, given)
            if is_safe:
                break
        if not case.questions:
            break
        question = case.questions[0]
        asked = PAYER.eq(question.payer) & CREDIT.eq(question.money_in) & ~pl.col("reviewed")
        given += rows.filter(asked)["truth"].n_unique()
        rows = rows.with_columns(reviewed=pl.col("reviewed") | asked)
        case = calculate(business, rows, model)

    errors, truth = errors_of(business, first), business.figures["true_revenue"]
    low, high = first.ranges["true_revenue"]
    cut = business.enriched(width=CUT_WIDTH)
    return Outcome(
        revenue_error=abs(errors["true_revenue"]),
        worst_error=max(map(abs, errors.values())),
        range_holds=low - 100 <= truth <= high + 100,
        range_width=(high - low) / truth,
        answers=needed,
        false_safe=false_safe,
        reviewed_error=max(map(abs, target.values())),
        rows_right=(first.books.rows["category"] == rows["truth"]).mean(),
        cut_rows_right=(model.predict(cut, history=cut).category == cut["truth"]).mean(),
    )


def report(outcomes: list[Outcome]) -> None:
    every, count = Outcome(*map(np.array, zip(*outcomes, strict=True))), len(outcomes)
    print(f"Revenue error, median (target 2%)        {np.median(every.revenue_error):.1%}")
    print(f"Revenue within 5%                        {np.sum(every.revenue_error <= 0.05)} of {count}")
    print(f"Worst figure's error, median (5%)        {np.median(every.worst_error):.1%}")
    print(f"Revenue's range holds (9 in 10)          {every.range_holds.sum()} of {count}")
    print(f"Its width, median (under 15%)            {np.median(every.range_width):.1%}")
    print(f"Answers, median and most (8, 25)         {np.median(every.answers):g}, {every.answers.max()}")
    print(f'False "safe to stop" (never)             {every.false_safe.sum()}')
    print(f"After a full review, worst error (3%)    {every.reviewed_error.max():.1%}")
    print(f"Rows right (90%), and when cut (80%)     {every.rows_right.mean():.1%}, {every.cut_rows_right.mean():.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", nargs="?", default="test")
    parser.add_argument("--each", action="store_true", help="also print each business's figures")
    parser.add_argument("--model", type=Path, help="a stored model to use in place of the starter")
    options = parser.parse_args()
    model = Classifier.from_bytes(options.model.read_bytes()) if options.model else train_starter_model()
    outcomes = []
    for business in load_businesses(options.source):
        outcomes.append(play(business, model))
        if options.each:
            print(f"{business.name:40}", *(f"{value:7.3g}" for value in outcomes[-1]), flush=True)
    report(outcomes)


if __name__ == "__main__":
    main()
