"""The evidence dashboard: how the model did against people's labels, for any selection of them."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import polars as pl
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.web.charts import Link
from core.web.lists import PAGE_ROWS, filter_context
from explanations import charts, dashboard_figures
from explanations.dashboard_filters import LABEL_KINDS, Selection, SelectionForm, select
from explanations.embedding_map import map_points
from explanations.row_lists import export_rows, listed_rows
from ml.validation import MIN_TEST_SIZE
from transactions.learning.charts import calibration, confusion
from transactions.ledger.categories import category_names
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.populations import population_context
from transactions.review.spot_checks import measured_accuracy

SORTABLE = ("date", "amount", "confidence")


def _query(request: UserRequest) -> dict[str, str]:
    return {name: value for name, value in request.GET.dict().items() if value and name in SelectionForm.base_fields}


def _linker(request: UserRequest) -> Link:
    path, query = reverse("explanations:rows"), _query(request)
    return lambda **narrower: f"{path}?{urlencode(query | narrower)}"


def _page(
    request: UserRequest, name: str, contents: Callable[[Selection], dict[str, Any]], **more: Any
) -> HttpResponse:
    """A bad filter is shown on its field, above an empty page."""
    form, query = SelectionForm(request.GET), _query(request)
    context = filter_context(form) | {"query": urlencode(query), "names": category_names()} | more
    if form.is_valid():
        selection = select(form)
        shared = {name: value for name, value in query.items() if name in TransactionFilter.base_filters}
        context |= population_context(request) | {"sample": selection.is_sample}
        context |= {"selection": selection, "ledger_query": urlencode(shared), "is_empty": selection.rows.is_empty()}
        context |= {} if selection.rows.is_empty() else contents(selection)
    return render(request, f"explanations/{name}.html", context)


@Requires(read=Can.VIEW_ALL)
def dashboard(request: UserRequest) -> HttpResponse:
    def contents(selection: Selection) -> dict[str, Any]:
        found, names, link = dashboard_figures.figures(selection), category_names(), _linker(request)
        return {
            "found": found,
            "too_few": found["labels"] < MIN_TEST_SIZE,
            "labelled_as": {
                title: found["labelled_as"][kind] for kind, title in LABEL_KINDS if kind in found["labelled_as"]
            },
            "spot_checks": measured_accuracy(sample=selection.is_sample),
            "right_url": link(outcome="right"),
            "wrong_url": link(outcome="wrong"),
            "categories": [row | {"urls": _outcome_links(row["category"], link)} for row in found["per_category"]],
            "confusion": confusion(found["confusion"], names, link),
            "calibration": calibration({"Model": found["calibration"]}, link, unit="rows"),
            "coverage": charts.coverage(found, link),
            "balance": charts.balance(found, names, link),
            "by_amount": charts.by_amount(found, link),
        }

    return _page(request, "dashboard", contents)


def _outcome_links(code: str, link: Link) -> dict[str, str]:
    return {
        "labelled": link(category=code),
        "true_positives": link(category=code, predicted=code),
        "false_positives": link(other_than=code, predicted=code),
        "false_negatives": link(category=code, predicted_other_than=code),
        "true_negatives": link(other_than=code, predicted_other_than=code),
    }


@Requires(read=Can.VIEW_ALL)
def rows(request: UserRequest) -> HttpResponseBase:
    if extension := request.GET.get("export"):
        response = export_rows(_ordered(request, select(SelectionForm(request.GET))).collect(), extension)
        record("export", by=request.user, what="evidence", format=extension, filters=sorted(_query(request)))
        return response

    def contents(selection: Selection) -> dict[str, Any]:
        page = Paginator(range(len(selection.rows)), PAGE_ROWS).get_page(request.GET.get("page"))
        ordered = _ordered(request, selection).slice(page.start_index() - 1, PAGE_ROWS)
        right = int(selection.rows["right"].sum())
        counts = {"total": len(selection.rows), "right": right, "wrong": len(selection.rows) - right}
        return {"rows": listed_rows(ordered.collect()), "page": page, "judgements": selection.judgements} | counts

    return _page(request, "rows", contents, export_formats=("csv", "xlsx"))


def _ordered(request: UserRequest, selection: Selection) -> pl.LazyFrame:
    order = request.GET.get("sort", "")
    if order.removeprefix("-") in SORTABLE:
        by, descending = [order.removeprefix("-"), "id"], [order.startswith("-"), False]
    else:  # Confident mistakes come first, since they are the most informative.
        by, descending = ["right", "confidence", "id"], [False, True, False]
    return selection.rows.lazy().sort(by, descending=descending)


@Requires(read=Can.VIEW_ALL)
def weak_spots(request: UserRequest) -> HttpResponse:
    def contents(selection: Selection) -> dict[str, Any]:
        link = _linker(request)
        slices = [each | {"url": link(**each["filters"])} for each in dashboard_figures.slices(selection)]
        return {"slices": slices, "accuracy": dashboard_figures.tally(selection.rows)["accuracy"]}

    return _page(request, "weak_spots", contents)


@Requires(read=Can.VIEW_ALL)
def suspects(request: UserRequest) -> HttpResponse:
    def contents(selection: Selection) -> dict[str, Any]:
        return {"rows": listed_rows(dashboard_figures.suspects(selection), *dashboard_figures.SUSPECT_COLUMNS)}

    return _page(request, "suspects", contents)


@Requires(read=Can.VIEW_ALL)
def embedding(request: UserRequest) -> HttpResponse:
    return _page(request, "embedding", lambda _: {})


@Requires(read=Can.VIEW_ALL)
def embedding_chart(request: UserRequest) -> HttpResponse:
    points = map_points(select(SelectionForm(request.GET)))
    context = {"points": len(points), "chart": charts.embedding(points, category_names())}
    return render(request, "explanations/map.html", context)
