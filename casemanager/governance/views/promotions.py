from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from casemanager.governance import promotion, tasks
from casemanager.governance.change_checks import current_check, objections_to
from casemanager.governance.forms import PromoteForm, ReasonForm
from casemanager.governance.model_kinds import MODEL_ADAPTERS
from casemanager.governance.models import ChangeCheck, Promotion
from casemanager.governance.validation import latest_validation
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned
from lending.cases.models import Decision
from transactions.learning.models import ModelVersion

MAX_SHOWN = 20


@Requires(read=Can.VIEW_ALL, write=Can.PROMOTE)
def promotion_panel(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    if "roll_back" in request.POST:
        return _done(request, promotion.roll_back(version, by=request.user, **cleaned(ReasonForm(request.POST))))
    if request.method == "POST":
        return _done(request, promotion.promote(version, by=request.user, **cleaned(PromoteForm(request.POST))))
    waiting = version.promotions.filter(status=Promotion.Status.WAITING).first()
    check = waiting.change_check if waiting else None if version.is_live else current_check(version)
    job = tasks.job_to_show(tasks.check_candidate, version=pk)
    context = {
        "version": version,
        "terms": MODEL_ADAPTERS[version.kind].terms,
        "waiting": waiting,
        "promoted": version.is_live and promotion.promotion_of(version),
        "refused": version.promotions.filter(status=Promotion.Status.REFUSED).order_by("pk").last(),
        "job": job,
        "validation": latest_validation(version.kind, version, sample=version.is_sample),
        "objections": objections_to(check) if check else [],
        "has_second": promotion.second_approvers(request.user).exists(),
    }
    return render(request, "governance/promotion_panel.html", context | check_context(check))


def check_context(check: ChangeCheck | None) -> dict[str, Any]:
    """What governance/check.html needs."""
    shown = check.changed[:MAX_SHOWN] if check else []
    decisions = Decision.objects.select_related("case__customer").without_snapshots()
    found = decisions.in_bulk(pk for pk, _, _ in shown)
    return {"check": check, "changed": [(found[pk], before, after) for pk, before, after in shown if pk in found]}


@Requires(write=Can.TRAIN)
def check(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    job = tasks.enqueue_once(tasks.check_candidate, by=request.user, version=version.pk)
    return render(request, "jobs/progress.html", {"job": job, "then": "refresh"}) if request.htmx else redirect(job)


@Requires(write=Can.PROMOTE)
def approval(request: UserRequest, pk: int) -> HttpResponse:
    change, reason = get_object_or_404(Promotion, pk=pk), cleaned(ReasonForm(request.POST))["reason"]
    approves = "approve" in request.POST
    return _done(request, promotion.give_approval(change, approves=approves, reason=reason, by=request.user))


def _done(request: UserRequest, change: Promotion) -> HttpResponse:
    outcomes = {
        Promotion.Status.DONE: f"{change.version} is live." if change.version else f"{change.previous} is withdrawn.",
        Promotion.Status.WAITING: "The change is material, so it goes live once another admin approves it.",
        Promotion.Status.REFUSED: f"{change.version} will not go live.",
    }
    messages.success(request, outcomes[Promotion.Status(change.status)])
    return HttpResponseClientRefresh() if request.htmx else redirect(change.version or "learning:versions")
