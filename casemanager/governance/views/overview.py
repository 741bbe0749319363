from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from casemanager.governance.forms import DayForm, LimitsForm
from casemanager.governance.history import live_on
from casemanager.governance.limits import save_limits
from casemanager.governance.model_kinds import CHALLENGED, MODEL_ADAPTERS
from casemanager.governance.models import DriftRun, Incident, Limits, Promotion
from casemanager.governance.validation import latest_validation
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, posted
from lending.cases.models import Decision
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.ledger.populations import population_context

Kind = ModelVersion.Kind
MAX_SHOWN = 100


def _attention() -> dict[str, Any]:
    return {
        "incidents": Incident.objects.filter(resolved_at=None).select_related("owner").order_by("-pk")[:10],
        "waiting": Promotion.objects.filter(status=Promotion.Status.WAITING).select_related("version", "by"),
    }


@Requires(read=Can.VIEW_ALL)
def overview(request: UserRequest) -> HttpResponse:
    context = population_context(request)
    models = []
    for kind in Kind:
        version = live_version(kind, sample=context["sample"])
        if kind in CHALLENGED and not version:
            continue
        validation = latest_validation(kind, version, sample=context["sample"])
        models.append({"kind": kind, "version": version, "terms": MODEL_ADAPTERS[kind].terms, "validation": validation})
    run = DriftRun.objects.filter(is_sample=context["sample"]).order_by("pk").last()
    verdicts = [group["verdict"] for group in run.groups] if run else []
    drift = {verdict: verdicts.count(verdict) for verdict in ("breach", "within", "partial", "unknown")}
    return render(
        request, "governance/overview.html", context | _attention() | {"models": models, "run": run, "drift": drift}
    )


@Requires(read=Can.VIEW_ALL)
def home_panel(request: UserRequest) -> HttpResponse:
    context = _attention()
    return render(request, "governance/attention.html", context) if any(context.values()) else HttpResponse()


@Requires(read=Can.VIEW_ALL)
def history(request: UserRequest) -> HttpResponse:
    context = population_context(request)
    sample, day = context["sample"], cleaned(DayForm(request.GET))["date"] or timezone.localdate()
    decisions = Decision.objects.filter(at__date=day, case__customer__is_sample=sample).order_by("-pk")
    shown = list(decisions.select_related("case__customer", "scorecard", "by").without_snapshots()[:MAX_SHOWN])
    classifiers = ModelVersion.objects.in_bulk({pk for decision in shown for pk in decision.classifiers})
    changes = Promotion.objects.filter(is_sample__in={False, sample}).order_by("-pk")
    context |= {
        "day": day,
        "live": [(kind.label, live_on(day, kind, sample=sample), MODEL_ADAPTERS[kind].terms.default) for kind in Kind],
        "decisions": [(one, [classifiers[pk] for pk in one.classifiers if pk in classifiers]) for one in shown],
        "changes": changes.select_related("version", "previous", "by", "second")[:MAX_SHOWN],
    }
    return render(request, "governance/history.html", context)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def limits(request: UserRequest) -> HttpResponse:
    form = LimitsForm(posted(request), instance=Limits.in_force())
    if form.is_valid():
        save_limits(form.instance, by=request.user)
        messages.success(request, "The limits are saved. They apply from the next check.")
        return redirect("governance:limits")
    return render(request, "governance/limits.html", {"form": form}, status=400 if form.errors else 200)
