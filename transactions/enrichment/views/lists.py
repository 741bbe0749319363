from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from core.web.lists import list_page
from transactions.enrichment.filters import ListEntryFilter
from transactions.enrichment.forms import EntryForm
from transactions.enrichment.list_entries import save_entry
from transactions.enrichment.models import ListEntry
from transactions.enrichment.tables import ENTRY_EXPORT, ListEntryTable
from transactions.enrichment.tasks import enrich_stored


@Requires(read=Can.VIEW_ALL)
def entry_list(request: UserRequest) -> HttpResponseBase:
    return list_page(
        request,
        "enrichment/lists.html",
        filters=ListEntryFilter(request.GET, ListEntry.objects.all()),
        table=ListEntryTable,
        export=ENTRY_EXPORT,
        context={"job": enrich_stored.jobs().unfinished().first()},
    )


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def entry_new(request: UserRequest) -> HttpResponse:
    form = EntryForm(posted(request), initial={"name": request.GET.get("name", "")})
    intro = "Stored transactions are enriched again once you save. People's labels stay as they are."
    return _save(request, form) or form_page(request, form, title="Add a name", submit="Add", intro=intro)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def entry_detail(request: UserRequest, pk: int) -> HttpResponse:
    entry = get_object_or_404(ListEntry, pk=pk)
    form = EntryForm(posted(request), instance=entry)
    context = {"entry": entry, "form": form, "spellings": ListEntry.objects.filter(same_as__iexact=entry.name)}
    return _save(request, form) or render(request, "enrichment/entry.html", context, status=400 if form.errors else 200)


def _save(request: UserRequest, form: EntryForm) -> HttpResponse | None:
    if form.is_valid():
        with showing_errors(form):
            entry = save_entry(form.instance, by=request.user)
            messages.success(request, f"“{entry}” is saved.")
            return redirect(f"{reverse('enrichment:lists')}?{urlencode({'q': entry.name})}")
    return None
