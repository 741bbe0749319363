"""Counterfactuals: the smallest changes that would have got a case approved."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from lending.cashflow.analysis import Analysis
from lending.cashflow.trends import Floats
from lending.scoring.assessment import Assessment
from lending.scoring.features import History
from lending.scoring.policy import Recommendation

MAX_TERM_MONTHS = 60
STEPS = 200


class Remedy(NamedTuple):
    """`value` is cents, or months for a term. `size` is the change as a share of what it changes."""

    change: Literal["amount", "term", "profit", "debts"]
    value: int
    size: float
    currency: str = ""

    @property
    def words(self) -> str:
        whole = f"{self.currency} {self.value // 100:,}"
        return {
            "amount": f"a loan of up to {whole} on the same terms",
            "term": f"the same loan over {self.value} months",
            "profit": f"about {whole} more profit a month",
            "debts": f"about {whole} less a month in repayments to other lenders",
        }[self.change]


def find_remedies(analysis: Analysis, assessment: Assessment) -> list[Remedy]:
    """Each single change that would pass on the numbers, smallest first. There may be none."""
    loan, history = analysis.request.loan, assessment.history
    if loan is None or assessment.score is None or assessment.on_the_numbers == Recommendation.APPROVE:
        return []
    share = np.arange(1, STEPS + 1) / STEPS
    nothing = np.zeros(STEPS)
    remedies = []

    def first_to_pass(changed: History, **facts: Floats) -> int | None:
        passes = assessment.recommend(changed, **facts) == Recommendation.APPROVE
        return int(passes.argmax()) if passes.any() else None

    amounts = np.maximum(loan.amount * (1 - share) // 100_00 * 100_00, 100_00)
    costs = np.rint((amounts + loan.fees) * loan.monthly_cost_of_a_cent)
    smaller = replace(history, loan_amount=amounts, repayment=costs)
    if (step := first_to_pass(smaller)) is not None:
        remedies.append(Remedy("amount", int(amounts[step]), share[step]))

    terms = range(loan.term_months + 1, MAX_TERM_MONTHS + 1)
    repayments = np.array([replace(loan, term_months=term).monthly_repayment for term in terms], dtype=float)
    if (
        step := first_to_pass(replace(history, repayment=repayments), term_months=np.array(terms, dtype=float))
    ) is not None:
        remedies.append(Remedy("term", terms[step], terms[step] / loan.term_months - 1))

    months = analysis.coverage.length * 12 / 365
    extra = share * history.months["revenue"].sum()
    if (step := first_to_pass(history.shifted(np.column_stack([extra, extra, extra, nothing])))) is not None:
        profit = max(abs(analysis.value("profit") or 0), 1)
        remedies.append(Remedy("profit", _up_to_tens(extra[step] / months), extra[step] / profit))

    relief = share * history.debt_cost
    if (step := first_to_pass(replace(history, debt_cost=history.debt_cost - relief))) is not None:
        remedies.append(Remedy("debts", _up_to_tens(relief[step] / 12), share[step]))
    return sorted((remedy._replace(currency=analysis.currency) for remedy in remedies), key=lambda one: one.size)


def _up_to_tens(cents: float) -> int:
    return int(np.ceil(cents / 10_00)) * 10_00
