"""The panel that says why a row got its category, and the labels behind its evidence."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django_htmx.http import trigger_client_event

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned
from explanations import bars
from explanations.examples import Origin, examples_of
from explanations.fix_labels import fix_labels
from explanations.forms import ExampleLabelsForm, FixForm
from explanations.reasons import plain_reasons, reason_in_force
from explanations.row_explanation import RowExplanation
from transactions.ledger.categories import category_names
from transactions.ledger.models import Category, Transaction

MAX_PROBABILITIES, MIN_PROBABILITY = 5, 0.005
NOTICEABLE = 0.05


def visible_row(request: UserRequest, pk: int) -> Transaction:
    return get_object_or_404(Transaction.objects.visible_to(request.user).select_related("customer", "account"), pk=pk)


@Requires(read=Can.USE)
def transaction_panel(request: UserRequest, pk: int) -> HttpResponse:
    row = visible_row(request, pk)
    report = RowExplanation.of(row, user=request.user, every_vote="every_vote" in request.GET)
    explanation, names = report.explanation, category_names()
    listed = report.supporters + report.opponents
    ranked = sorted(explanation.probabilities.items(), key=lambda item: -item[1])
    likely = min(max(sum(share >= MIN_PROBABILITY for _, share in ranked), 2), MAX_PROBABILITIES)
    start, *steps, total = bars.waterfall(explanation.base, explanation.groups)
    is_off = abs(row.confidence - explanation.confidence) > NOTICEABLE
    context = {
        "row": row,
        "report": report,
        "explanation": explanation,
        "names": names,
        "in_force": reason_in_force(row.source, names[row.category_id], report.reason),
        "has_moved": row.predicted_id != explanation.category or (row.source == Transaction.Source.MODEL and is_off),
        "likely": ranked[:likely],
        "unlikely": ranked[likely:],
        "start": start,
        "steps": steps,
        "total": total,
        "origins": bars.stacked(report.origins.items()),
        "unlisted": len(explanation.evidence) - len(listed),
        "unlisted_share": max(sum(report.origins.values()) - sum(vote.weight for vote in listed), 0),
    }
    return render(request, "explanations/panel.html", context)


@Requires(read=Can.USE)
def reason(request: UserRequest, pk: int) -> HttpResponse:
    row = visible_row(request, pk)
    examples = None
    if "examples" in request.GET:
        supporters = RowExplanation.of(row, user=request.user).supporters
        examples = [vote for vote in supporters if vote.origin != Origin.GENERAL][:3]
    context = {"reason": plain_reasons(Transaction.objects.filter(pk=pk))[pk].bookkeeper, "examples": examples}
    return render(request, "explanations/reason.html", context)


@Requires(read=Can.USE, write=Can.REVIEW)
def labels(request: UserRequest) -> HttpResponse:
    """The labels that one example stands for, and a form that changes them."""
    if request.method == "POST":
        params = cleaned(FixForm(request.POST))
        done = fix_labels(params["labels"], params["category"], by=request.user, note=params["note"])
        notice = {"text": done.message, "url": reverse("review:outcome", args=[done.action.pk])}
        return trigger_client_event(
            trigger_client_event(HttpResponse(status=204), "notify", notice), "evidence-changed"
        )
    ids = cleaned(ExampleLabelsForm(request.GET))["labels"]
    found = examples_of(ids, user=request.user)
    examples = [found[label] for label in ids if label in found and not found[label].masked]
    context = {
        "examples": examples,
        "labels": request.GET["labels"],
        "names": category_names(),
        "categories": Category.objects.for_amount(examples[0].amount or 0) if examples else (),
    }
    return render(request, "explanations/labels.html", context)
