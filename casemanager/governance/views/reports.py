from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casemanager.governance import charts, tasks
from casemanager.governance.model_kinds import CHALLENGED, MODEL_ADAPTERS
from casemanager.governance.models import Promotion
from casemanager.governance.pareto_front import GOALS, measured_versions
from casemanager.governance.validation import latest_validation
from casemanager.governance.views.promotions import check_context
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.views import held_out_context
from transactions.ledger.populations import population_context

Kind = ModelVersion.Kind


def _kind_of(request: UserRequest) -> ModelVersion.Kind:
    asked = request.GET.get("kind", "")
    return Kind(asked) if asked in Kind.values else Kind.CLASSIFIER


def _validation_context(kind: str, version: ModelVersion | None, *, sample: bool) -> dict[str, Any]:
    job = tasks.job_to_show(tasks.validate_model, kind=kind, version=version.pk if version else 0, sample=sample)
    terms = MODEL_ADAPTERS[kind].terms
    return {
        "kind": kind,
        "version": version,
        "name": version or terms.default,
        "terms": terms,
        "validation": latest_validation(kind, version, sample=sample),
        "job": job,
    }


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def report(request: UserRequest, pk: int | None = None) -> HttpResponse:
    """Without a version, it is the report of the scorecard's default points."""
    version = None if pk is None else get_object_or_404(ModelVersion, pk=pk)
    kind, context = version.kind if version else Kind.SCORECARD, population_context(request)
    if version and version.is_sample:
        context = {"sample": True}
    if request.method == "POST":
        tasks.start_validation(kind, version, sample=context["sample"], by=request.user)
        return redirect(request.get_full_path())
    context |= _validation_context(kind, version, sample=context["sample"])
    if version:
        changes = Promotion.objects.filter(Q(version=version) | Q(previous=version)).order_by("pk")
        context |= {"changes": changes.select_related("version", "previous", "by", "second")}
        context |= check_context(version.change_checks.order_by("pk").last())
        context |= held_out_context(version) if version.is_classifier else {}
    return render(request, "governance/report.html", context)


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def fairness(request: UserRequest) -> HttpResponse:
    kind, context = _kind_of(request), population_context(request)
    version = live_version(kind, sample=context["sample"])
    is_measurable = bool(version) or kind == Kind.SCORECARD
    if request.method == "POST" and is_measurable:
        tasks.start_validation(kind, version, sample=context["sample"], by=request.user)
        return redirect(request.get_full_path())
    context |= _validation_context(kind, version, sample=context["sample"])
    attributes = context["validation"].fairness if context["validation"] else []
    asked = request.GET.get("by")
    chosen = max(attributes, key=lambda one: (one["name"] == asked, bool(one["parity"])), default=None)
    context |= {"kinds": Kind.choices, "is_measurable": is_measurable, "attribute": chosen}
    if chosen and chosen["cutoffs"]:
        context["cutoff_chart"] = charts.cutoffs(chosen["cutoffs"], context["terms"])
    return render(request, "governance/fairness.html", context)


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def choose(request: UserRequest) -> HttpResponse:
    kind, context = _kind_of(request), population_context(request)
    if request.method == "POST":
        tasks.enqueue_once(tasks.measure_versions, by=request.user, kind=kind, sample=context["sample"])
        return redirect(request.get_full_path())
    found, goals = measured_versions(kind, sample=context["sample"])
    titles = {name: goal.title or MODEL_ADAPTERS[kind].terms.accuracy for name, goal in GOALS.items()}
    context |= {
        "kind": kind,
        "kinds": [choice for choice in Kind.choices if choice[0] not in CHALLENGED],
        "choices": found,
        "titles": titles,
        "left_out": [title for name, title in titles.items() if name not in (*goals, "complexity")],
        "chart": charts.parallel(found, {name: titles[name] for name in goals}),
        "job": tasks.job_to_show(tasks.measure_versions, kind=kind, sample=context["sample"]),
    }
    return render(request, "governance/choose.html", context)
