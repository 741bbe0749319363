"""What the pages of one case share."""

from typing import Any

import polars as pl
from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from core.access.guards import UserRequest
from core.access.roles import Can, users_who
from core.web.forms import referring_page
from core.web.lists import PAGE_ROWS
from lending.cases.figure_rows import display_rows
from lending.cases.models import Case
from lending.cases.signatories import eligible_deciders
from lending.cashflow.analysis import Analysis
from lending.cashflow.figures import Figure
from lending.cashflow.uncertainty import Range
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation

HEADLINES = ("true_revenue", "profit", "debt_service_cover", "largest_affordable_loan")
TABS = {
    "detail": "Overview",
    "review": "Review",
    "rows": "Transactions",
    "transfers": "Transfers",
    "score": "Score",
    "timeline": "Timeline",
    "memo": "Memo",
}
PARENT_TAB = {"compare": "score", "letter": "decision", "summary": "detail", "offer": "detail"}


def visible_case(request: UserRequest, pk: int) -> Case:
    return get_object_or_404(Case.objects.visible_to(request.user).select_related("customer", "assignee"), pk=pk)


def case_page(
    request: UserRequest, case: Case, tab: str, context: dict[str, Any], *, status: int = 200, template: str = ""
) -> HttpResponse:
    tabs = [(name, title, reverse(f"cases:{name}", args=[case.pk])) for name, title in TABS.items()]
    tabs.insert(-2, ("applicant", "Applicant", reverse("intake:applicant", args=[case.pk])))
    if case.is_summary:
        tabs = [one for one in tabs if one[0] in ("detail", "timeline")]
    if decision := case.latest_decision():
        tabs.append(("decision", "Decision", decision.get_absolute_url()))
    if case.appeals.exists():
        tabs.append(("appeal", "Appeal", reverse("cases:appeal", args=[case.pk])))
    if (case.status == Case.Status.APPROVED and case.decision_id) or (decision and case.offers.exists()):
        tabs.append(("loan_offer", "Offer", reverse("offers:case", args=[case.pk])))
    if (case.status == Case.Status.APPROVED and case.decision_id) or (decision and case.loan_reviews.exists()):
        tabs.append(("monitoring", "Monitoring", reverse("monitoring:case", args=[case.pk])))
    shared = {
        "case": case,
        "tab": tab,
        "latest_decision": decision,
        "may_work": case.is_workable and request.user.has_perm(Can.WORK_CASES),
        "asks_attributes": PolicyVersion.objects.in_force().policy.ask_protected_attributes,
        "tabs": tabs,
        "current_tab": PARENT_TAB.get(tab, tab),
    }
    if case.status == Case.Status.APPEALED:
        appeal_analysts = eligible_deciders(case)
        shared |= {
            "appeal_analysts": appeal_analysts,
            "is_own_appeal": shared["may_work"] and request.user not in appeal_analysts,
        }
        shared["admins"] = users_who(Can.ADMINISTER)
    return render(request, template or f"cases/{tab}.html", shared | context, status=status)


def headlines(calculation: CaseCalculation) -> list[tuple[Figure, Range | None]]:
    return [(calculation.analysis.figures[key], calculation.ranges.get(key)) for key in HEADLINES]


def page_of_rows(request: UserRequest, analysis: Analysis, rows: pl.DataFrame) -> dict[str, Any]:
    page = page_of(request, range(len(rows)))
    return {"page": page, "rows": display_rows(analysis, rows[list(page)])}


def page_of(request: UserRequest, items: Any) -> "Page[Any]":
    return Paginator(items, PAGE_ROWS).get_page(request.GET.get("page"))


def redirect_back(request: UserRequest, case: Case) -> HttpResponse:
    """Redirect to the referring page, or else to the case."""
    return redirect(referring_page(request) or case)
