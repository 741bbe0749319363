"""The best offer: for a request that does not pass, the nearest amount, term and product that does."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product as every_pair
from math import ceil
from typing import NamedTuple

import numpy as np

from lending.cashflow.loans import Loan
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation
from lending.scoring.pricing import price_loans, with_loans
from lending.scoring.products import Product
from lending.scoring.remedies import MAX_TERM_MONTHS

AMOUNTS_TRIED, AMOUNT_STEP, TERM_STEP = 100, 100_00, 6
# Distance is the share by which the amount changes. Doubling the term, and another product, count as these shares.
TERM_WEIGHT, PRODUCT_WEIGHT = 0.2, 0.02
MOST_CONFIRMED = 3


class Offer(NamedTuple):
    """`product` is empty where the lender has none. `cover` and `grade` are those of the case on these terms."""

    product: str
    loan: Loan
    grade: str
    cover: float | None


def find_offer(calculation: CaseCalculation) -> Offer | None:
    """None if the request passes on the numbers, cannot be scored, or would pass on no terms. Holds are ignored."""
    request, assessment = calculation.request, calculation.assessment
    if (asked := request.loan) is None or assessment.score is None:
        return None
    if assessment.on_the_numbers == Recommendation.APPROVE:
        return None

    def distance(candidate: tuple[str, Loan]) -> tuple[float, float]:
        name, loan = candidate
        change = abs(loan.amount / asked.amount - 1) + PRODUCT_WEIGHT * (name != request.product)
        return change + TERM_WEIGHT * abs(loan.term_months - asked.term_months) / max(asked.term_months, 12), loan.rate

    products: tuple[Product | None, ...] = calculation.policy.products or (None,)
    passing = [candidate for product in products for candidate in _passing(calculation, asked, product)]
    for name, loan in sorted(passing, key=distance)[:MOST_CONFIRMED]:
        offered = replace(calculation, request=replace(request, loan=loan, product=name))
        if offered.assessment.on_the_numbers == Recommendation.APPROVE:
            return Offer(name, loan, offered.assessment.grade, offered.analysis.value("debt_service_cover"))
    return None


def _passing(calculation: CaseCalculation, asked: Loan, product: Product | None) -> Iterator[tuple[str, Loan]]:
    least, most = (product.least_amount, product.most_amount) if product else (AMOUNT_STEP, asked.amount)
    shortest, longest = product.terms if product else (TERM_STEP, max(MAX_TERM_MONTHS, asked.term_months))
    top = max(min(asked.amount, most), least)
    step = AMOUNT_STEP * ceil(top / AMOUNTS_TRIED / AMOUNT_STEP)
    amounts = sorted(one for one in {least, top, *range(step, top, step)} if one >= least)
    terms = {shortest, longest, asked.term_months, *range(TERM_STEP, longest, TERM_STEP)}
    pairs = list(every_pair(amounts, sorted(term for term in terms if shortest <= term <= longest)))

    name, assessment = product.name if product else "", calculation.assessment
    facts = {**assessment.facts, "product": name or None, "frequency": (product or asked).frequency}
    assessment = replace(assessment, policy=calculation.policy.for_product(name), facts=facts)
    if product:
        loans = price_loans(assessment, product, pairs)
    else:
        loans = [replace(asked, amount=amount, term_months=term) for amount, term in pairs]
    stated = np.array([(one.term_months, one.rate, one.fees / 100, one.monthly_cost_of_a_cent) for one in loans]).T
    changed = dict(zip(("term_months", "rate", "fees", "unit_cost"), stated, strict=True))
    verdicts = assessment.recommend(with_loans(assessment.history, loans), **changed)
    return ((name, loan) for loan, verdict in zip(loans, verdicts, strict=True) if verdict == Recommendation.APPROVE)
