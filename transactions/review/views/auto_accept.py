from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import posted, showing_errors
from ml.validation import count_judgements
from transactions.review import accept_policy, accept_thresholds, spot_checks, tasks
from transactions.review.forms import AcceptPolicyForm

USUAL_PRECISIONS = (0.9, 0.95, 0.98, 0.99)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def auto_accept(request: UserRequest) -> HttpResponse:
    target = accept_thresholds.target_precision()
    form = AcceptPolicyForm(posted(request), initial={"precision": target and round(target * 100, 3)})
    if form.is_valid():
        with showing_errors(form):
            typed = form.cleaned_data["precision"]
            accept_policy.set_precision(None if typed is None else round(typed / 100, 5), by=request.user)
            return redirect("review:auto_accept")
    precisions = sorted({*USUAL_PRECISIONS, target or USUAL_PRECISIONS[0]})
    versions = []
    for version in accept_thresholds.live_classifiers().order_by("is_sample"):
        labels = accept_thresholds.held_out_labels(version)
        versions.append(
            (
                version,
                count_judgements(labels),
                [(each, accept_thresholds.find_threshold(labels, each)) for each in precisions],
            )
        )
    context = {
        "form": form,
        "wanted": target,
        "versions": versions,
        "measured": {"real": spot_checks.measured_accuracy(), "sample": spot_checks.measured_accuracy(sample=True)},
        "job": tasks.apply_accept_policy.jobs().order_by("created_at").last(),
    }
    return render(request, "review/auto_accept.html", context, status=400 if form.errors else 200)


@Requires(write=Can.REVIEW)
def draw_checks(request: UserRequest) -> HttpResponse:
    drawn = spot_checks.draw_checks()
    messages.info(
        request, f"Drew {drawn} more at random, from all customers." if drawn else "There are no more to draw."
    )
    return redirect("review:spot_checks")
