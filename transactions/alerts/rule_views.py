"""Finding, writing, trying and proposing fraud rules."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from ml.symbolic.results import MIN_LABELS
from ml.symbolic.signals import SIGNALS
from ml.symbolic.tree import DEFAULT_THRESHOLD, SymbolicRule
from transactions.alerts import charts, rulesets, tasks
from transactions.alerts.backtest import backtest_rule
from transactions.alerts.forms import FraudRuleForm, ProposalForm, RuleSearchForm
from transactions.alerts.models import RuleSearch
from transactions.alerts.rule_features import label_counts
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Transaction
from transactions.ledger.populations import population_context, request_uses_samples

SHOWN = 10


def population_url(page: str, *, sample: bool, **query: object) -> str:
    return f"{reverse(page)}?{urlencode({'sample': str(sample).lower(), **query})}"


def rules_with_links(version: ModelVersion | None, *, sample: bool) -> list[dict[str, Any]]:
    rules = rulesets.describe_all(rulesets.rules_of(version))
    queries = ({key: rule[key] for key in ("formula", "threshold", "name")} for rule in rules)
    return [
        rule | {"url": population_url("alerts:try", sample=sample, **query)}
        for rule, query in zip(rules, queries, strict=True)
    ]


@Requires(read=Can.VIEW_ALL)
def overview(request: UserRequest) -> HttpResponse:
    population = population_context(request)
    sample = population["sample"]
    live, proposed = rulesets.live_rules(sample=sample), rulesets.proposed_rules(sample=sample)
    labels = label_counts(sample=sample)
    context = {
        **population,
        "scope": f"?sample={str(sample).lower()}",
        "live": live,
        "live_rules": rules_with_links(live, sample=sample),
        "proposed": proposed,
        "proposed_rules": rules_with_links(proposed, sample=sample),
        "labels": labels,
        "least_labels": MIN_LABELS,
        "labels_needed": max(MIN_LABELS - labels.fraud, 0),
        "searches": RuleSearch.objects.filter(is_sample=sample).select_related("job").order_by("-pk")[:SHOWN],
        "versions": ModelVersion.objects.filter(kind=rulesets.KIND, is_sample=sample).order_by("-pk")[:SHOWN],
    }
    return render(request, "alerts/rules.html", context)


@Requires(read=Can.VIEW_ALL)
def version_panel(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, kind=rulesets.KIND, pk=pk)
    return render(request, "alerts/version_panel.html", {"rules": rules_with_links(version, sample=version.is_sample)})


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def new_search(request: UserRequest) -> HttpResponse:
    form = RuleSearchForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            return redirect(
                tasks.start_search(sample=request_uses_samples(request), by=request.user, **form.cleaned_data)
            )
    intro = "The search learns from the rows marked as fraud. You then choose among its rules."
    return form_page(request, form, title="Search for fraud rules", submit="Start search", intro=intro)


@Requires(read=Can.VIEW_ALL)
def search_detail(request: UserRequest, pk: int) -> HttpResponse:
    search = get_object_or_404(RuleSearch.objects.visible_to(request.user), pk=pk)
    front = [
        found
        | {
            "url": population_url(
                "alerts:try", sample=search.is_sample, formula=found["rule"], threshold=DEFAULT_THRESHOLD
            )
        }
        for found in search.front
    ]
    return render(request, "alerts/search.html", {"search": search, "front": front, "plot": charts.front_chart(front)})


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def rule_editor(request: UserRequest) -> HttpResponse:
    sample, proposing = request_uses_samples(request), request.method == "POST"
    form = ProposalForm(request.POST) if proposing else FraudRuleForm(request.GET if "formula" in request.GET else None)
    context: dict[str, Any] = {"form": form, "sample": sample, "signals": SIGNALS}
    if form.is_valid():
        rule = form.cleaned_data["rule"]
        with showing_errors(form):
            if proposing:
                return _propose(request, {form.cleaned_data["name"]: rule}, sample=sample)
            context |= _backtest_context(rule, name=form.cleaned_data["name"], sample=sample)
    template = "alerts/trial.html" if request.htmx else "alerts/try.html"
    return render(request, template, context, status=400 if proposing else 200)


@Requires(write=Can.TRAIN)
def remove_rule(request: UserRequest) -> HttpResponse:
    return _propose(request, {request.POST.get("name", ""): None}, sample=request_uses_samples(request))


@Requires(write=Can.DECIDE)
def check_stored(request: UserRequest) -> HttpResponse:
    return redirect(tasks.start_check(by=request.user))


def _propose(request: UserRequest, changes: dict[str, SymbolicRule | None], *, sample: bool) -> HttpResponse:
    version = rulesets.propose(changes, sample=sample, by=request.user)
    messages.success(
        request, f"The change is in version {version.number}, which takes effect once an admin makes it live."
    )
    return redirect(population_url("alerts:rules", sample=sample))


def _backtest_context(rule: SymbolicRule, *, name: str, sample: bool) -> dict[str, Any]:
    backtest, described = backtest_rule(rule, sample=sample), rulesets.describe(rule)
    rows = Transaction.objects.select_related("customer").in_bulk(backtest.examples)

    def url_at(threshold: float) -> str:
        return population_url("alerts:try", sample=sample, formula=described["formula"], threshold=threshold, name=name)

    return {
        "rule": described,
        "trial": backtest,
        "examples": [(rows[pk], verdict) for pk, verdict in backtest.examples.items() if pk in rows],
        "plot": charts.threshold_chart(backtest, threshold=rule.threshold, url_at=url_at),
    }
