"""The history of actions, undo, and the status of the reclassification that follows a label."""

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import trigger_client_event

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.jobs.models import Job
from core.web.lists import list_page
from transactions.ledger.models import Action
from transactions.review import undo_actions
from transactions.review.filters import ActionFilter
from transactions.review.history import SINGLE_NOTES
from transactions.review.tables import ActionTable


@Requires(read=Can.USE)
def action_list(request: UserRequest) -> HttpResponseBase:
    related = ("by", "customer", "category", "undone_by", "undoes__category", "rule")
    actions = Action.objects.visible_to(request.user).select_related(*related)
    filters = ActionFilter(request.GET, actions.prefetch_related(*SINGLE_NOTES))
    return list_page(request, "review/list.html", filters=filters, table=ActionTable, context={"title": "History"})


@Requires(write=Can.REVIEW)
def undo(request: UserRequest, pk: int) -> HttpResponse:
    done = undo_actions.undo(get_object_or_404(Action.objects.visible_to(request.user), pk=pk), by=request.user)
    messages.success(request, done.message)
    return redirect(f"{reverse('review:actions')}?{request.GET.urlencode()}")


@Requires(read=Can.USE)
def reclassification_status(request: UserRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    response = render(request, "review/reclassification.html", {"job": job})
    return (
        trigger_client_event(response, "reclassified", {"moved": job.result.get("moved", 0)})
        if job.is_finished
        else response
    )
