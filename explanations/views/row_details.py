"""Detail pages for one row (what-if, counterfactuals, methods and comparisons), and bulk explanations."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.money import to_text
from core.web.forms import cleaned
from core.web.templatetags.web import money, percent
from explanations import bars, charts, forms, queue_explanations, row_comparison
from explanations.dashboard_figures import TERMS
from explanations.models import AttributionComparison, StoredExplanation
from explanations.row_lists import export_explanations
from explanations.views.panel import visible_row
from explanations.what_if import find_counterfactuals, what_if
from ml.explainers.differences import Band
from transactions.learning.feature_groups import GROUP_NAMES
from transactions.ledger.categories import category_names
from transactions.ledger.models import Category, Customer, Transaction

TRAITS = {"counterparty": "Counterparty"} | {
    name: title for name, title in row_comparison.FEATURES.items() if name not in ("amount", "confidence")
}


def _page(request: UserRequest, name: str, row: Transaction, **context: Any) -> HttpResponse:
    return render(request, f"explanations/{name}.html", {"row": row, "names": category_names()} | context)


def _details(row: Transaction) -> dict[str, Any]:
    own = {"description": row.description, "amount": to_text(row.amount), "date": row.date}
    return own | {"bank": row.account.bank, "industry": row.customer.industry}


@Requires(read=Can.USE)
def try_changes(request: UserRequest, pk: int) -> HttpResponse:
    row = visible_row(request, pk)
    form = forms.WhatIfForm(_details(row) | request.GET.dict())
    result = what_if(row, form.changes()) if form.is_valid() else None
    if request.htmx:
        return _page(request, "what_if_result", row, form=form, result=result)
    target = forms.TargetForm()
    target.fields["target"].queryset = Category.objects.for_amount(row.amount)  # type: ignore[attr-defined]
    return _page(request, "what_if", row, form=form, result=result, target=target)


@Requires(read=Can.USE)
def counterfactuals(request: UserRequest, pk: int) -> HttpResponse:
    row, target = visible_row(request, pk), cleaned(forms.TargetForm(request.GET))["target"]
    ways = []
    for words, found in find_counterfactuals(row, target=target and target.code):
        changes = {name: to_text(value) if name == "amount" else value for name, value in found.changes.items()}
        ways.append((words, found, urlencode(changes)))
    return _page(request, "counterfactuals", row, ways=ways, target=target)


@Requires(read=Can.USE, write=Can.CHANGE)
def attribution_methods(request: UserRequest, pk: int) -> HttpResponse:
    row, baseline = visible_row(request, pk), cleaned(forms.BaselineForm(request.GET))["baseline"]
    if request.method == "POST":
        queue_explanations.queue_attributions(row, baseline, by=request.user)
        return redirect(request.get_full_path())
    stored = queue_explanations.stored_attributions(row, baseline)
    context: dict[str, Any] = {
        "baseline": AttributionComparison.Baseline(baseline),
        "baselines": AttributionComparison.Baseline.choices,
    }
    job = stored and stored.job
    if (
        job
        and job.status != job.Status.DONE
        and (request.user.has_perm(Can.VIEW_ALL) or job.created_by == request.user)
    ):
        context["job"] = job
    if stored and stored.result:
        context |= _side_by_side(stored.result, row)
    return _page(request, "attribution_methods", row, attributions=stored, **context)


def _side_by_side(result: dict[str, Any], row: Transaction) -> dict[str, Any]:
    attributions = [result["methods"][name] for name in queue_explanations.METHOD_NAMES]
    largest = max(abs(value) for attribution in attributions for value in attribution["groups"].values())
    exact, shown = attributions[0]["groups"], _shown(row)
    return {
        "titles": queue_explanations.METHOD_NAMES.values(),
        "answers": attributions,
        "groups": {
            group: [
                bars.diverging(group, attribution["groups"][group], largest=largest) for attribution in attributions
            ]
            for group in sorted(exact, key=lambda group: -exact[group])
        },
        "traits": [(title, shown[name], result["likeness"][name]) for name, title in TRAITS.items()],
    }


def _shown(row: Transaction) -> dict[str, str]:
    terms = {name: getattr(row, f"get_{name}_display")() for name in ("kind", "channel", "tag", "recurrence")}
    others = {"counterparty": row.counterparty, "weekday": f"{row.date:%A}", "amount": money(row.amount)}
    return {name: str(value or "None") for name, value in (_details(row) | terms | others).items()}


@Requires(read=Can.USE)
def compare(request: UserRequest, pk: int) -> HttpResponse:
    row, search = visible_row(request, pk), forms.RowSearchForm(request.GET)
    offered = row_comparison.suggested_rows(row, user=request.user, text=cleaned(search)["q"])
    if "other" not in request.GET:
        return _page(request, "compare", row, search=search, offered=offered)
    other = visible_row(request, cleaned(forms.OtherRowForm(request.GET))["other"])
    comparison = row_comparison.compare(row, other)
    values = comparison.contrast.groups
    largest, sides = max(map(abs, values.values())), [_by_group(each) for each in (row, other)]
    differences = [
        (bars.diverging(GROUP_NAMES[group], values[group], largest=largest), sides[0][group], sides[1][group])
        for group in sorted(values, key=lambda group: -abs(values[group]))
    ]
    return _page(
        request, "compare", row, search=search, offered=offered, comparison=comparison, differences=differences
    )


def _by_group(row: Transaction) -> dict[str, str]:
    shown = _shown(row)
    found = [shown[name] for name in ("counterparty", "kind", "channel", "tag", "recurrence") if shown[name] != "None"]
    return shown | {"enrichment": ", ".join(found), "date": f"{row.date:%a %d %b %Y}", "customer": str(row.customer)}


@Requires(read=Can.USE)
def standing(request: UserRequest, pk: int) -> HttpResponse:
    row, form = visible_row(request, pk), forms.StandingForm(request.GET)
    params = cleaned(form)
    feature, context = params["feature"], dict[str, Any]()
    if found := row_comparison.position(row, user=request.user, **params):
        titles = [_band_title(feature, band) for band in found.standing.bands]
        urls = [f"{reverse('ledger:transactions')}?{urlencode(query)}" for query in found.queries]
        context = {
            "standing": found.standing,
            "value": _value_title(feature, found.value),
            "median": None if found.standing.median is None else _value_title(feature, found.standing.median),
            "chart": charts.standing(
                found.standing, titles=titles, urls=urls, feature=row_comparison.FEATURES[feature]
            ),
        }
    return _page(request, "standing", row, form=form, feature=row_comparison.FEATURES[feature], **context)


def _band_title(feature: str, band: Band) -> str:
    ends = sorted((band.low, band.high), key=abs) if feature == "amount" else (band.low, band.high)
    return " to ".join(dict.fromkeys(_value_title(feature, end) for end in ends))


def _value_title(feature: str, value: Any) -> str:
    if feature == "amount":
        return money(abs(value))
    if feature == "confidence":
        return percent(value, 1)
    return TERMS[feature](value).label if value and feature in TERMS else str(value or "None")


@Requires(read=Can.USE, write=Can.CHANGE)
def bulk(request: UserRequest, pk: int) -> HttpResponseBase:
    customer = get_object_or_404(Customer.objects.visible_to(request.user), pk=pk)
    if request.method == "POST":
        queue_explanations.explain_in_bulk(customer, by=request.user)
        return redirect(request.path)
    if extension := request.GET.get("export"):
        response = export_explanations(customer, extension)
        record("export", customer, by=request.user, what="explanations", format=extension)
        return response
    stored = StoredExplanation.objects.filter(transaction__customer=customer)
    context = {
        "customer": customer,
        "rows": customer.transactions.ready().count(),
        "explained": stored.count(),
        "oldest": stored.order_by("created_at").values_list("created_at", flat=True).first(),
        "job": queue_explanations.bulk_job(customer, by=request.user),
    }
    return render(request, "explanations/bulk.html", context)
