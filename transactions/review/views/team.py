"""Team pages: progress by customer, questions and disagreements."""

from datetime import timedelta

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned
from core.web.lists import list_page
from transactions.ledger.models import Customer, Label
from transactions.ledger.models.customers import of_visible_customers
from transactions.review.backlog import customers_to_review
from transactions.review.disagreements import disagreements
from transactions.review.filters import DisagreementFilter, ProgressFilter
from transactions.review.forms import SettleForm
from transactions.review.label_outcomes import announce
from transactions.review.models import Note, SavedView, SpotCheck
from transactions.review.settle_disagreements import settle
from transactions.review.tables import DisagreementTable, ProgressTable

SHOWN = 5
ANSWERS_SHOWN_FOR = timedelta(days=7)


@Requires(read=Can.USE)
def home_panel(request: UserRequest) -> HttpResponse:
    user = request.user
    notes = Note.objects.visible_to(user).select_related("transaction", "action__by", "answered_by__by")
    context = {
        "customers": customers_to_review(user).count(),
        "questions": notes.open_questions().filter(asked_of=user).order_by("pk")[: 4 * SHOWN],
        "answered": notes.filter(action__by=user, answered_by__at__gte=timezone.now() - ANSWERS_SHOWN_FOR)[:SHOWN],
        "spot_checks": SpotCheck.objects.visible_to(user).open().count(),
        "disagreements": disagreements(user).count() if user.has_perm(Can.SUPERVISE) else 0,
        "views": SavedView.objects.visible_to(user),
    }
    return render(request, "review/home_panel.html", context)


@Requires(read=Can.USE)
def progress(request: UserRequest) -> HttpResponseBase:
    customers = Customer.objects.visible_to(request.user).filter(backlog__isnull=False)
    customers = customers.order_by("is_sample", "-backlog__doubt")
    filters = ProgressFilter(request.GET, customers.select_related("backlog").prefetch_related("assignees"))
    return list_page(request, "review/list.html", filters=filters, table=ProgressTable, context={"title": "Progress"})


@Requires(read=Can.USE)
def disagreement_list(request: UserRequest) -> HttpResponseBase:
    sides = ("", "disagreement__overruled__")
    related = ["transaction__customer", *(side + name for side in sides for name in ("action__by", "category"))]
    labels = disagreements(request.user).select_related(*related).order_by("-pk")
    filters = DisagreementFilter(request.GET, labels.prefetch_related(*(f"{side}splits__category" for side in sides)))
    context = {"title": "Disagreements"}
    return list_page(request, "review/list.html", filters=filters, table=DisagreementTable, context=context)


@Requires(write=Can.SUPERVISE)
def disagreement_settle(request: UserRequest, pk: int) -> HttpResponse:
    label = get_object_or_404(Label.objects.filter(of_visible_customers(request.user, "transaction__customer")), pk=pk)
    announce(request, settle(label, by=request.user, **cleaned(SettleForm(request.POST))).action)
    return redirect("review:disagreements")
