from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, posted, showing_errors
from core.web.lists import list_page
from lending.cases.views.common import case_page, page_of, visible_case
from lending.monitoring import forms, reviews, tables
from lending.monitoring.filters import LoanReviewFilter, MonitoredLoanFilter
from lending.monitoring.models import LoanReview, MonitoredLoan, MonitoringPolicy
from lending.monitoring.policy_versions import set_monitoring_policy
from lending.monitoring.rules import MONITORING_FACTS

SHOWN_AT_HOME, VERSIONS_SHOWN = 8, 20


def visible_review(request: UserRequest, pk: int) -> LoanReview:
    return get_object_or_404(LoanReview.objects.visible_to(request.user).select_related("case__customer"), pk=pk)


@Requires(read=Can.VIEW_CASES)
def review_list(request: UserRequest) -> HttpResponseBase:
    filters = LoanReviewFilter(
        request.GET, LoanReview.objects.visible_to(request.user).select_related("case__customer")
    )
    table, export = tables.LoanReviewTable, tables.REVIEW_EXPORT
    return list_page(request, "monitoring/list.html", filters=filters, table=table, export=export)


@Requires(read=Can.VIEW_CASES)
def loan_list(request: UserRequest) -> HttpResponseBase:
    loans = MonitoredLoan.objects.visible_to(request.user).with_summary().select_related("case__customer")
    filters, table, export = MonitoredLoanFilter(request.GET, loans), tables.MonitoredLoanTable, tables.LOAN_EXPORT
    return list_page(request, "monitoring/list.html", filters=filters, table=table, export=export)


@Requires(read=Can.WORK_CASES)
def home_panel(request: UserRequest) -> HttpResponse:
    """One's own borrowers come first, but nobody's are left out: their analyst may be away."""
    waiting = LoanReview.objects.visible_to(request.user).open().select_related("case__customer")
    own = Q(case__assignee=request.user) | Q(case__decision__by=request.user)
    shown = [*waiting.filter(own)[:SHOWN_AT_HOME], *waiting.exclude(own)[:SHOWN_AT_HOME]]
    return render(request, "monitoring/home_panel.html", {"reviews": shown[:SHOWN_AT_HOME]})


@Requires(read=Can.VIEW_CASES)
def case_monitoring(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    loan = MonitoredLoan.objects.filter(case=case).with_summary().first()
    context = {
        "loan": loan,
        "facts": [(fact, loan.facts.get(name)) for name, fact in MONITORING_FACTS.items()] if loan else [],
        "reviews": LoanReview.objects.filter(case__customer=case.customer_id).order_by("-status", "-pk"),
    }
    return case_page(request, case, "monitoring", context, template="monitoring/case.html")


@Requires(read=Can.VIEW_CASES)
def review_detail(request: UserRequest, pk: int) -> HttpResponse:
    review = visible_review(request, pk)
    page = page_of(request, reviews.rows_behind(review).select_related("account", "category").order_by("date", "pk"))
    context = {
        "review": review,
        "page": page,
        "removed": len(review.row_ids) - page.paginator.count,
        "form": forms.CloseReviewForm(initial={"revision": review.revision}),
    }
    return case_page(request, review.case, "monitoring", context, template="monitoring/review.html")


@Requires(write=Can.WORK_CASES)
def close(request: UserRequest, pk: int) -> HttpResponse:
    review = visible_review(request, pk)
    reviews.close_review(review, **cleaned(forms.CloseReviewForm(request.POST)), by=request.user)
    messages.success(request, "The review is closed. It will not be raised again for the same rows.")
    return redirect("monitoring:case", review.case_id)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def policy(request: UserRequest) -> HttpResponse:
    in_force = MonitoringPolicy.objects.in_force()
    initial = {"offer_more_when": in_force.offer_more_when, "statement_name": in_force.statement_name}
    form = forms.MonitoringPolicyForm(posted(request), initial=initial | {"based_on": in_force.pk or 0})
    rules = forms.ReviewRuleFormSet(posted(request), initial=in_force.rules, prefix="rules")
    if form.is_valid() and rules.is_valid():
        with showing_errors(form):
            kept = [one.cleaned_data for one in rules if one.cleaned_data and not one.cleaned_data.get("DELETE")]
            changes = dict(form.cleaned_data)
            changes["rules"] = [{"name": one["name"], "when": one["when"]} for one in kept]
            reason, based_on = changes.pop("reason"), changes.pop("based_on")
            set_monitoring_policy(changes, reason=reason, based_on=based_on, by=request.user)
            messages.success(request, "The rules are changed, and every borrower is being checked again.")
            return redirect("monitoring:policy")
    versions = MonitoringPolicy.objects.select_related("created_by").order_by("-pk")[:VERSIONS_SHOWN]
    context = {"form": form, "rules": rules, "facts": MONITORING_FACTS, "versions": versions}
    return render(request, "monitoring/policy.html", context, status=400 if form.is_bound else 200)
