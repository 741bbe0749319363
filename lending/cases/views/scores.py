"""Why a case scored as it did, and how it stands among the others."""

from itertools import zip_longest

from django.http import HttpResponse
from django.shortcuts import render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned
from lending.cases import charts, comparisons, forms
from lending.cases.assessments import assess_case, case_scorecard
from lending.cases.figure_rows import transactions_by_id
from lending.cases.portfolio import group_portfolio
from lending.cases.views.common import case_page, visible_case
from lending.policy.scorecards import live_scorecard
from lending.scoring.score_attribution import month_effects, row_effects
from transactions.ledger.populations import population_context

MAX_CASE_CHOICES = 200


@Requires(read=Can.VIEW_CASES)
def score(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    calculation = assess_case(case)
    analysis, assessment = calculation.analysis, calculation.assessment
    if assessment.score is None:
        return case_page(request, case, "score", {"calculation": calculation})
    peers_form = forms.PeersForm(request.GET)
    peers, contrasts = comparisons.against_peers(case, assessment, peers_form.group())
    months, rows = month_effects(analysis, assessment), row_effects(analysis, assessment)
    transactions = transactions_by_id([effect.row for effect in rows])
    others = comparisons.comparable_cases(case).exclude(pk=pk).select_related("customer")
    context = {
        "calculation": calculation,
        "version": case_scorecard(case),
        "live": live_scorecard(sample=case.customer.is_sample),
        "peers_form": peers_form,
        "peers": peers,
        "lines": zip_longest(assessment.lines, contrasts),
        "peers_chart": charts.differences(case, contrasts, title="Points above or below the peers' mean"),
        "months": months,
        "months_chart": charts.month_points(case, months),
        "rows": [(transactions[effect.row], effect.points) for effect in rows],
        "similar": comparisons.similar_cases(case, assessment),
        "others": others.order_by("-pk")[:MAX_CASE_CHOICES],
    }
    return case_page(request, case, "score", context)


@Requires(read=Can.VIEW_CASES)
def compare(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    other = visible_case(request, cleaned(forms.OtherCaseForm(request.GET))["other"])
    mine, theirs, contrasts = comparisons.side_by_side(case, other)
    context = {
        "other": other,
        "sides": [mine, theirs],
        "contrasts": contrasts,
        "gap": sum(contrast.difference for contrast in contrasts),
        "chart": charts.differences(case, contrasts, title=f"Points above or below {other}"),
        "figures": list(zip(mine.figures, theirs.figures, strict=False)),
    }
    return case_page(request, case, "compare", context)


@Requires(read=Can.VIEW_ALL)
def portfolio(request: UserRequest) -> HttpResponse:
    population = population_context(request)
    groups = group_portfolio(sample=population["sample"])
    context = {"groups": groups, "chart": charts.portfolio(groups), **population}
    return render(request, "cases/portfolio.html", context)
