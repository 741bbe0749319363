"""The upload page, and the page that asks about a file before it is imported."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.web.forms import id_in_query, posted, showing_errors
from transactions.formats.packs import is_pack
from transactions.formats.reading import ColumnsInDoubt, Layout, ReadError, Reading
from transactions.imports import match_customers, uploads
from transactions.imports.forms import ConfirmForm, ReadingForm, UploadForm
from transactions.imports.packs import receive_pack
from transactions.imports.questions import open_questions
from transactions.imports.read_uploads import NotReadYetError
from transactions.imports.saved_readings import MAX_ROWS
from transactions.imports.views import upload_reports
from transactions.imports.views.statements import visible_statement
from transactions.ledger.models import Statement
from transactions.ledger.views import visible_customer

PREVIEW_ROWS = 8


class FilePreview(NamedTuple):
    """A file as some answers read it. With no `reading` and no `problem`, a worker has yet to read it that way."""

    reading: Reading | None = None
    layout: Layout | None = None
    problem: str = ""


@Requires(read=Can.REVIEW, write=Can.REVIEW)
@sensitive_post_parameters("password")
def upload(request: UserRequest) -> HttpResponse:
    chosen = id_in_query(request, "customer")
    customer = visible_customer(request, chosen) if chosen else None
    match_customers.refuse_sample(customer)
    form = UploadForm(posted(request), user=request.user, customer=customer)
    outcomes = upload_reports.recall(request)
    if form.is_valid():
        details = form.destination() | {"check_first": form.cleaned_data["check_first"]}
        details["passwords"] = list(filter(None, [form.cleaned_data["password"]]))
        outcomes = [_receive(request, file, details) for file in request.FILES.getlist("files")]
        if not outcomes:
            form.add_error(None, "Choose at least one file.")
        elif len(outcomes) == 1 and "statement" in outcomes[0]:
            if not outcomes[0]["is_new"]:
                messages.info(
                    request, "This file was uploaded before, so nothing was added. Below is the earlier upload."
                )
            return redirect(outcomes[0]["statement"])
        elif len(outcomes) == 1 and "pack" in outcomes[0]:
            return redirect("statements:pack", outcomes[0]["pack"])
        elif any("error" not in outcome for outcome in outcomes):
            return redirect(upload_reports.remember(request, outcomes))
    return render(request, "statements/upload.html", {"form": form, "customer": customer, "outcomes": outcomes})


def _receive(request: UserRequest, file: UploadedFile[bytes], details: dict[str, Any]) -> dict[str, Any]:
    try:
        if is_pack(file):
            pack, _ = receive_pack(file, str(file.name), by=request.user, **details)
            return {"filename": file.name, "pack": pack.pk}
        statement, is_new = uploads.receive(file, str(file.name), by=request.user, **details)
    except InputError as error:
        return {"filename": file.name, "error": str(error)}
    return {"filename": file.name, "statement": statement, "is_new": is_new}


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def confirm(request: UserRequest, pk: int) -> HttpResponse:
    """Preview a waiting file, and ask its open questions. An htmx post only redraws the preview."""
    statement = visible_statement(request, pk)
    if statement.status != Statement.Status.WAITING:
        return redirect(statement)
    reading, layout, problem = _try_reading(statement, {})
    questions = open_questions(statement, reading) if reading else {"reading", "customer", "account"}
    answers = ReadingForm(posted(request), layout=layout, initial={"date_order": statement.options.get("date_order")})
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
        if owner.is_valid() and not problem:
            with showing_errors(owner):
                given = owner.destination() | answers.options()
                uploads.confirm(statement, by=request.user, preview_again=reading is None, **given)
                return redirect(statement)
    context = {
        "statement": statement,
        "reading": reading,
        "rows": reading.rows.head(PREVIEW_ROWS).to_dicts() if reading else [],
        "is_cut_short": reading and len(reading.rows) >= MAX_ROWS,
        "layout": layout,
        "problem": problem,
        "questions": questions,
        "answers": answers,
        "owner": owner,
    }
    return render(request, "statements/preview.html" if is_redraw else "statements/confirm.html", context)


def _try_reading(statement: Statement, options: dict[str, Any]) -> FilePreview:
    try:
        reading = uploads.preview(statement, **options)
    except NotReadYetError:
        return FilePreview()
    except ReadError as error:
        return FilePreview(None, error.layout if isinstance(error, ColumnsInDoubt) else None, str(error))
    return FilePreview(reading, reading.layout)
