"""The transaction list's toolbar: bulk edits, totals and saved views."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.db import bulk
from core.web.forms import cleaned, posted, showing_errors
from core.web.lists import filtered
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.models import Transaction
from transactions.review.bulk_edit import count_selection, edit_in_bulk, load_selection
from transactions.review.forms import BulkForm, RowsForm, SavedViewForm
from transactions.review.label_outcomes import announce
from transactions.review.models import SavedView
from transactions.review.saved_views import save_view
from transactions.review.totals import TOTALLED_FIELDS, Totals, totals_of

EXAMPLES = 8


@Requires(read=Can.USE)
def list_toolbar(request: UserRequest) -> HttpResponse:
    query = _list_query(request)
    context = {
        "query": query.urlencode(),
        "parameters": query.lists(),
        "totals": _totals(request),
        "views": SavedView.objects.visible_to(request.user),
    }
    return render(request, "review/list_toolbar.html", context)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def bulk_edit(request: UserRequest) -> HttpResponse:
    rows, form = load_selection(_chosen(request)), BulkForm(posted(request))
    back = reverse("ledger:transactions", query=_list_query(request))
    if from_queue := request.GET.get("from") == "queue":
        back = reverse("review:queue", query={"customer": request.GET.get("customer", "")})
    way_back = {"back": back, "from_queue": from_queue}
    if form.is_valid():
        with showing_errors(form):
            announce(request, edit_in_bulk(rows, by=request.user, **form.cleaned_data).action)
            return redirect(back)
    counted = count_selection(rows)
    form.initial = {
        "keep_reviewed": 0 < counted.reviewed < counted.rows,
        "change": request.GET.get("change", "category"),
    }
    latest = rows.top_k(EXAMPLES, by=["date", "id"])["id"].to_list()
    examples = Transaction.objects.filter(pk__in=latest).select_related("category").order_by("-date", "-pk")
    context = {"form": form, "tally": counted, "totals": totals_of(rows), "examples": examples, **way_back}
    return render(request, "review/bulk.html", context, status=400 if form.errors else 200)


@Requires(write=Can.CHANGE)
def view_save(request: UserRequest) -> HttpResponse:
    view = save_view(owner=request.user, **cleaned(SavedViewForm(request.POST)))
    messages.success(request, f"The view “{view}” is saved.")
    return redirect(view)


@Requires(write=Can.CHANGE)
def view_delete(request: UserRequest, pk: int) -> HttpResponse:
    view = get_object_or_404(SavedView.objects.visible_to(request.user), pk=pk)
    view.delete()
    messages.success(request, f"The view “{view}” is deleted.")
    return redirect("ledger:transactions")


def _chosen(request: UserRequest) -> QuerySet[Transaction]:
    """The ticked rows, or else the whole filter."""
    visible = Transaction.objects.visible_to(request.user)
    if ticked := cleaned(RowsForm({"ids": ",".join(request.GET.getlist("row"))}))["ids"]:
        return visible.filter(pk__in=ticked)
    return filtered(TransactionFilter(request.GET, visible))


def _totals(request: UserRequest) -> list[Totals]:
    """Totals are shown only when the list is filtered to one customer, which keeps them quick."""
    filters = TransactionFilter(request.GET, Transaction.objects.visible_to(request.user))
    is_of_customer = filters.is_valid() and filters.form.cleaned_data["customer"]
    return totals_of(bulk.load(filters.qs, *TOTALLED_FIELDS), categories=filters.categories) if is_of_customer else []


def _list_query(request: UserRequest) -> QueryDict:
    query = request.GET.copy()
    for name in ("row", "page", "change"):
        query.pop(name, None)
    return query
