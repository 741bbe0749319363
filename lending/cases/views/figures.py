"""A case's figures, the rows behind them, and an analyst's corrections."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.jobs.models import Job
from core.money import to_decimal
from core.web.exports import csv_response
from core.web.forms import cleaned, form_page, posted, showing_errors
from lending.cases import adjustments, charts, forms, questions
from lending.cases.assessments import assess_case, case_of, case_scorecard, coverages_of
from lending.cases.comparisons import compared_case
from lending.cases.figure_rows import select_rows, transactions_by_id
from lending.cases.json_reports import cash_flow_report
from lending.cases.memos import month_table
from lending.cases.models import Adjustment, Case
from lending.cases.next_steps import next_steps
from lending.cases.views.common import (
    HEADLINES,
    case_page,
    headlines,
    page_of,
    page_of_rows,
    redirect_back,
    visible_case,
)
from lending.cashflow.analysis import Analysis, deducted_drawings
from lending.cashflow.figures import FLOW_NAMES
from lending.cashflow.flows import FLOW, Flow
from lending.cashflow.transfers import Pair, unexplained_matches
from lending.policy.models import PolicyVersion
from transactions.ledger.categories import category_names
from transactions.review.label_outcomes import announce

QUESTIONS_SHOWN = 20
MATCHES_SHOWN = 10


class Step(NamedTuple):
    title: str
    amount: int
    figure: str


@Requires(read=Can.VIEW_CASES)
def overview(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    if case.is_summary:
        side = compared_case(case, PolicyVersion.objects.in_force(), case_scorecard(case))
        return case_page(request, case, "summary", {"side": side})
    calculation = assess_case(case)
    analysis = calculation.analysis
    report = cash_flow_report(analysis, {})
    context: dict[str, Any] = {
        "calculation": calculation,
        "analysis": analysis,
        "report": report,
        **month_table(report),
        "headlines": headlines(calculation),
        "next_steps": next_steps(case, calculation)
        if case.is_workable and request.user.has_perm(Can.WORK_CASES)
        else [],
        "bridge_steps": [(flow, FLOW_NAMES[flow].lower()) for flow, _ in analysis.bridge],
        "payers": analysis.payers.rows() if analysis.value("true_revenue") else [],
        "others": [figure for key, figure in analysis.figures.items() if key not in HEADLINES],
        "cover_steps": list(_cover_steps(analysis)),
        "our_loans": [(case_of(one), one) for one in analysis.unseen_commitments],
        "accounts": _accounts(case, analysis),
        "importing": Job.objects.unfinished().filter(pk__in=case.customer.statements.unready().values("job")).first(),
        "adjustments": case.adjustments.select_related("by"),
        "earlier": case.customer.cases.exclude(pk=pk).with_approved_terms().order_by("-applied_on"),
    }
    if analysis.value("gross_credits") is not None:
        context |= {"monthly": charts.monthly(case, analysis), "bridge": charts.bridge(case, analysis)}
    if analysis.value("average_daily_balance") is not None:
        context["daily_balance"] = charts.daily_balance(case, analysis)
    return case_page(request, case, "detail", context)


def _cover_steps(analysis: Analysis) -> Iterator[Step]:
    """The annualised steps from revenue down to the surplus available for repayments."""
    if analysis.value("yearly_surplus") is None:
        return
    rows, length = analysis.rows, analysis.coverage.length
    deducted = rows.filter(FLOW.eq(Flow.DRAWINGS), deducted_drawings(analysis.standards))
    owners = "Owner's drawings" if analysis.standards.deduct_all_drawings else "Private bills, cash and gambling"
    totals = [
        Step("Revenue a year", int(analysis.value("true_revenue") or 0), "true_revenue"),
        Step("Operating expenses", -int(analysis.value("operating_expenses") or 0), "operating_expenses"),
        Step("Tax paid", -int(analysis.value("tax_payments") or 0), "tax_payments"),
        Step(owners, int(deducted["amount"].sum()), "drawings"),
    ]
    if adjusted := int(rows["surplus"].sum()) - sum(step.amount for step in totals):
        totals.append(Step("Analysts' adjustments", adjusted, "yearly_surplus"))
    yield from (step._replace(amount=step.amount * 365 // length) for step in totals)
    if not analysis.standards.deduct_all_drawings:
        count = analysis.surpluses.owners_without_wages
        title = f"Living allowance for {count} owner{pluralize(count)} not on wages"
        yield Step(title, -int(analysis.value("living_allowance") or 0), "living_allowance")


def _accounts(case: Case, analysis: Analysis) -> list[dict[str, Any]]:
    coverages = list(coverages_of(case))
    return [
        {
            "account": account,
            "coverages": [coverage for coverage in coverages if str(coverage.account_id) == account.key],
            "gaps": [gap for gap in analysis.coverage.gaps if gap.account == account.key],
            "negative_days": analysis.negative_days_by_account.get(account.key),
        }
        for account in analysis.books.accounts
    ]


@Requires(read=Can.VIEW_CASES)
def rows(request: UserRequest, pk: int) -> HttpResponseBase:
    case = visible_case(request, pk)
    analysis = assess_case(case).analysis
    title, chosen = select_rows(analysis, request.GET)
    if request.GET.get("export"):
        record("export", case, by=request.user, what="case rows", format="csv")
        names = pl.col("category").cast(pl.String).replace(category_names())
        columns = chosen.select(
            "id", "date", "description", "category", "source", "flow", "amount", name=names
        ).iter_rows()
        exported = ((*row, FLOW_NAMES[flow], to_decimal(amount), name) for *row, flow, amount, name in columns)
        headings = ["id", "date", "description", "category", "source", "counted_as", "amount", "category_name"]
        return csv_response(f"case-{pk}-rows", headings, exported)
    adds_up = analysis.value("gross_credits") is not None
    context = {
        "title": title,
        "flows": FLOW_NAMES.items(),
        **page_of_rows(request, analysis, chosen),
        "figure": analysis.figures.get(request.GET.get("figure", "")),
        "money_in": chosen["amount"].clip(lower_bound=0).sum() if adds_up else None,
        "money_out": -chosen["amount"].clip(upper_bound=0).sum() if adds_up else None,
    }
    return case_page(request, case, "rows", context)


@Requires(read=Can.VIEW_CASES)
def review(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    calculation = assess_case(case)
    shown = calculation.questions[:QUESTIONS_SHOWN]
    context = {
        "calculation": calculation,
        "headlines": headlines(calculation),
        "questions": questions.payer_prompts(shown),
        "account_questions": questions.account_questions(case, calculation),
        "more": len(calculation.questions) - len(shown),
    }
    return case_page(request, case, "review", context)


@Requires(read=Can.VIEW_CASES)
def transfers(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    analysis = assess_case(case).analysis
    page = page_of(request, _latest_first(analysis))
    matches = unexplained_matches(analysis.rows.filter(~pl.col("paired") & ~pl.col("in_dishonour")))[:MATCHES_SHOWN]
    legs = transactions_by_id([leg for pair in (*page, *matches) for leg in pair[:2]])
    context = {
        "analysis": analysis,
        "page": page,
        "pairs": [(legs[debit], legs[credit], cue) for debit, credit, cue in page],
        "matches": [(legs[debit], legs[credit], cue) for debit, credit, cue in matches],
    }
    return case_page(request, case, "transfers", context)


def _latest_first(analysis: Analysis) -> list[Pair]:
    sent_on = dict(analysis.rows.filter("paired").select("id", "date").iter_rows())
    return sorted(analysis.transfers.pairs, key=lambda pair: (sent_on[pair.debit], pair.debit), reverse=True)


@Requires(write=Can.WORK_CASES)
def pair(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    adjustments.set_transfer_pair(case, **cleaned(forms.PairForm(request.POST)), by=request.user)
    return redirect_back(request, case)


@Requires(write=Can.WORK_CASES)
def correct_row(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    announce(request, adjustments.correct_row(case, **cleaned(forms.RowCorrectionForm(request.POST)), by=request.user))
    return redirect_back(request, case)


@Requires(write=Can.WORK_CASES)
def correct_payer(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    correction = cleaned(forms.PayerCorrectionForm(request.POST))
    announce(request, adjustments.correct_payer(case, **correction, by=request.user))
    return redirect_back(request, case)


@Requires(write=Can.WORK_CASES)
def answer_account(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    answer = cleaned(forms.AccountAnswerForm(request.POST))
    account = get_object_or_404(case.customer.accounts, pk=answer["account"])
    if action := adjustments.answer_account(case, account, is_private=answer["is_private"], by=request.user):
        announce(request, action)
    else:
        messages.success(request, f"Saved. The unreviewed rows of {account} are being classified again.")
    return redirect_back(request, case)


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def adjust(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    form = forms.AdjustmentForm(posted(request), initial=request.GET.dict())
    if form.is_valid():
        with showing_errors(form):
            adjustments.adjust(case, **form.cleaned_data, by=request.user)
            return redirect(case)
    kind, target = form["kind"].value(), form["target"].value() or ""
    is_chosen_here = kind in (Adjustment.Kind.DRAWINGS, Adjustment.Kind.POSITION)
    intro = "" if is_chosen_here else adjustments.describe_target(case, kind, target)
    return form_page(request, form, title=f"{adjustments.TITLES[kind]}: {case.customer}", submit="Save", intro=intro)


@Requires(write=Can.WORK_CASES)
def undo_adjustment(request: UserRequest, pk: int) -> HttpResponse:
    adjustment = get_object_or_404(Adjustment, pk=pk, case__in=Case.objects.visible_to(request.user))
    adjustments.undo_adjustment(adjustment, by=request.user)
    return redirect_back(request, adjustment.case)
