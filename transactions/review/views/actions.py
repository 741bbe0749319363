"""The history of actions, what followed from one, and taking it back."""

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import trigger_client_event

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.lists import list_page
from transactions.ledger.models import Action
from transactions.review import undo_actions
from transactions.review.filters import ActionFilter
from transactions.review.history import SINGLE_NOTES
from transactions.review.label_outcomes import LabelOutcome, announce
from transactions.review.tables import ActionTable


@Requires(read=Can.USE)
def action_list(request: UserRequest) -> HttpResponseBase:
    related = ("by", "customer", "category", "undone_by", "undoes__category", "rule")
    actions = Action.objects.visible_to(request.user).select_related(*related)
    filters = ActionFilter(request.GET, actions.prefetch_related(*SINGLE_NOTES))
    return list_page(request, "review/list.html", filters=filters, table=ActionTable, context={"title": "History"})


@Requires(write=Can.REVIEW)
def undo(request: UserRequest, pk: int) -> HttpResponse:
    done = undo_actions.undo(_visible_action(request, pk), by=request.user)
    if request.htmx:
        return _render_outcome(request, done.action, "review/outcome.html")
    announce(request, done.action)
    return redirect(f"{reverse('review:actions')}?{request.GET.urlencode()}")


@Requires(read=Can.USE)
def outcome(request: UserRequest, pk: int) -> HttpResponse:
    return _render_outcome(request, _visible_action(request, pk), "review/outcome.html")


@Requires(read=Can.USE, write=Can.REVIEW)
def moved_rows(request: UserRequest, pk: int) -> HttpResponse:
    """The other rows that followed an action's labels. A POST keeps the labels to their own rows."""
    action = _visible_action(request, pk)
    if request.method == "POST":
        action = undo_actions.stop_teaching(action, by=request.user).action
    return _render_outcome(request, action, "review/moved_rows.html")


def _render_outcome(request: UserRequest, action: Action, template: str) -> HttpResponse:
    """Once the rows have stopped moving, the event `reclassified` tells the page to read them again."""
    shown = LabelOutcome(action, request.user)
    response = render(request, template, {"outcome": shown})
    is_final = shown.job is None or shown.job.is_finished
    return trigger_client_event(response, "reclassified") if is_final else response


def _visible_action(request: UserRequest, pk: int) -> Action:
    return get_object_or_404(Action.objects.visible_to(request.user), pk=pk)
