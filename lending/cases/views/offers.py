"""The best offer for a request that does not pass."""

from decimal import Decimal

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import ConflictError
from lending.cases import workflow
from lending.cases.assessments import assess_case
from lending.cases.views.common import case_page, visible_case
from lending.scoring.offers import Offer, find_offer


@Requires(read=Can.VIEW_CASES, write=Can.WORK_CASES)
def offer(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    calculation = assess_case(case)
    best = find_offer(calculation)
    if request.method != "POST":
        return case_page(request, case, "offer", {"calculation": calculation, "offer": best, "seen": _terms(best)})
    if best is None or request.POST.get("seen") != _terms(best):
        raise ConflictError("The offer changed after this page was loaded. Look at it again.")
    case.product, case.amount, case.term_months = best.product, best.loan.amount, best.loan.term_months
    case.rate = Decimal(f"{best.loan.rate:.3f}")
    workflow.save_case(case, by=request.user)
    messages.success(request, "The request now has the offer's terms.")
    return redirect(case)


def _terms(best: Offer | None) -> str:
    return f"{best.product} {best.loan}" if best else ""
