from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from transactions.access.guards import Requires, UserRequest
from transactions.access.roles import Can
from transactions.jobs.models import Job
from transactions.review import acceptance, policy, spot_checks, tasks
from transactions.review.forms import PolicyForm
from transactions.web.forms import posted, showing_errors

USUAL_PRECISIONS = (0.9, 0.95, 0.98, 0.99)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def auto_accept(request: UserRequest) -> HttpResponse:
    wanted = acceptance.wanted_precision()
    form = PolicyForm(posted(request), initial={"precision": wanted and round(wanted * 100, 3)})
    if form.is_valid():
        with showing_errors(form):
            typed = form.cleaned_data["precision"]
            policy.set_precision(None if typed is None else round(typed / 100, 5), by=request.user)
            return redirect("review:auto_accept")
    precisions = sorted({*USUAL_PRECISIONS, wanted or USUAL_PRECISIONS[0]})
    versions = []
    for version in acceptance.live_classifiers().order_by("is_sample"):
        labels = acceptance.evidence_for(version)
        versions.append((version, len(labels), [(each, acceptance.prove(labels, each)) for each in precisions]))
    context = {
        "form": form,
        "wanted": wanted,
        "versions": versions,
        "measured": {"real": spot_checks.measured_accuracy(), "sample": spot_checks.measured_accuracy(sample=True)},
        "job": Job.objects.filter(name=tasks.apply_accept_policy.name).order_by("created_at").last(),
    }
    return render(request, "review/auto_accept.html", context, status=400 if form.errors else 200)


@Requires(write=Can.REVIEW)
def draw_checks(request: UserRequest) -> HttpResponse:
    drawn = spot_checks.draw_checks()
    messages.info(
        request, f"Drew {drawn} more at random, from all customers." if drawn else "There are no more to draw."
    )
    return redirect("review:spot_checks")
