from django.contrib import messages
from django.db.models import TextField
from django.db.models.functions import Cast
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casemanager.privacy import tasks
from casemanager.privacy.customer_export import export_customer
from casemanager.privacy.erase_customer import record_counts
from casemanager.privacy.filters import AuditEntryFilter
from casemanager.privacy.forms import DueForm, EraseForm, NearMatchesForm, RetentionForm
from casemanager.privacy.integrity import check_trail
from casemanager.privacy.models import Erasure, Retention
from casemanager.privacy.near_matches import describe_near_matches
from casemanager.privacy.retention import due_for_erasure, set_retention, why_not_erasable
from casemanager.privacy.tables import ENTRY_EXPORT, AuditEntryTable, ErasureTable
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.chain import current_head
from core.audit.models import Entry
from core.errors import ConflictError
from core.web.forms import cleaned, form_page, posted, showing_errors
from core.web.lists import list_page, paginated
from transactions.ledger.models import Customer

DUE_SHOWN = 20
COUNTED = {
    "transactions": "Transactions deleted",
    "statements": "Statements deleted",
    "cases": "Loan cases deleted",
    "documents": "Documents deleted",
    "shared_files": "Shared files rewritten",
    "datasets": "Datasets sealed again",
    "models": "Model files rewritten",
    "mentions": "Mentions blanked elsewhere",
    "rules_and_views": "Rules for all and saved views deleted",
}


@Requires(read=Can.VIEW_ADMIN)
def audit(request: UserRequest) -> HttpResponseBase:
    entries = Entry.objects.select_related("user").annotate(details_json=Cast("details", TextField())).order_by("pk")
    return list_page(
        request,
        "privacy/audit.html",
        filters=AuditEntryFilter(request.GET, entries),
        table=AuditEntryTable,
        export=ENTRY_EXPORT,
        context={"head": current_head(), "unsealed": Entry.objects.filter(position=None).count()},
    )


@Requires(read=Can.VIEW_ADMIN)
def verify(request: UserRequest) -> HttpResponse:
    return render(request, "privacy/verdict.html", {"check": check_trail(request.GET.get("head", "").strip() or None)})


@Requires(read=Can.VIEW_ADMIN)
def retention(request: UserRequest) -> HttpResponse:
    periods = Retention.in_force()
    due = due_for_erasure(periods)
    table = paginated(request, ErasureTable(Erasure.objects.select_related("by", "job")))
    context = {"periods": periods, "due": due[:DUE_SHOWN], "due_count": due.count(), "table": table}
    return render(request, "privacy/retention.html", context)


@Requires(read=Can.ERASE, write=Can.ERASE)
def edit_retention(request: UserRequest) -> HttpResponse:
    form = RetentionForm(posted(request), instance=Retention.in_force())
    if form.is_valid():
        with showing_errors(form):
            set_retention(form.instance, by=request.user)
            messages.success(request, "The retention periods are saved.")
            return redirect("privacy:retention")
    return form_page(request, form, title="Retention periods", submit="Save")


@Requires(read=Can.ERASE, write=Can.ERASE)
def erase_due(request: UserRequest) -> HttpResponse:
    count = due_for_erasure(Retention.in_force()).count()
    form = DueForm(posted(request), initial={"shown": count})
    if form.is_bound:
        if cleaned(form)["shown"] != count:
            raise ConflictError("The customers who are due have changed since you looked. Look at them again.")
        return redirect(tasks.erase_due_customers(by=request.user) or "privacy:retention")
    intro = f"Customers past their retention period: {count:,}. All that is held on them goes, and cannot come back."
    return form_page(request, form, title="Erase those who are due", submit="Erase them", intro=intro, danger=True)


@Requires(read=Can.VIEW_ADMIN)
def customer_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer = _customer(request, pk)
    erasure = Erasure.objects.filter(customer_id=pk).first()
    context = {"customer": customer, "obstacle": why_not_erasable(customer), "erasure": erasure}
    return render(request, "privacy/customer_panel.html", context)


@Requires(read=Can.ERASE)
def export(request: UserRequest, pk: int) -> HttpResponseBase:
    return export_customer(_customer(request, pk), by=request.user)


@Requires(read=Can.ERASE, write=Can.ERASE)
def erase(request: UserRequest, pk: int) -> HttpResponse:
    customer = _customer(request, pk)
    form = EraseForm(posted(request), customer=customer)
    if form.is_valid():
        with showing_errors(form):
            return redirect(tasks.start_erasure(customer, by=request.user))
    context = {
        "customer": customer,
        "form": form,
        "holdings": record_counts(customer),
        "obstacle": why_not_erasable(customer),
    }
    return render(request, "privacy/erase.html", context, status=400 if form.errors else 200)


@Requires(read=Can.VIEW_ADMIN, write=Can.ERASE)
def erasure(request: UserRequest, pk: int) -> HttpResponse:
    # Read apart from its job, an unfinished erasure could be shown with a job that is done, and nothing would poll.
    shown = get_object_or_404(Erasure.objects.select_related("job"), pk=pk)
    form = NearMatchesForm(posted(request), matches=list(describe_near_matches(shown)))
    if form.is_valid():
        tasks.decide_near_matches(shown, erase=form.keys_to_erase(), by=request.user)
        return redirect(shown)
    counts = [(label, shown.counts.get(name, 0)) for name, label in COUNTED.items()]
    context = {"erasure": shown, "counts": counts, "form": form}
    return render(request, "privacy/erasure.html", context, status=400 if form.errors else 200)


def _customer(request: UserRequest, pk: int) -> Customer:
    return get_object_or_404(Customer.objects.visible_to(request.user), pk=pk)
