from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.web.forms import cleaned, form_page, posted, showing_errors
from core.web.lists import list_page
from lending.cases.models import Case
from lending.cases.views.common import case_page, visible_case
from lending.cases.views.decisions import visible_decision
from lending.cashflow.missing_data import spoken
from lending.offers import controls, forms, letters, workflow
from lending.offers.filters import LoanOfferFilter
from lending.offers.models import Condition, LoanOffer, OfferTemplate
from lending.offers.tables import OFFER_EXPORT, LoanOfferTable

SHOWN_AT_HOME = 8


def visible_offer(request: UserRequest, pk: int) -> LoanOffer:
    return get_object_or_404(LoanOffer.objects.visible_to(request.user).select_related("case__customer"), pk=pk)


def visible_condition(request: UserRequest, pk: int) -> Condition:
    return get_object_or_404(Condition.objects.visible_to(request.user).select_related("offer__case"), pk=pk)


def _offer_tab(request: UserRequest, case: Case, template: str, context: dict[str, Any]) -> HttpResponse:
    return case_page(request, case, "loan_offer", context, template=f"offers/{template}.html")


@Requires(read=Can.VIEW_CASES)
def offer_list(request: UserRequest) -> HttpResponseBase:
    offers = LoanOffer.objects.visible_to(request.user).select_related("case__customer").defer("letter")
    filters = LoanOfferFilter(request.GET, offers)
    return list_page(request, "offers/list.html", filters=filters, table=LoanOfferTable, export=OFFER_EXPORT)


@Requires(read=Can.SECOND)
def home_panel(request: UserRequest) -> HttpResponse:
    offers = LoanOffer.objects.visible_to(request.user).live().select_related("case__customer").defer("letter")
    offers = offers.annotate(open_conditions=Count("conditions", filter=Q(conditions__status=Condition.Status.OPEN)))
    ready = Q(status=LoanOffer.Status.ACCEPTED, open_conditions=0)
    offers = offers.filter(ready | Q(issued_by=request.user) | Q(case__assignee=request.user))
    return render(
        request, "offers/home_panel.html", {"offers": offers.order_by("status", "expires_on")[:SHOWN_AT_HOME]}
    )


@Requires(read=Can.VIEW_CASES)
def case_offer(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    offers = list(case.offers.select_related("issued_by", "ended_by").order_by("-pk"))
    is_approved = case.status == Case.Status.APPROVED and case.decision_id is not None
    is_pending = is_approved and not case.outcome and case.offer_status != Case.OfferStatus.SETTLED
    offer = offers.pop(0) if offers and case.offer_status else None
    context: dict[str, Any] = {
        "offer": offer,
        "earlier": offers,
        "may_act": is_pending and request.user.has_perm(Can.WORK_CASES),
        "is_pending": is_pending,
        "changes": controls.changes_since_approval(case) if is_pending else [],
    }
    if offer:
        context["conditions"] = offer.conditions.select_related("by", "document")
    if offer and offer.status == LoanOffer.Status.ACCEPTED and not offer.conditions.open().exists():
        initial = {"on": timezone.localdate(), "seen": controls.fingerprint(offer)}
        context |= {"settlers": controls.eligible_settlers(offer), "form": forms.SettlementForm(initial=initial)}
        context["refusal"] = controls.why_not_settle(offer, request.user)
    return _offer_tab(request, case, "case", context)


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def issue(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    if request.method == "POST":
        terms = cleaned(forms.IssueForm(request.POST, case=case))
        return redirect(workflow.issue_offer(case, **terms, by=request.user))
    draft, asked = workflow.draft_offer(case, by=request.user), forms.DraftForm(request.GET, case=case)
    if asked.is_valid():
        with showing_errors(asked):
            draft = workflow.draft_offer(case, by=request.user, **asked.cleaned_data)
    blanks = asked.cleaned_data["blanks"]
    form = asked if asked.errors else forms.DraftForm(initial={"expires_on": draft.expires_on, **blanks}, case=case)
    context = {"draft": draft, "form": form, "replaces": case.offers.live().first(), "blanks": blanks}
    return _offer_tab(request, case, "issue", context | {"has_gaps": not all(blanks.values())})


@Requires(read=Can.VIEW_CASES)
def letter(request: UserRequest, pk: int) -> HttpResponse:
    offer = visible_offer(request, pk)
    return _offer_tab(request, offer.case, "letter", {"offer": offer})


@Requires(read=Can.VIEW_CASES)
def download(request: UserRequest, pk: int) -> HttpResponse:
    offer = visible_offer(request, pk)
    record("case.download", offer.case, by=request.user, offer=offer.pk)
    response = render(request, "offers/download.html", {"offer": offer})
    response["Content-Disposition"] = str(content_disposition_header(True, f"offer-{offer.pk}.html"))
    return response


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def mark_condition(request: UserRequest, pk: int) -> HttpResponse:
    condition = visible_condition(request, pk)
    form = forms.ConditionForm(posted(request), request.FILES or None, case=condition.offer.case)
    if form.is_valid():
        with showing_errors(form):
            status, evidence = form.cleaned_data["status"], form.cleaned_data["evidence"]
            document = form.chosen_document(by=request.user)
            workflow.mark_condition(condition, status, evidence=evidence, document=document, by=request.user)
            return redirect("offers:case", form.case.pk)
    return form_page(request, form, title="Tick off a condition", submit="Save", intro=condition.text)


@Requires(write=Can.SECOND)
def reopen_condition(request: UserRequest, pk: int) -> HttpResponse:
    condition = visible_condition(request, pk)
    workflow.mark_condition(condition, Condition.Status.OPEN, by=request.user)
    return redirect("offers:case", condition.offer.case_id)


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def accept(request: UserRequest, pk: int) -> HttpResponse:
    offer, today = visible_offer(request, pk), timezone.localdate()
    is_late = offer.expires_on < today
    initial = {"on": None if is_late else today}
    form = forms.AcceptanceForm(posted(request), request.FILES or None, case=offer.case, initial=initial)
    if form.is_valid():
        with showing_errors(form):
            signatory, on = form.cleaned_data["signatory"], form.cleaned_data["on"]
            signed_copy = form.chosen_document(by=request.user)
            workflow.accept_offer(offer, signatory=signatory, on=on, signed_copy=signed_copy, by=request.user)
            return redirect("offers:case", offer.case_id)
    late = f"It expired on {spoken(offer.expires_on)}, so add the letter that was signed by then."
    advice = late if is_late else "Add the signed letter if you have it."
    intro = f"{offer} to {offer.case.customer}, for {offer.letter['amount']}. {advice}"
    return form_page(request, form, title="Record the acceptance", submit="Record acceptance", intro=intro)


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def lapse(request: UserRequest, pk: int) -> HttpResponse:
    offer, form = visible_offer(request, pk), forms.OfferReasonForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            workflow.lapse_offer(offer, **form.cleaned_data, by=request.user)
            return redirect("offers:case", offer.case_id)
    intro = "It can no longer be accepted or settled, and stops counting as a debt. You can issue a new one."
    return form_page(request, form, title=f"Mark {offer} as lapsed", submit="Mark as lapsed", intro=intro, danger=True)


@Requires(write=Can.SECOND)
def settle(request: UserRequest, pk: int) -> HttpResponse:
    offer = visible_offer(request, pk)
    workflow.settle_offer(offer, **cleaned(forms.SettlementForm(request.POST)), by=request.user)
    messages.success(request, "The loan is settled.")
    return redirect("offers:case", offer.case_id)


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def take_back(request: UserRequest, pk: int) -> HttpResponse:
    decision, form = visible_decision(request, pk), forms.OfferReasonForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            workflow.take_back_approval(decision, **form.cleaned_data, by=request.user)
            return redirect(decision.case)
    intro = (
        "The decision stays on record, but no longer stands. Any offer lapses, and the case is open to decide again."
    )
    return form_page(request, form, title="Take back the approval", submit="Take it back", intro=intro, danger=True)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def template(request: UserRequest) -> HttpResponse:
    in_force = OfferTemplate.objects.in_force()
    form = forms.OfferTemplateForm(posted(request), instance=in_force, initial={"based_on": in_force.pk or 0})
    if form.is_valid():
        with showing_errors(form):
            based_on = form.cleaned_data.pop("based_on")
            letters.set_template(form.cleaned_data, based_on=based_on, by=request.user)
            messages.success(request, "New offers will use this template. Those already issued do not change.")
            return redirect("offers:template")
    context = {"form": form, "in_force": in_force, "placeholders": [f"{{{name}}}" for name in letters.PLACEHOLDERS]}
    return render(request, "offers/template.html", context, status=400 if form.errors else 200)
