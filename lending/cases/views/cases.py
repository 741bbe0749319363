"""The list of cases, and a case's workflow."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.web.downloads import download_response
from core.web.forms import cleaned, form_page, posted, showing_errors
from core.web.lists import list_page
from lending.cases import forms, outcomes, workflow
from lending.cases.filters import CaseFilter
from lending.cases.models import Case, Document
from lending.cases.signatories import cases_waiting_for
from lending.cases.tables import CASE_EXPORT, CaseTable
from lending.cases.views.common import case_page, page_of, redirect_back, visible_case
from lending.policy.models import PolicyVersion
from transactions.imports.kept_files import REMOVAL_WARNING
from transactions.ledger.views import visible_customer
from transactions.review.label_outcomes import LabelOutcome

SHOWN_AT_HOME = 8


@Requires(read=Can.VIEW_CASES)
def case_list(request: UserRequest) -> HttpResponseBase:
    cases = Case.objects.visible_to(request.user).with_approved_terms().select_related("customer", "assignee")
    filters = CaseFilter(request.GET, cases)
    return list_page(request, "cases/list.html", filters=filters, table=CaseTable, export=CASE_EXPORT)


@Requires(read=Can.VIEW_CASES)
def home_panel(request: UserRequest) -> HttpResponse:
    cases = cases_waiting_for(request.user).with_approved_terms().select_related("customer").order_by("due_at", "pk")
    return render(request, "cases/panels/home.html", {"cases": cases[:SHOWN_AT_HOME]})


@Requires(read=Can.VIEW_CASES)
def customer_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    return render(
        request,
        "cases/panels/customer.html",
        {"customer": customer, "cases": customer.cases.with_approved_terms().order_by("-pk")},
    )


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def choose_customer(request: UserRequest) -> HttpResponse:
    form = forms.CustomerChoiceForm(posted(request))
    form.fields["customer"].offer(request.user)  # type: ignore[attr-defined]
    if form.is_valid():
        return redirect("cases:open", form.cleaned_data["customer"].pk)
    return form_page(request, form, title="Who is applying?", submit="Next")


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def open_case(request: UserRequest, pk: int) -> HttpResponse:
    case = workflow.usual_case(visible_customer(request, pk), assignee=request.user)
    return _request_form(request, case, title=f"New case for {case.customer}", submit="Open case")


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def edit(request: UserRequest, pk: int) -> HttpResponse:
    return _request_form(request, visible_case(request, pk), title="Edit the request", submit="Save request")


def _request_form(request: UserRequest, case: Case, *, title: str, submit: str) -> HttpResponse:
    form = forms.CaseForm(posted(request), instance=case)
    if form.is_valid():
        with showing_errors(form):
            left_out = form.cleaned_data.get("accounts_left_out")
            return redirect(workflow.save_case(case, by=request.user, accounts_left_out=left_out))
    return form_page(request, form, title=title, submit=submit)


@Requires(write=Can.WORK_CASES)
def move(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    workflow.move(case, cleaned(forms.MoveForm(request.POST))["status"], by=request.user)
    return redirect_back(request, case)


@Requires(read=Can.ASSIGN, write=Can.ASSIGN)
def assign(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    form = forms.CaseAssignForm(posted(request), initial={"assignee": case.assignee})
    if form.is_valid():
        workflow.assign(case, form.cleaned_data["assignee"], by=request.user)
        return redirect(case)
    return form_page(request, form, title=f"Assign {case}", submit="Assign")


@Requires(read=Can.VIEW_CASES)
def timeline(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    page = page_of(request, case.events.select_related("by", "labelling__category"))
    context = {
        "page": page,
        "events": [(event, event.labelling and LabelOutcome(event.labelling, request.user)) for event in page],
        "note_form": forms.CaseNoteForm(),
        "document_form": forms.DocumentForm(),
        "decisions": case.decisions.select_related("by", "second_opinion").without_snapshots(),
    }
    return case_page(request, case, "timeline", context)


@Requires(write=Can.WORK_CASES)
def note(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    workflow.add_note(case, cleaned(forms.CaseNoteForm(request.POST))["text"], by=request.user)
    return redirect("cases:timeline", pk)


@Requires(write=Can.WORK_CASES)
def attach(request: UserRequest, pk: int) -> HttpResponse:
    upload = cleaned(forms.DocumentForm(request.POST, request.FILES))["file"]
    workflow.attach(visible_case(request, pk), upload, by=request.user)
    return redirect("cases:timeline", pk)


@Requires(read=Can.VIEW_CASES)
def document(request: UserRequest, pk: int) -> FileResponse:
    return download(get_object_or_404(Document, pk=pk, case__in=Case.objects.visible_to(request.user)), by=request.user)


@Requires(read=Can.ERASE, write=Can.ERASE)
def remove_document(request: UserRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(Document, pk=pk, case__in=Case.objects.visible_to(request.user))
    form = forms.DocumentRemovalForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            workflow.remove_document(stored, **form.cleaned_data, by=request.user)
            messages.success(request, "The document is removed.")
            return redirect("cases:timeline", stored.case_id)
    return form_page(request, form, title=f"Remove {stored}?", submit="Remove", intro=REMOVAL_WARNING, danger=True)


def download(stored: Document, *, by: User) -> FileResponse:
    record("case.download", stored.case, by=by, document=stored.pk)
    return download_response(stored.file, stored.filename)


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def outcome(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    form = forms.OutcomeForm(posted(request), initial={"outcome": case.outcome, "on": case.outcome_on})
    if form.is_valid():
        with showing_errors(form):
            workflow.record_outcome(case, **form.cleaned_data, by=request.user)
            return redirect(case)
    return form_page(request, form, title="How did the loan end?", submit="Record outcome")


@Requires(write=Can.DECIDE)
def remove_outcome(request: UserRequest, pk: int) -> HttpResponse:
    workflow.remove_outcome(case := visible_case(request, pk), by=request.user)
    messages.success(request, "The outcome is removed.")
    return redirect(case)


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def attributes(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    if not PolicyVersion.objects.in_force().policy.ask_protected_attributes:
        messages.warning(request, "Protected attributes are not asked for. An admin can turn that on in the policy.")
        return redirect(case)
    form = forms.AttributesForm(posted(request))
    if form.is_valid():
        outcomes.record_attributes({case.customer_id: form.cleaned_data}, by=request.user)
        messages.success(request, "The answers are stored apart from the case.")
        return redirect(case)
    intro = (
        "Enter only what the applicant chose to tell you. It is used to measure fairness across many cases, is never "
        "shown on a case, and never reaches a model. An empty box leaves an earlier answer as it is."
    )
    return form_page(request, form, title="Answers for fairness monitoring", submit="Store answers", intro=intro)
