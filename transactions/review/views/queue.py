"""The review queue. Its script updates the page optimistically, and then posts to these views."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import urlencode
from django_htmx.http import trigger_client_event

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, id_in_query
from transactions.ledger.models import Action, Category, Customer, Transaction
from transactions.review import corrections, spot_checks, undo_actions
from transactions.review.backlog import customers_to_review
from transactions.review.displays import with_displays
from transactions.review.forms import GroupForm, RowsForm, UndoForm
from transactions.review.label_outcomes import LabelOutcome
from transactions.review.models import SpotCheck
from transactions.review.queue import PAGE_SIZE, build_queue, next_customer, single_row_groups
from transactions.trials.assignment import record_decision, running_trial
from transactions.trials.forms import TicketForm
from transactions.trials.models import Trial

OTHER_CUSTOMERS, OPENED_ROWS, MAX_PAGES = 6, 200, 20


@Requires(read=Can.USE)
def queue(request: UserRequest) -> HttpResponse:
    user = request.user
    if request.GET.get("customer"):
        customer = get_object_or_404(Customer.objects.visible_to(user), pk=id_in_query(request, "customer"))
    elif (waiting := next_customer(user)) is not None:
        customer = waiting
    else:
        return render(request, "review/nothing_waiting.html")
    shown = PAGE_SIZE * min(id_in_query(request, "pages") or 1, MAX_PAGES)
    found = build_queue(customer, first=cleaned(RowsForm(request.GET))["ids"], shown=shown)
    trial = running_trial(Trial.Subject.REVIEW, user, sample=customer.is_sample)
    context = {
        "customer": customer,
        "customer_query": urlencode({"customer": customer.pk}),
        "others": customers_to_review(user).exclude(pk=customer.pk)[:OTHER_CUSTOMERS],
        "has_more": shown < min(found.group_count, PAGE_SIZE * MAX_PAGES),
        **found._asdict(),
        "groups": with_displays(found.groups, trial, sample=customer.is_sample),
        "in_trial": bool(trial),
    }
    return _screen(request, "review/queue.html", context)


@Requires(read=Can.USE)
def spot_check_queue(request: UserRequest) -> HttpResponse:
    checks = SpotCheck.objects.open().values("transaction")
    rows = Transaction.objects.visible_to(request.user).filter(pk__in=checks).order_by("spot_check")
    measured = {"real": spot_checks.measured_accuracy(), "sample": spot_checks.measured_accuracy(sample=True)}
    return _screen(request, "review/spot_checks.html", {"groups": single_row_groups(rows), "measured": measured})


@Requires(read=Can.USE)
def group_rows(request: UserRequest) -> HttpResponse:
    ids = cleaned(RowsForm(request.GET))["ids"][:OPENED_ROWS]
    rows = Transaction.objects.visible_to(request.user).filter(pk__in=ids).order_by("-date", "-pk")
    return render(request, "review/group_rows.html", {"rows": rows, "is_cut_short": len(ids) == OPENED_ROWS})


@Requires(write=Can.REVIEW)
def settle(request: UserRequest) -> HttpResponse:
    params = cleaned(GroupForm(request.POST))
    timing = cleaned(TicketForm(request.POST))
    done = corrections.label_group(by=request.user, **params)
    record_decision(rows=params["ids"], answer=params["category"].code, by=request.user, **timing)
    return _outcome(request, done.action, example=params["ids"][0])


@Requires(write=Can.REVIEW)
def undo(request: UserRequest) -> HttpResponse:
    """Undo the action that the page's button named, whatever has been done since."""
    named = cleaned(UndoForm(request.POST))["action"]
    action = get_object_or_404(Action.objects.visible_to(request.user), pk=named)
    done = undo_actions.undo(action, by=request.user)
    row = done.action.labels.values_list("transaction", flat=True).first()
    return trigger_client_event(_outcome(request, done.action), "restored", {"row": row})


def _outcome(request: UserRequest, action: Action, **more: Any) -> HttpResponse:
    context = {
        "outcome": LabelOutcome(action, request.user),
        "undoable": _undoable(request, id_in_query(request, "customer")),
    }
    return render(request, "review/queue_outcome.html", context | more)


def _undoable(request: UserRequest, customer: int) -> LabelOutcome | None:
    action = undo_actions.latest_undoable(by=request.user, customer=customer)
    return LabelOutcome(action, request.user) if action else None


def _screen(request: UserRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    context["undoable"] = _undoable(request, context["customer"].pk if "customer" in context else 0)
    if request.htmx:
        return render(request, "review/queue_refresh.html", context)
    return render(request, template, context | {"categories": Category.objects.active()})
