"""A case's Applicant tab: its contacts, its links, and what has been asked and answered."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.web.forms import cleaned, form_page, posted, showing_errors
from lending.cases.assessments import assess_case
from lending.cases.models import Case
from lending.cases.views.common import case_page, visible_case
from lending.intake import access_codes, claims, contacts, forms, links, questions, send_links
from lending.intake.models import ApplicantLink, Contact, Question
from lending.intake.models.links import OPEN_TO_APPLICANT
from lending.intake.needs import missing_statements
from lending.intake.outgoing_mail import can_mail
from lending.intake.replies import resume_if_complete
from transactions.ledger.models import Category, Transaction
from transactions.review.label_outcomes import announce


class ShownQuestion(NamedTuple):
    question: Question
    answer: str
    row: Transaction | None
    claimed: Category | None
    categories: list[Category]


@Requires(read=Can.VIEW_CASES)
def applicant(request: UserRequest, pk: int) -> HttpResponse:
    return _tab(request, visible_case(request, pk))


def _tab(request: UserRequest, case: Case, **secret: str) -> HttpResponse:
    calculation = assess_case(case) if case.status in Case.OPEN else None
    asked = case.questions.select_related("asked_by", "settled_by").prefetch_related("proof")
    context: dict[str, Any] = {
        "may_ask": case.status in OPEN_TO_APPLICANT and request.user.has_perm(Can.WORK_CASES),
        "needs": missing_statements(case, calculation.analysis) if calculation else [],
        "suggested": questions.suggest_questions(case, calculation) if calculation else [],
        "asked": sorted(map(_shown, asked), key=lambda one: one.question.status != Question.Status.ANSWERED),
        "own_form": forms.OwnQuestionForm(),
        "links": case.links.working().select_related("contact", "by").order_by("-pk"),
        "can_mail": can_mail(case),
        "code_recipient": send_links.code_recipient(case),
        "packs": case.customer.packs.order_by("-pk")[:10],
        "mails": case.mails.visible_to(request.user).defer("text").order_by("-pk")[:10],
        "secret": secret,
    }
    return case_page(request, case, "applicant", context)


def _shown(question: Question) -> ShownQuestion:
    row = claims.row_of(question) if question.status == Question.Status.ANSWERED else None
    claimed = claims.claimed_category(question) if row else None
    categories = list(Category.objects.for_amount(row.amount)) if row else []
    return ShownQuestion(question, claims.answer_in_words(question), row, claimed, categories)


@Requires(write=Can.WORK_CASES)
def ask(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    if "text" in request.POST:
        chosen = [questions.own_question(case, **cleaned(forms.OwnQuestionForm(request.POST)))]
    elif keys := request.POST.getlist("key"):
        chosen = questions.choose_questions(case, assess_case(case), keys)
    else:
        raise InputError("Tick the questions to ask.")
    if questions.ask(case, chosen, by=request.user):
        messages.success(request, "It now shows on the applicant's page. Send a link to let them know.")
    return redirect("intake:applicant", pk)


@Requires(write=Can.WORK_CASES)
def settle_question(request: UserRequest, pk: int) -> HttpResponse:
    question = get_object_or_404(Question.objects.visible_to(request.user), pk=pk)
    given, verdict = cleaned(forms.ClaimForm(request.POST)), request.POST.get("verdict")
    if verdict == "accept":
        if action := claims.accept_claim(question, category=given["category"], by=request.user):
            announce(request, action)
    elif verdict == "reject":
        claims.reject_claim(question, reason=given["reason"], by=request.user)
    elif verdict == "withdraw":
        questions.withdraw_question(question, by=request.user)
        resume_if_complete(question.case)
    else:
        raise InputError("Accept, reject or withdraw it.")
    return redirect("intake:applicant", question.case_id)


@Requires(write=Can.WORK_CASES)
def send_request(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    link, address = send_links.send_request(case, **cleaned(forms.SendRequestForm(request.POST)), by=request.user)
    if address:
        return _tab(request, case, link=request.build_absolute_uri(address))
    messages.success(request, f"A link is on its way to {link.contact}.")
    return redirect("intake:applicant", pk)


@Requires(write=Can.WORK_CASES)
def make_code(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    return _tab(request, case, code=access_codes.code_to_read_out(case, by=request.user))


@Requires(write=Can.WORK_CASES)
def revoke_link(request: UserRequest, pk: int) -> HttpResponse:
    links.revoke_link(link := get_object_or_404(ApplicantLink.objects.visible_to(request.user), pk=pk), by=request.user)
    messages.success(request, "The link no longer works.")
    return redirect("intake:applicant", link.case_id)


@Requires(read=Can.WORK_CASES, write=Can.WORK_CASES)
def add_contact(request: UserRequest, pk: int) -> HttpResponse:
    contact = Contact(case=visible_case(request, pk), role=Contact.Role.APPLICANT)
    form = forms.ContactForm(posted(request), instance=contact)
    if form.is_valid():
        with showing_errors(form):
            contacts.add_contact(contact, by=request.user)
            return redirect("intake:applicant", pk)
    return form_page(request, form, title=f"Add a contact to {contact.case}", submit="Add contact")


@Requires(write=Can.WORK_CASES)
def remove_contact(request: UserRequest, pk: int) -> HttpResponse:
    contact = get_object_or_404(Contact.objects.visible_to(request.user), pk=pk)
    contacts.remove_contact(contact, by=request.user)
    return redirect("intake:applicant", contact.case_id)
