"""Studies of the live model as a whole, and other systems' predictions."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, showing_errors
from explanations import bars
from explanations.dashboard_filters import PopulationForm
from explanations.external_predictions import import_predictions, remove_predictions
from explanations.forms import ExternalPredictionsForm
from explanations.models import ExternalPredictions, Study
from explanations.queue_explanations import METHOD_NAMES
from explanations.studies import latest_study, start_study, try_proposal
from transactions.ledger.populations import labels_use_samples, population_context

MEASURES = ("shapley", "permutation", "ablation")


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def study(request: UserRequest, kind: str) -> HttpResponse:
    sample = labels_use_samples(cleaned(PopulationForm(request.GET))["sample"])
    if request.method == "POST":
        return redirect(start_study(kind, sample=sample, by=request.user))
    found = latest_study(kind, sample=sample)
    context = population_context(request) | {"study": found, "sample": sample, "method_names": METHOD_NAMES}
    context["query"] = request.GET.urlencode()
    if found and found.result and kind == Study.Kind.FEATURES:
        context["groups"] = _importance_bars(found.result["groups"])
    return render(request, f"explanations/{kind}.html", context)


def _importance_bars(groups: list[dict[str, Any]]) -> dict[str, list[bars.Bar]]:
    """Bars of absolute importance. The template colours negative values, where the model did better without a group."""
    largest = {measure: max(abs(row[measure] or 0) for row in groups) or 1 for measure in MEASURES}
    return {
        row["group"]: [
            bars.Bar(name, row[name] or 0, 0, 100 * abs(row[name] or 0) / largest[name]) for name in MEASURES
        ]
        for row in groups
    }


@Requires(write=Can.TRAIN)
def train_proposal(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Study.objects.visible_to(request.user), pk=pk)
    try_proposal(found, by=request.user)
    return redirect(found)


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def external_predictions(request: UserRequest) -> HttpResponse:
    form = (
        ExternalPredictionsForm(request.POST, request.FILES) if request.method == "POST" else ExternalPredictionsForm()
    )
    if form.is_valid():
        with showing_errors(form):
            import_predictions(**form.cleaned_data, by=request.user)
            return redirect("explanations:systems")
    imported = ExternalPredictions.objects.visible_to(request.user).defer("waiting").select_related("job", "created_by")
    context = {"form": form, "systems": imported.order_by("-pk")}
    return render(request, "explanations/external_predictions.html", context, status=400 if form.errors else 200)


@Requires(write=Can.TRAIN)
def remove_external_predictions(request: UserRequest, pk: int) -> HttpResponse:
    predictions = get_object_or_404(ExternalPredictions.objects.visible_to(request.user), pk=pk)
    remove_predictions(predictions, by=request.user)
    messages.success(request, f"Removed the predictions of {predictions}.")
    return redirect("explanations:systems")
