from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casemanager.governance import incidents, tasks
from casemanager.governance.drift import describe_move, findings_of
from casemanager.governance.drift_signals import SIGNALS
from casemanager.governance.filters import IncidentFilter
from casemanager.governance.forms import IncidentAssignForm, ResolveForm
from casemanager.governance.models import DriftRun, Incident
from casemanager.governance.tables import IncidentTable
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.exports import Export
from core.web.forms import cleaned
from core.web.lists import list_page
from transactions.ledger.populations import population_context

SECTIONS = {"bank": "By bank", "industry": "By industry", "all": "All together"}
MAX_CASES = 200
EXPORT = Export(
    "incidents",
    {name: name for name in ("id", "title", "opened_at", "resolved_at", "resolution")} | {"owner": "owner__username"},
)


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def drift(request: UserRequest) -> HttpResponse:
    context = population_context(request)
    if request.method == "POST":
        tasks.enqueue_once(tasks.check_drift, by=request.user, sample=context["sample"])
        return redirect(request.get_full_path())
    run = DriftRun.objects.filter(is_sample=context["sample"]).order_by("pk").last()
    job = tasks.job_to_show(tasks.check_drift, sample=context["sample"])
    context |= {"run": run, "job": job, "signals": SIGNALS.values()}
    if run:
        rows = [_row(group, run) for group in run.groups]
        context["breaches"] = [row for row in rows if row["findings"]]
        context["sections"] = {title: _section(rows, by) for by, title in SECTIONS.items()}
    return render(request, "governance/drift.html", context)


def _section(rows: list[dict[str, Any]], by: str) -> dict[str, list[dict[str, Any]]]:
    theirs = [row for row in rows if row["by"] == by]
    return {
        "judged": [row for row in theirs if row["verdict"] != "unknown"],
        "too_small": [row for row in theirs if row["verdict"] == "unknown"],
    }


def _row(group: dict[str, Any], run: DriftRun) -> dict[str, Any]:
    def cell(name: str) -> dict[str, Any] | None:
        if (reading := group["readings"].get(name)) is None:
            return None
        return {**reading, "detail": "; ".join(describe_move(name, *move) for move in reading["moves"][:3])}

    return group | {
        "cells": list(map(cell, SIGNALS)),
        "findings": findings_of(group),
        "url": incidents.rows_url(group, run),
    }


@Requires(read=Can.VIEW_ALL)
def incident_list(request: UserRequest) -> HttpResponseBase:
    filters = IncidentFilter(request.GET, Incident.objects.select_related("owner"))
    return list_page(request, "governance/incidents.html", filters=filters, table=IncidentTable, export=EXPORT)


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def incident_detail(request: UserRequest, pk: int) -> HttpResponse:
    incident = get_object_or_404(Incident, pk=pk)
    if request.method == "POST":
        if "owner" in request.POST:
            incidents.assign(incident, by=request.user, **cleaned(IncidentAssignForm(request.POST)))
        else:
            incidents.resolve(incident, by=request.user, **cleaned(ResolveForm(request.POST)))
        messages.success(request, f"{incident} is saved.")
        return redirect(incident)
    context = {
        "incident": incident,
        "cases": incident.cases.select_related("customer").order_by("-pk")[:MAX_CASES],
        "assign": IncidentAssignForm(initial={"owner": incident.owner}),
        "resolve": ResolveForm(),
    }
    return render(request, "governance/incident.html", context)
