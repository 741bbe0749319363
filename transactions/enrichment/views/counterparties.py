from django.contrib import messages
from django.db.models import Count, Max, Min, Q, Sum
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, form_page, posted
from core.web.lists import list_page
from transactions.enrichment import counterparties
from transactions.enrichment.filters import CounterpartyFilter
from transactions.enrichment.forms import CounterpartyMergeForm, RenameForm
from transactions.enrichment.registers import ready_entries
from transactions.enrichment.tables import COUNTERPARTY_EXPORT, CounterpartyTable
from transactions.enrichment.tasks import enrich_stored
from transactions.ledger.models import Counterparty, Transaction
from transactions.ledger.populations import population_context, population_rows

MAX_ENTRIES = 10
MAX_LATEST = 5


@Requires(read=Can.VIEW_ALL)
def counterparty_list(request: UserRequest) -> HttpResponseBase:
    population = population_context(request)
    return list_page(
        request,
        "enrichment/counterparties.html",
        filters=CounterpartyFilter(request.GET, counterparties.with_transactions(sample=population["sample"])),
        table=CounterpartyTable,
        export=COUNTERPARTY_EXPORT,
        context={**population, "job": enrich_stored.jobs().unfinished().first()},
    )


@Requires(read=Can.VIEW_ALL)
def counterparty_detail(request: UserRequest, pk: int) -> HttpResponse:
    counterparty = get_object_or_404(Counterparty, pk=pk)
    population = population_context(request)
    if population["has_samples"] and "sample" not in request.GET:
        population["sample"] = not population_rows(sample=False).filter(counterparty=pk).exists()
    sample = population["sample"]
    rows = population_rows(sample=sample).filter(counterparty=counterparty)
    candidates = counterparties.similar_to(counterparty, sample=sample)
    if search := request.GET.get("q", ""):
        others = counterparties.with_transactions(sample=sample).filter(merged_into=None).exclude(pk=pk)
        candidates = CounterpartyFilter({"q": search}, others).qs.order_by("key")[: counterparties.MAX_SIMILAR]
    latest = rows.order_by("-date", "-pk").values("pk")[:MAX_LATEST]
    context = {
        "counterparty": counterparty,
        **population,
        "seen": rows.aggregate(
            rows=Count("pk"), customers=Count("customer", distinct=True), first=Min("date"), last=Max("date")
        ),
        "totals": rows.values("currency")
        .annotate(
            received=Sum("amount", filter=Q(amount__gt=0), default=0),
            paid=Sum("amount", filter=Q(amount__lt=0), default=0),
        )
        .order_by("currency"),
        "latest": Transaction.objects.filter(pk__in=latest).order_by("-date", "-pk"),
        "reviewed": counterparties.label_counts(rows),
        "entries": ready_entries().filter(key=counterparty.key).select_related("register")[:MAX_ENTRIES],
        "candidates": candidates,
        "search": search,
        "job": enrich_stored.jobs().unfinished().first(),
    }
    return render(request, "enrichment/counterparty.html", context)


@Requires(read=Can.SUPERVISE, write=Can.SUPERVISE)
def counterparty_rename(request: UserRequest, pk: int) -> HttpResponse:
    counterparty = get_object_or_404(Counterparty, pk=pk)
    form = RenameForm(posted(request), initial={"name": counterparty.name})
    if form.is_valid():
        counterparties.rename(counterparty, form.cleaned_data["name"], by=request.user)
        return redirect("enrichment:counterparty", pk)
    intro = "The new name shows for every customer who deals with this counterparty."
    return form_page(request, form, title=f"Rename {counterparty}", submit="Rename", intro=intro)


@Requires(read=Can.SUPERVISE, write=Can.SUPERVISE)
def counterparty_merge(request: UserRequest, pk: int) -> HttpResponse:
    counterparty = get_object_or_404(Counterparty, pk=pk)
    form = CounterpartyMergeForm(posted(request) or request.GET)
    into = cleaned(form)["into"]
    if request.method == "POST":
        counterparties.merge(counterparty, into=into, by=request.user)
        messages.success(request, f"“{counterparty}” is now part of “{into}”.")
        return redirect("enrichment:counterparty", into.pk)
    count = Transaction.objects.filter(counterparty=counterparty).count()
    intro = f"Its {count:,} transaction{pluralize(count)}, and any later ones, will belong to “{into}”."
    return form_page(request, form, title=f"Merge {counterparty} into {into}", submit="Merge", intro=intro)


@Requires(write=Can.SUPERVISE)
def counterparty_separate(request: UserRequest, pk: int) -> HttpResponse:
    counterparties.separate(get_object_or_404(Counterparty, pk=pk), by=request.user)
    return redirect("enrichment:counterparty", pk)


@Requires(read=Can.USE)
def transaction_panel(request: UserRequest, pk: int) -> HttpResponse:
    """Show how other customers' rows with this counterparty were labelled: counts only, with no names or text."""
    row = get_object_or_404(Transaction.objects.visible_to(request.user).select_related("customer"), pk=pk)
    if row.counterparty_id is None:
        return HttpResponse()
    direction = Q(amount__gt=0) if row.amount > 0 else Q(amount__lte=0)
    same_counterparty = population_rows(sample=row.customer.is_sample).filter(
        direction, counterparty=row.counterparty_id
    )
    context = {"row": row, "reviewed": counterparties.label_counts(same_counterparty.exclude(customer=row.customer))}
    return render(request, "enrichment/transaction_panel.html", context)
