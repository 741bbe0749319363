"""What more a borrower could be offered."""

from lending.cashflow.loans import Loan
from lending.scoring.calculation import CaseCalculation
from lending.scoring.offers import Offer, find_offer
from lending.scoring.policy import Recommendation

AMOUNT_STEP, SMALLEST_AMOUNT = 1000_00, 5000_00


def find_further_loan(borrower: CaseCalculation, *, product: str) -> Offer | None:
    """About the largest loan that the policy would approve with no hold, on top of every debt in `borrower`.

    It is for `product` if that is still sold, and over the usual term or the nearest that passes.
    """
    policy, affordable = borrower.policy, int(borrower.analysis.value("largest_affordable_loan") or 0)
    if (amount := affordable // AMOUNT_STEP * AMOUNT_STEP) < SMALLEST_AMOUNT:
        return None
    sold = policy.product(product) or next(iter(policy.products), None)
    asking = borrower.for_product(sold.name if sold else "")
    loan = asking.price(amount, policy.usual_term_months) or Loan(amount, policy.usual_term_months, policy.usual_rate)
    asking = asking.for_loan(loan)
    if offer := find_offer(asking):
        asking = asking.for_product(offer.product).for_loan(loan := offer.loan)
    if asking.assessment.recommendation != Recommendation.APPROVE or loan.amount < SMALLEST_AMOUNT:
        return None
    return Offer(asking.request.product, loan, asking.assessment.grade, asking.analysis.value("debt_service_cover"))
