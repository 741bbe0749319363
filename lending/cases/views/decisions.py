"""Deciding a case, and what follows: the replay, letter, memo and appeal."""

from decimal import Decimal
from typing import Any

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, form_page, posted, showing_errors
from lending.cases import appeals, controls, decisions, decline_letters, forms, memos, replays, signatories
from lending.cases.assessments import assess_case, calculate_case
from lending.cases.figure_rows import NOT_COUNTED, display_rows, largest_first
from lending.cases.json_reports import full_report
from lending.cases.models import Case, Decision
from lending.cases.views.common import case_page, headlines, page_of_rows, visible_case

CHANGES_SHOWN = 8
APPEAL_FIGURES = ("true_revenue", "profit", "yearly_debt_cost", "debt_service_cover", "largest_affordable_loan")


def visible_decision(request: UserRequest, pk: int) -> Decision:
    return get_object_or_404(Decision.objects.visible_to(request.user).select_related("case__customer", "by"), pk=pk)


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def decide(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    form = forms.DecisionForm(posted(request), instance=_as_requested(case))
    if form.is_valid():
        with showing_errors(form):
            return redirect(decisions.decide(form.instance, by=request.user, seen=form.cleaned_data["seen"]))
    check = controls.preview(
        _as_requested(case, verdict=Decision.Verdict.APPROVE, by=request.user), viewer=request.user
    )
    calculation = check.as_shown
    context = {
        "form": form,
        "check": check,
        "may_decide": case.is_workable and not check.refusal,
        "calculation": calculation,
        "seen": decisions.fingerprint(calculation),
        "headlines": headlines(calculation),
    }
    return case_page(request, case, "decide", context, status=400 if form.errors else 200)


def _as_requested(case: Case, **fields: Any) -> Decision:
    terms = {"amount": case.amount, "term_months": case.term_months, "rate": case.rate}
    decision = Decision(case=case, frequency=Decision.Frequency.MONTHLY, **terms, **fields)
    if case.product and (loan := calculate_case(case).request.loan):
        decision.rate, decision.fees, decision.frequency = Decimal(f"{loan.rate:.3f}"), loan.fees, loan.frequency
    return decision


@Requires(read=Can.VIEW_CASES)
def decision_detail(request: UserRequest, pk: int) -> HttpResponse:
    decision = visible_decision(request, pk)
    context = memos.memo(decision.case, decision)
    if decision.state == Decision.State.WAITING and decision.case.status == Case.Status.AWAITING:
        context |= {"is_waiting": True, "seconders": signatories.eligible_seconders(decision)}
        if not signatories.why_not_send_back(decision, request.user):
            context |= {"form": forms.SecondOpinionForm(), "check": controls.preview(decision, viewer=request.user)}
    return case_page(request, decision.case, "decision", context)


@Requires(read=Can.VIEW_CASES)
def replay(request: UserRequest, pk: int) -> HttpResponse:
    return render(request, "cases/panels/replay.html", {"replay": replays.replay(visible_decision(request, pk))})


@Requires(write=Can.SECOND)
def second_opinion(request: UserRequest, pk: int) -> HttpResponse:
    decision = visible_decision(request, pk)
    decisions.give_second_opinion(decision, **cleaned(forms.SecondOpinionForm(request.POST)), by=request.user)
    return redirect(decision)


@Requires(read=Can.VIEW_CASES)
def letter(request: UserRequest, pk: int) -> HttpResponse:
    decision = visible_decision(request, pk)
    return case_page(
        request, decision.case, "letter", {"decision": decision, "letter": decline_letters.letter(decision)}
    )


@Requires(read=Can.VIEW_CASES)
def memo(request: UserRequest, pk: int) -> HttpResponseBase:
    case = visible_case(request, pk)
    if request.GET.get("export"):
        return memos.workbook(case, by=request.user)
    return case_page(request, case, "memo", memos.memo(case, memos.decision_for_memo(case)))


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def lodge_appeal(request: UserRequest, pk: int) -> HttpResponse:
    case, form = visible_case(request, pk), forms.AppealForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            appeals.lodge(case, grounds=form.cleaned_data["grounds"], by=request.user)
            return redirect("cases:appeal", pk)
    intro = "The decision stays on record as it was made. An analyst who had no part in it decides the appeal."
    return form_page(request, form, title=f"Appeal for {case.customer}", submit="Lodge appeal", intro=intro)


@Requires(read=Can.VIEW_CASES)
def appeal(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    lodged = case.appeals.select_related("decision__by").order_by("pk").last()
    if lodged is None:
        raise Http404
    calculation = assess_case(case)
    analysis, then, now = calculation.analysis, lodged.decision.result, full_report(calculation)
    changed = appeals.relabelled_since(lodged.decision, analysis)
    not_counted = largest_first(analysis.rows.filter(NOT_COUNTED)).sort("paired", maintain_order=True)
    context = {
        "appeal": lodged,
        "ruling": Decision.objects.in_force().filter(appeal=lodged).without_snapshots().first(),
        "then": then["assessment"],
        "now": now["assessment"],
        "figures": [(analysis.figures[key], then["figures"][key], now["figures"][key]) for key in APPEAL_FIGURES],
        **page_of_rows(request, analysis, not_counted),
        "changed": display_rows(analysis, largest_first(changed).head(CHANGES_SHOWN)),
        "changes": len(changed),
    }
    return case_page(request, case, "appeal", context)
