from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from transactions.enrichment import service_keys, tasks
from transactions.enrichment.forms import KeyForm, RegisterForm
from transactions.enrichment.models import WEB_SOURCES, Register, ServiceKey, Source

IMPORT_INTRO = (
    "A table is a CSV file or spreadsheet with a column of names. ABN, licence number and status columns are used "
    "where it has them. The ABN bulk extract is one of its zip or XML files."
)


@Requires(read=Can.VIEW_ALL)
def register_list(request: UserRequest) -> HttpResponse:
    set_at = dict(ServiceKey.objects.values_list("source", "set_at"))
    context = {
        "registers": Register.objects.select_related("job").order_by("name", "pk"),
        "services": [(source, set_at[source] if service_keys.key_of(source) else None) for source in WEB_SOURCES],
    }
    return render(request, "enrichment/registers.html", context)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def register_new(request: UserRequest) -> HttpResponse:
    form = RegisterForm(posted(request), request.FILES or None)
    if form.is_valid():
        with showing_errors(form):
            return redirect(tasks.start_import(form.instance, by=request.user))
    return form_page(request, form, title="Import a register", submit="Import", intro=IMPORT_INTRO)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def register_remove(request: UserRequest, pk: int) -> HttpResponse:
    register = get_object_or_404(Register, pk=pk)
    if request.method == "POST":
        tasks.start_removal(register, by=request.user)
        return redirect("enrichment:registers")
    intro = f"Its {register.size:,} names will no longer identify counterparties. Checks already made are kept."
    return form_page(request, Form(), title=f"Remove {register}", submit="Remove", intro=intro, danger=True)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def service_key(request: UserRequest, source: str) -> HttpResponse:
    if source not in WEB_SOURCES:
        raise Http404
    name, form = Source(source).label, KeyForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            service_keys.set_key(source, form.cleaned_data["key"], by=request.user)
            messages.success(request, f"{name} is {'on' if form.cleaned_data['key'] else 'off'}.")
            return redirect("enrichment:registers")
    intro = f"With a key, a customer's name, state or ABN is sent to {name} when an analyst runs checks."
    return form_page(request, form, title=f"Key for {name}", submit="Save", intro=intro)
