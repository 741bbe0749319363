from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from transactions.access.guards import Requires, UserRequest
from transactions.access.roles import Can
from transactions.enrichment.filters import EntryFilter
from transactions.enrichment.forms import EntryForm
from transactions.enrichment.lists import save_entry
from transactions.enrichment.models import ListEntry
from transactions.enrichment.queueing import jobs_of
from transactions.enrichment.tables import ENTRY_EXPORT, EntryTable
from transactions.web.forms import form_page, posted, showing_errors
from transactions.web.lists import list_page


@Requires(read=Can.VIEW_ALL)
def entry_list(request: UserRequest) -> HttpResponseBase:
    return list_page(
        request,
        "enrichment/lists.html",
        filters=EntryFilter(request.GET, ListEntry.objects.all()),
        table=EntryTable,
        export=ENTRY_EXPORT,
        context={"job": jobs_of("enrich_stored").unfinished().first()},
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
