"""Pages to view the lending policy, and to edit, preview and try a draft of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.web.forms import cleaned, posted, showing_errors
from lending.cases import charts
from lending.cases.forms import PreviewCaseForm
from lending.cases.models import Case
from lending.cases.policy_drafts import calculate_as_it_stood, try_draft
from lending.cases.policy_forms import PolicyEditor, PolicyForm, PolicyReasonForm
from lending.cases.views.common import visible_case
from lending.policy.models import PolicyVersion
from lending.policy.versions import set_policy
from lending.scoring.facts import FACTS
from lending.scoring.policy import EARLIER_DEFAULTS, Policy

CHANGES_SHOWN = 100
CASES_TO_PREVIEW = 50
REQUIRES_ADMIN = Requires(write=Can.ADMINISTER)


@Requires(read=Can.VIEW_ALL)
def policy(request: UserRequest) -> HttpResponse:
    history, before = [], Policy()
    for version in PolicyVersion.objects.select_related("created_by").order_by("pk"):
        history.append((version, list(_differences(before, version.policy))))
        before = version.policy
    context = {
        "in_force": PolicyVersion.objects.in_force(),
        "policy": before,
        "settings": PolicyForm.describe(before),
        "history": history[::-1],
        "has_earlier_defaults": before != _with_new_defaults(before),
    }
    return render(request, "cases/policy.html", context)


def _differences(before: Policy, after: Policy) -> Iterator[str]:
    for (label, old), (_, new) in zip(PolicyForm.describe(before), PolicyForm.describe(after), strict=True):
        if old != new:
            yield f"{label}: from {old} to {new}"
    yield from (f"Removed: {rule}" for rule in before.rules if rule not in after.rules)
    yield from (f"Added: {rule}" for rule in after.rules if rule not in before.rules)
    yield from (f"Withdrew {one.name}" for one in before.products if not after.product(one.name))
    for product in after.products:
        if product not in before.products:
            yield f"{'Changed' if before.product(product.name) else 'Added'} the product {product.name}"


def _with_new_defaults(policy: Policy) -> Policy:
    return replace(policy, **{name: getattr(Policy(), name) for name in EARLIER_DEFAULTS})


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def edit_policy(request: UserRequest) -> HttpResponse:
    in_force = PolicyVersion.objects.in_force()
    base = _with_new_defaults(in_force.policy) if "defaults" in request.GET else in_force.policy
    editor = PolicyEditor(posted(request), base)
    form = PolicyReasonForm(posted(request), initial={"based_on": in_force.pk or 0})
    if form.is_valid():
        with showing_errors(form):
            version = set_policy(editor.draft(), **form.cleaned_data, by=request.user)
            messages.success(request, f"{version} is in force.")
            return redirect("cases:policy")
    cases = Case.objects.filter(customer__accounts__isnull=False).distinct().select_related("customer")
    context = {
        "editor": editor,
        "form": form,
        "facts": [{"name": name, **fact._asdict()} for name, fact in FACTS.items()],
        "cases": cases.only("customer__name").order_by("-pk")[:CASES_TO_PREVIEW],
        "open_cases": Case.objects.open().count(),
    }
    return render(request, "cases/policy_edit.html", context, status=400 if form.errors else 200)


def _draft(request: UserRequest) -> Policy:
    return PolicyEditor(request.POST, PolicyVersion.objects.in_force().policy).draft()


@REQUIRES_ADMIN
def preview_policy(request: UserRequest) -> HttpResponse:
    context: dict[str, Any]
    try:
        case = visible_case(request, cleaned(PreviewCaseForm(request.POST))["case"])
        context = {"assessment": calculate_as_it_stood(case, _draft(request)).assessment}
    except InputError as error:
        context = {"error": error}
    return render(request, "cases/panels/policy_preview.html", context)


@REQUIRES_ADMIN
def try_policy(request: UserRequest) -> HttpResponse:
    context: dict[str, Any]
    try:
        result = try_draft(draft := _draft(request))
        chart = charts.cutoffs(result.cutoffs, pass_mark=draft.approve_from, with_defaults=bool(result.defaults))
        context = {"result": result, "changed": result.changed[:CHANGES_SHOWN], "chart": chart}
    except InputError as error:
        context = {"error": error}
    return render(request, "cases/panels/policy_draft.html", context)
