from datetime import date
from statistics import fmean
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Count, Prefetch
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from ml.errors import InputError
from transactions.access.guards import Requires, UserRequest
from transactions.access.roles import Can
from transactions.audit.trail import record
from transactions.formats.reading import ColumnsInDoubt, Layout, ReadError, Reading
from transactions.jobs.models import Job
from transactions.ledger.models import Account, Coverage, Statement
from transactions.ledger.views import visible_customer
from transactions.statements import owners, undoing, uploading
from transactions.statements.filters import StatementFilter
from transactions.statements.forms import ConfirmForm, OwnerForm, ReadingForm, ReleaseForm
from transactions.statements.splitting import open_questions
from transactions.statements.tables import STATEMENT_EXPORT, StatementTable
from transactions.statements.timeline import timeline
from transactions.web.forms import cleaned, id_in_query, posted, showing_errors
from transactions.web.lists import list_page

PREVIEW_ROWS = 8
ACCOUNTS_SHOWN = 100


def visible_statement(request: UserRequest, pk: int) -> Statement:
    return get_object_or_404(Statement.objects.visible_to(request.user), pk=pk)


@Requires(read=Can.USE)
def statement_list(request: UserRequest) -> HttpResponseBase:
    statements = Statement.objects.visible_to(request.user).select_related("customer", "uploaded_by")
    filters = StatementFilter(request.GET, statements.defer("skipped", "holds"))
    return list_page(request, "statements/list.html", filters=filters, table=StatementTable, export=STATEMENT_EXPORT)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def upload(request: UserRequest) -> HttpResponse:
    chosen = id_in_query(request, "customer")
    customer = visible_customer(request, chosen) if chosen else None
    owners.refuse_sample(customer)
    form = OwnerForm(posted(request), user=request.user, customer=customer)
    outcomes = []
    if form.is_valid():
        outcomes = [_receive(request, file, form.owner()) for file in request.FILES.getlist("files")]
        if not outcomes:
            form.add_error(None, "Choose at least one file.")
        elif len(outcomes) == 1 and "statement" in outcomes[0]:
            if not outcomes[0]["is_new"]:
                messages.info(
                    request, "This file was uploaded before, so nothing was added. Below is the earlier upload."
                )
            return redirect(outcomes[0]["statement"])
    return render(request, "statements/upload.html", {"form": form, "customer": customer, "outcomes": outcomes})


def _receive(request: UserRequest, file: UploadedFile[bytes], owner: dict[str, Any]) -> dict[str, Any]:
    try:
        statement, is_new = uploading.receive(file, str(file.name), by=request.user, **owner)
    except InputError as error:
        return {"filename": file.name, "error": str(error)}
    return {"filename": file.name, "statement": statement, "is_new": is_new}


@Requires(read=Can.USE)
def statement_detail(request: UserRequest, pk: int) -> HttpResponse:
    statement = visible_statement(request, pk)
    if statement.status == Statement.Status.WAITING and request.user.has_perm(Can.REVIEW):
        return redirect("statements:confirm", pk)
    accounts = Account.objects.visible_to(request.user).select_related("customer")
    named = accounts.in_bulk(
        {hold[key] for hold in statement.holds[:20] for key in ("account", "other_account") if key in hold}
    )
    coverages = statement.coverages.filter(account__in=accounts).select_related("account__customer").order_by("pk")
    stopped = Statement.objects.visible_to(request.user).stopped().filter(uploaded_by=request.user)
    context = {
        "statement": statement,
        "stopped": stopped.exclude(pk=pk).select_related("customer").order_by("pk")[:PREVIEW_ROWS],
        "coverages": coverages[:ACCOUNTS_SHOWN],
        "only_adds": not any(hold.get("lacking") for hold in statement.holds),
        "set_aside": Statement.objects.visible_to(request.user)
        .filter(displaced__statement=statement, displaced__account__in=accounts)
        .annotate(rows=Count("displaced")),
        "more_accounts": coverages[ACCOUNTS_SHOWN:].count(),
        "holds": [_shown(hold, named) for hold in statement.holds[:20] if hold["account"] in named],
    }
    return render(request, "statements/detail.html", context)


def _shown(hold: dict[str, Any], accounts: dict[int, Account]) -> dict[str, Any]:
    """A stored hold, with accounts and dates in place of their ids and text."""
    shown = hold | {side: accounts.get(hold.get(side, 0)) for side in ("account", "other_account")}
    for side in ("lacking_rows", "extra_rows"):
        shown[side] = [row | {"date": date.fromisoformat(row["date"])} for row in hold.get(side, ())]
    return shown


@Requires(read=Can.USE)
def statement_status(request: UserRequest, pk: int) -> HttpResponse:
    """Polled while a statement imports. `?refresh` reloads the page when that is over."""
    statement = Statement.objects.visible_to(request.user).filter(pk=pk).first()
    if statement and statement.status != Statement.Status.IMPORTING and "refresh" in request.GET:
        return HttpResponseClientRefresh()
    # A large file that proves unreadable leaves no statement, so the link also names the job that says why.
    own = Job.objects.visible_to(request.user).filter(pk=id_in_query(request, "job"))
    parts = list(Job.objects.filter(pk__in=statement.parts.values("job"))) if statement else []
    jobs = parts or list(Job.objects.filter(pk=statement.job_id or 0) if statement else own)
    done = sum(job.status == Job.Status.DONE for job in parts)
    context = {
        "statement": statement,
        "is_broken": statement and statement.coverages.filter(reconciled=False).exists(),
        "failed": next((job for job in jobs if job.status == Job.Status.FAILED), None),
        "progress": fmean([job.progress for job in jobs] or [0]),
        "message": f"{done} of {len(parts)} parts are done." if parts else "".join(job.message for job in jobs),
    }
    return render(request, "statements/status.html", context)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def confirm(request: UserRequest, pk: int) -> HttpResponse:
    """The preview, and whatever the file leaves open. An htmx post only draws the preview again."""
    statement = visible_statement(request, pk)
    if statement.status != Statement.Status.WAITING:
        return redirect(statement)
    reading, layout, problem = _try_reading(statement, {})
    questions = open_questions(statement, reading) if reading else {"reading", "customer", "account"}
    answers = ReadingForm(posted(request), layout=layout)
    is_redraw = bool(request.htmx) and request.method == "POST"
    owner = ConfirmForm(
        None if is_redraw else posted(request),
        user=request.user,
        statement=statement,
        questions=questions,
        initial={"customer": id_in_query(request, "customer") or None},
    )
    if answers.is_valid():
        reading, _, problem = _try_reading(statement, answers.options())
        if owner.is_valid() and reading:
            with showing_errors(owner):
                uploading.confirm(statement, by=request.user, **owner.owner(), **answers.options())
                return redirect(statement)
    context = {
        "statement": statement,
        "reading": reading,
        "rows": reading.rows.head(PREVIEW_ROWS).to_dicts() if reading else [],
        "layout": layout,
        "problem": problem,
        "questions": questions,
        "answers": answers,
        "owner": owner,
    }
    return render(request, "statements/preview.html" if is_redraw else "statements/confirm.html", context)


def _try_reading(statement: Statement, options: dict[str, Any]) -> tuple[Reading | None, Layout | None, str]:
    try:
        reading = uploading.preview(statement, **options)
    except ReadError as error:
        return None, error.layout if isinstance(error, ColumnsInDoubt) else None, str(error)
    return reading, reading.layout, ""


@Requires(write=Can.REVIEW)
def release(request: UserRequest, pk: int) -> HttpResponse:
    statement = visible_statement(request, pk)
    uploading.release(statement, by=request.user, **cleaned(ReleaseForm(request.POST, user=request.user)))
    return redirect(statement)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def undo(request: UserRequest, pk: int) -> HttpResponse:
    statement = visible_statement(request, pk)
    if request.method == "POST":
        undoing.undo_import(statement, by=request.user)
        messages.success(request, f"{statement} is removed.")
        return redirect(statement.customer or reverse("statements:list"))
    loss = undoing.loss_from_undoing(statement, by=request.user)
    return render(request, "statements/undo.html", {"statement": statement, "loss": loss})


@Requires(read=Can.USE)
def download(request: UserRequest, pk: int) -> FileResponse:
    statement = visible_statement(request, pk)
    record("statement.download", statement, by=request.user)
    file = statement.file.open("rb")
    return FileResponse(file, as_attachment=True, filename=statement.filename, content_type="application/octet-stream")


@Requires(read=Can.USE)
def customer_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    accounts = customer.accounts.prefetch_related(Prefetch("coverages", Coverage.objects.ready())).order_by("pk")
    statements = customer.statements.exclude(status=Statement.Status.REMOVING).order_by("-pk")[:PREVIEW_ROWS]
    context = {"customer": customer, "statements": statements, **timeline(list(accounts))}
    return render(request, "statements/customer_panel.html", context)
