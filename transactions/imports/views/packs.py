"""What became of each file in a zip or a mail, and the files that were kept without being imported."""

from django.contrib import messages
from django.db.models import F, Max, Min, QuerySet
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.jobs.models import Job
from core.web.downloads import download_response
from core.web.forms import form_page, posted, referring_page, showing_errors
from transactions.imports.forms import RemoveFileForm, UnlockForm
from transactions.imports.kept_files import REMOVAL_WARNING, remove_kept_file
from transactions.imports.models import KeptFile, Pack
from transactions.imports.month_grid import month_grid
from transactions.imports.packs import unlock_files
from transactions.ledger.models import Coverage, Statement
from transactions.ledger.views import visible_customer

FILES_SHOWN = 50


@Requires(read=Can.USE, write=Can.REVIEW)
@sensitive_post_parameters("password")
def pack_detail(request: UserRequest, pk: int) -> HttpResponse:
    pack = get_object_or_404(Pack.objects.visible_to(request.user), pk=pk)
    form = UnlockForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            opened = unlock_files(pack, form.cleaned_data["password"], by=request.user)
            messages.success(request, f"The password opened {opened} file{'s' * (opened > 1)}.")
            return redirect(pack)
    statements = pack.statements.visible_to(request.user).exclude(status=Statement.Status.REMOVING)
    importing = statements.filter(status=Statement.Status.IMPORTING).exclude(job__status=Job.Status.FAILED)
    context = {
        "pack": pack,
        "form": form,
        "statements": _in_order(statements),
        "importing": importing.count(),
        "broken": set(
            Coverage.objects.filter(statement__in=statements, reconciled=False).values_list("statement", flat=True)
        ),
        "kept_files": pack.kept_files.order_by("filename"),
        "is_locked": pack.kept_files.filter(kind=KeptFile.Kind.LOCKED).exists(),
        "grid": month_grid(pack.customer),
    }
    return render(request, "statements/pack.html", context)


def _in_order(statements: QuerySet[Statement]) -> QuerySet[Statement]:
    """Those that are not imported come first, and then each account's from its oldest."""
    covered = {
        "first_account": Min("coverages__account"),
        "start": Min("coverages__start"),
        "end": Max("coverages__end"),
    }
    order = (F("first_account").asc(nulls_first=True), "start", "filename")
    return statements.select_related("job").annotate(**covered).order_by(*order)


@Requires(read=Can.USE)
def download(request: UserRequest, pk: int) -> FileResponse:
    kept = get_object_or_404(KeptFile.objects.visible_to(request.user), pk=pk)
    record("file.download", kept, by=request.user)
    return download_response(kept.file, kept.filename)


@Requires(read=Can.ERASE, write=Can.ERASE)
def remove_file(request: UserRequest, pk: int) -> HttpResponse:
    kept = get_object_or_404(KeptFile.objects.visible_to(request.user), pk=pk)
    back = referring_page(request) or kept.customer.get_absolute_url()
    form = RemoveFileForm(posted(request), initial={"back": back})
    if form.is_valid():
        remove_kept_file(kept, by=request.user)
        messages.success(request, "The file is removed.")
        return redirect(back)
    return form_page(request, form, title=f"Remove {kept}?", submit="Remove", intro=REMOVAL_WARNING, danger=True)


@Requires(read=Can.USE)
def customer_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    context = {
        "packs": customer.packs.order_by("-pk")[:FILES_SHOWN],
        "kept_files": customer.kept_files.order_by("-pk")[:FILES_SHOWN],
    }
    return render(request, "statements/kept_files_panel.html", context)
