"""Prices loans by grade. A rate moves the grade, so a loan gets the best grade that it earns at that grade's rate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lending.cashflow.loans import Loan
from lending.scoring.assessment import Assessment
from lending.scoring.features import History, compute_features
from lending.scoring.products import GRADES, Product


def price_loans(assessment: Assessment, product: Product, asked: Sequence[tuple[int, int]]) -> list[Loan]:
    """The loan for each amount and term in `asked`."""
    loans = [product.loan(amount, term, "") for amount, term in asked]
    if assessment.score is None:
        return loans
    for grade in reversed(product.rates):
        cheaper = [product.loan(amount, term, grade) for amount, term in asked]
        earned = _grades(assessment, with_loans(assessment.history, cheaper))
        loans = [new if got <= grade else old for old, new, got in zip(loans, cheaper, earned, strict=True)]
    return loans


def with_loans(history: History, loans: Sequence[Loan]) -> History:
    """One scenario for each of `loans`."""
    amounts, costs = np.array([(loan.amount, loan.yearly_cost) for loan in loans], dtype=float).T
    return replace(history, loan_amount=amounts, repayment=costs / 12)


def repriced(assessment: Assessment, history: History) -> History:
    """`history`, with the dearer repayment in each scenario in which a product's loan falls to a lower grade."""
    product, amount = (
        assessment.policy.product(str(assessment.facts.get("product", ""))),
        assessment.history.loan_amount,
    )
    if product is None or not amount:
        return history
    term, grades = int(assessment.facts["term_months"] or 0), _grades(assessment, history)
    costs = [product.loan(int(amount), term, grade).yearly_cost / 12 for grade in GRADES]
    has_fallen = [(grades == grade) & (grade > assessment.grade) for grade in GRADES]
    return replace(history, repayment=np.select(has_fallen, costs, history.repayment))


def _grades(assessment: Assessment, history: History) -> NDArray[np.str_]:
    return assessment.policy.grades(assessment.scorecard.score(compute_features(history)).round(1))
