"""The upload page, and the page that asks about a file before it is imported."""

import io
from typing import IO, Any, NamedTuple

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.web.forms import id_in_query, posted, showing_errors
from transactions.formats import limits
from transactions.formats.encoding import HEAD_BYTES
from transactions.formats.packs import PackMember, with_photos_joined
from transactions.formats.readers import is_photo
from transactions.formats.reading import ColumnsInDoubt, Layout, ReadError, Reading
from transactions.imports import match_customers, uploads
from transactions.imports.forms import ConfirmForm, ReadingForm, UploadForm
from transactions.imports.models import Pack
from transactions.imports.packs import receive_upload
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
        outcomes = [_receive(request, name, file, details) for name, file in _uploaded_files(request)]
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


def _uploaded_files(request: UserRequest) -> list[tuple[str, IO[bytes]]]:
    """Each file with its name. Numbered photos are the pages of one statement."""
    files = request.FILES.getlist("files")
    photos = [file for file in files if is_photo(file.open().read(HEAD_BYTES))]
    if len(photos) < 2 or sum(file.size or 0 for file in photos) > limits.PACK_BYTES:
        return [(str(file.name), file) for file in files]
    joined = with_photos_joined([PackMember(str(file.name), file.open().read()) for file in photos])
    others = [(str(file.name), file) for file in files if file not in photos]
    return [*others, *((member.name, io.BytesIO(member.data)) for member in joined)]


def _receive(request: UserRequest, name: str, file: IO[bytes], details: dict[str, Any]) -> dict[str, Any]:
    try:
        received, is_new = receive_upload(file, name, by=request.user, **details)
    except InputError as error:
        return {"filename": name, "error": str(error)}
    if isinstance(received, Pack):
        return {"filename": name, "pack": received.pk}
    return {"filename": name, "statement": received, "is_new": is_new}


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
