"""Pages to view and edit the lending policy."""

from dataclasses import asdict

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from lending.cases import forms
from lending.cases.models import Case
from lending.policy.models import PolicyVersion
from lending.policy.versions import set_policy
from lending.scoring.policy import Policy


@Requires(read=Can.VIEW_ALL)
def policy(request: UserRequest) -> HttpResponse:
    history, before = [], forms.PolicyForm.describe(Policy())
    for version in PolicyVersion.objects.select_related("created_by").order_by("pk"):
        after = forms.PolicyForm.describe(version.policy)
        history.append((version, [(*old, new[1]) for old, new in zip(before, after, strict=True) if old != new]))
        before = after
    context = {"in_force": PolicyVersion.objects.in_force(), "settings": before, "history": history[::-1]}
    return render(request, "cases/policy.html", context)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def edit_policy(request: UserRequest) -> HttpResponse:
    form = forms.PolicyForm(posted(request), initial=asdict(PolicyVersion.objects.in_force().policy))
    if form.is_valid():
        with showing_errors(form):
            version = set_policy(form.policy(), reason=form.cleaned_data["reason"], by=request.user)
            messages.success(request, f"{version} is in force.")
            return redirect("cases:policy")
    intro = f"This changes how {Case.objects.open().count():,} open cases are assessed. Past decisions do not change."
    return form_page(request, form, title="Edit the lending policy", submit="Put in force", intro=intro)
