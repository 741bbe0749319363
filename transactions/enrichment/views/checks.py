import io
import json

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.web.downloads import download_response
from core.web.forms import form_page, posted, showing_errors
from core.web.lists import list_page
from transactions.enrichment import checks, tasks
from transactions.enrichment.filters import CheckFilter
from transactions.enrichment.forms import LookUpForm, ResultForm
from transactions.enrichment.models import Check, CheckDocument, Source
from transactions.enrichment.service_keys import key_of
from transactions.enrichment.tables import CHECK_EXPORT, CheckTable
from transactions.ledger.views import visible_customer

RECENT_CHECKS = 200


@Requires(read=Can.VIEW_ALL)
def check_list(request: UserRequest) -> HttpResponseBase:
    filters = CheckFilter(request.GET, Check.objects.visible_to(request.user).select_related("customer"))
    return list_page(request, "enrichment/checks.html", filters=filters, table=CheckTable, export=CHECK_EXPORT)


@Requires(read=Can.VIEW_ALL)
def check_detail(request: UserRequest, pk: int) -> HttpResponse:
    check = get_object_or_404(Check.objects.visible_to(request.user), pk=pk)
    answer = json.dumps(check.answer, indent=2, ensure_ascii=False) if check.answer else ""
    return render(request, "enrichment/check.html", {"check": check, "answer": answer})


@Requires(read=Can.VIEW_ALL)
def check_document(request: UserRequest, pk: int) -> FileResponse:
    check = get_object_or_404(Check.objects.visible_to(request.user), pk=pk)
    content = io.BytesIO(get_object_or_404(CheckDocument, of_check=check).content)
    record("check.download", check, by=request.user)
    return download_response(content, check.document_name)


@Requires(write=Can.DECIDE)
def check_place(request: UserRequest, pk: int) -> HttpResponse:
    found = Check.objects.visible_to(request.user).filter(source=Source.PLACES, outcome=Check.Outcome.FOUND)
    place = checks.live_place(get_object_or_404(found, pk=pk))
    status = str(place.get("businessStatus", "")).replace("_", " ").capitalize()
    return render(request, "enrichment/place.html", {"place": place, "status": status})


@Requires(read=Can.VIEW_ALL, write=Can.DECIDE)
def customer_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    if request.method == "POST":
        tasks.start_checks(customer, by=request.user)
    latest: dict[tuple[str, str], Check] = {}
    for check in customer.checks.order_by("-as_at", "-pk")[:RECENT_CHECKS]:
        latest.setdefault((str(check), check.query if check.source == Source.ABR else ""), check)
    context = {
        "customer": customer,
        "checks": sorted(latest.values(), key=str),
        "job": tasks.running_job(customer),
        "reused": tasks.reused_answers(customer),
        "has_sources": checks.has_sources(customer),
        "can_look_up": not customer.is_sample and bool(key_of(Source.ABR)),
        "linkedin_url": checks.linkedin_url(customer),
    }
    return render(request, "enrichment/customer_panel.html", context)


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def record_result(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    form = ResultForm(posted(request), request.FILES or None, instance=Check(customer=customer))
    if form.is_valid():
        with showing_errors(form):
            checks.record_result(form.instance, document=form.cleaned_data["document"], by=request.user)
            return redirect(customer)
    intro = "For a service that you checked under your own contract. A recorded result cannot be changed."
    return form_page(request, form, title=f"Record a check of {customer}", submit="Record", intro=intro)


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def look_up(request: UserRequest, pk: int) -> HttpResponse:
    customer, form = visible_customer(request, pk), LookUpForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            check = checks.look_up(customer, form.cleaned_data["query"], by=request.user)
            if check.is_cached:
                messages.info(request, checks.describe_cached(check))
            return redirect("enrichment:check", check.pk)
    intro = (
        f"Ask ABN Lookup about a related entity, such as an owner's other company. The answer is kept with {customer}."
    )
    return form_page(request, form, title="Look up an entity", submit="Look up", intro=intro)
