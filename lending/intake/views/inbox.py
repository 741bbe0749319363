"""The inbox of the watched mailbox."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.errors import InputError
from core.web.downloads import download_response
from core.web.forms import cleaned, posted, showing_errors
from core.web.lists import list_page
from lending.cases.models import Case
from lending.intake import inbox, tasks
from lending.intake.filters import MailFilter
from lending.intake.forms import ApplicationForm, JoinCaseForm
from lending.intake.mailbox import watched_mailbox
from lending.intake.models import Attachment, Contact, Mail
from lending.intake.suggested_cases import suggest_cases
from lending.intake.tables import MailTable
from transactions.imports.match_customers import customer_known_as


def visible_mail(request: UserRequest, pk: int) -> Mail:
    return get_object_or_404(Mail.objects.visible_to(request.user), pk=pk)


@Requires(read=Can.VIEW_ALL)
def mail_list(request: UserRequest) -> HttpResponseBase:
    mails = (
        Mail.objects.visible_to(request.user).select_related("case__customer", "suggested_case__customer").defer("text")
    )
    context = {"mailbox": watched_mailbox(), "is_checking": tasks.fetch_mail.jobs().unfinished().exists()}
    filters = MailFilter(request.GET, mails)
    return list_page(request, "intake/inbox.html", filters=filters, table=MailTable, context=context)


@Requires(read=Can.DECIDE)
def home_panel(request: UserRequest) -> HttpResponse:
    return render(
        request, "intake/home_panel.html", {"waiting": Mail.objects.filter(status=Mail.Status.WAITING).count()}
    )


@Requires(write=Can.DECIDE)
def check_now(request: UserRequest) -> HttpResponse:
    if watched_mailbox() is None:
        raise InputError("No mailbox is set up.")
    if not tasks.fetch_mail.jobs().unfinished().exists():
        tasks.fetch_mail.enqueue(by=request.user)
    return redirect("intake:inbox")


@Requires(read=Can.VIEW_ALL)
def mail_detail(request: UserRequest, pk: int) -> HttpResponse:
    mail = visible_mail(request, pk)
    suggested = suggest_cases(mail) if mail.status == Mail.Status.WAITING else []
    return render(request, "intake/mail.html", {"mail": mail, "suggested": suggested})


@Requires(read=Can.DECIDE, write=Can.DECIDE)
@sensitive_post_parameters("password")
def accept_as_application(request: UserRequest, pk: int) -> HttpResponse:
    mail = visible_mail(request, pk)
    earlier = Contact.objects.filter(role=Contact.Role.BROKER, email=mail.sender).exclude(email="").last()
    stated = {"name": mail.holder, "broker_name": mail.sender_name, "broker_email": mail.sender}
    form = ApplicationForm(posted(request), initial=stated | {"broker": earlier.case.broker if earlier else ""})
    if form.is_valid():
        with showing_errors(form):
            return redirect(inbox.accept_as_application(mail, form.cleaned_data, form.passwords(), by=request.user))
    context = {"form": form, "mail": mail, "returning": customer_known_as(mail.holder, "", by=request.user)}
    return render(request, "intake/new.html", context, status=400 if form.errors else 200)


@Requires(write=Can.DECIDE)
@sensitive_post_parameters("password")
def accept_into_case(request: UserRequest, pk: int) -> HttpResponse:
    form = JoinCaseForm(request.POST)
    if (case := Case.objects.visible_to(request.user).filter(pk=cleaned(form)["case"]).first()) is None:
        raise InputError("There is no case with that number.")
    inbox.accept_into_case(visible_mail(request, pk), case, form.passwords(), by=request.user)
    messages.success(request, f"The mail and its files have joined {case}.")
    return redirect("intake:applicant", case.pk)


@Requires(write=Can.DECIDE)
def dismiss(request: UserRequest, pk: int) -> HttpResponse:
    inbox.dismiss(visible_mail(request, pk), by=request.user)
    messages.success(request, f"The mail is dismissed. It can be brought back for {inbox.KEEP_DISMISSED.days} days.")
    return redirect("intake:inbox")


@Requires(write=Can.DECIDE)
def restore(request: UserRequest, pk: int) -> HttpResponse:
    inbox.restore(mail := visible_mail(request, pk), by=request.user)
    return redirect(mail)


@Requires(read=Can.VIEW_ALL)
def attachment(request: UserRequest, pk: int) -> FileResponse:
    found = get_object_or_404(Attachment, pk=pk)
    record("mail.download", found.mail, by=request.user, attachment=pk)
    return download_response(found.file, found.filename)
