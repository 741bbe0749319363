from dataclasses import replace
from datetime import date

from django.contrib import messages
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted
from core.web.lists import list_page
from transactions.ledger import customers, statistics
from transactions.ledger.exports import CUSTOMER_EXPORT, TRANSACTION_EXPORT
from transactions.ledger.filters import CustomerFilter, PagedTransactionFilter, TransactionFilter
from transactions.ledger.forms import AccountForm, CustomerAssignForm, CustomerForm
from transactions.ledger.models import Account, Customer, Transaction
from transactions.ledger.progress import review_progress
from transactions.ledger.tables import CustomerTable, TransactionTable

MAX_UNINDEXED_SORT = 10_000
# These filters leave most of the ledger to be sorted.
BROAD_FILTERS = {("status", "pending"), ("direction", "in"), ("direction", "out"), ("sample", "false"), ("sample", "0")}


def visible_customer(request: UserRequest, pk: int) -> Customer:
    return get_object_or_404(Customer.objects.visible_to(request.user), pk=pk)


@Requires(read=Can.USE)
def customer_list(request: UserRequest) -> HttpResponseBase:
    # The samples' many past borrowers have no accounts, and would bury the names after theirs.
    is_bare_sample = Q(is_sample=True) & ~Q(Exists(Account.objects.filter(customer=OuterRef("pk"))))
    listed = Customer.objects.visible_to(request.user).alias(is_bare_sample=is_bare_sample)
    listed = listed.order_by("is_sample", "is_bare_sample", "name").prefetch_related("assignees")
    filters = CustomerFilter(request.GET, listed)
    return list_page(request, "ledger/customers.html", filters=filters, table=CustomerTable, export=CUSTOMER_EXPORT)


@Requires(read=Can.USE)
def customer_detail(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    return render(
        request, "ledger/customer.html", {"customer": customer, "progress": review_progress([customer]).get(pk)}
    )


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def customer_edit(request: UserRequest, pk: int | None = None) -> HttpResponse:
    customer = None if pk is None else visible_customer(request, pk)
    form = CustomerForm(posted(request), instance=customer, user=request.user)
    if form.is_valid():
        return redirect(customers.save_customer(form.instance, by=request.user))
    return form_page(request, form, title="New customer" if pk is None else "Edit customer", submit="Save customer")


@Requires(read=Can.ASSIGN, write=Can.ASSIGN)
def customer_assign(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    form = CustomerAssignForm(posted(request), initial={"assignees": customer.assignees.all()})
    if form.is_valid():
        customers.assign(customer, form.cleaned_data["assignees"], by=request.user)
        messages.success(request, "The assignment is saved.")
        return redirect(customer)
    return form_page(request, form, title=f"Assign {customer}", submit="Assign")


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def account_edit(request: UserRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(Account.objects.visible_to(request.user), pk=pk)
    form = AccountForm(posted(request), instance=account)
    if form.is_valid():
        return redirect(customers.save_account(account, by=request.user).customer)
    return form_page(request, form, title="Edit account", submit="Save account")


@Requires(read=Can.USE)
def transaction_list(request: UserRequest) -> HttpResponseBase:
    rows = Transaction.objects.visible_to(request.user).prefetch_related("customer", "category")
    exporting, by_date = "export" in request.GET, request.GET.get("sort", "") in ("", "date", "-date")
    filters = (PagedTransactionFilter if by_date and not exporting else TransactionFilter)(request.GET, rows)
    is_narrowed = any(
        (name, value) not in BROAD_FILTERS for name in filters.filters if (value := request.GET.get(name))
    )
    is_indexed = by_date or request.GET["sort"] in ("amount", "-amount")
    if not (is_indexed or exporting or is_narrowed) and (start := _recent_start(request)):
        messages.info(
            request,
            f"There are many rows, so only those from {start:%d %b %Y} are sorted. "
            "Set an earlier “From” date to sort more.",
        )
        return redirect(f"{request.path}?{urlencode(request.GET.dict() | {'date_from': start.isoformat()})}")
    chosen = filters.form.cleaned_data["customer"] if filters.is_valid() else None
    context = {"customer": chosen and Customer.objects.visible_to(request.user).filter(pk=chosen).first()}
    return list_page(
        request,
        "ledger/transactions.html",
        filters=filters,
        table=TransactionTable,
        export=replace(TRANSACTION_EXPORT, categories=filters.categories),
        context=context,
    )


def _recent_start(request: UserRequest) -> date | None:
    """A start date that keeps an unindexed sort quick, or None if the user's whole ledger is small enough to sort."""
    if not request.user.has_perm(Can.VIEW_ALL) or statistics.estimated_row_count() < statistics.LARGE_LEDGER_ROWS:
        return None
    days = Transaction.objects.ready().order_by("-date").values_list("date", flat=True)
    return days[MAX_UNINDEXED_SORT:].first()


@Requires(read=Can.USE)
def transaction_detail(request: UserRequest, pk: int) -> HttpResponse:
    rows = Transaction.objects.visible_to(request.user).select_related("customer", "account", "statement")
    return render(request, "ledger/transaction.html", {"row": get_object_or_404(rows, pk=pk)})
