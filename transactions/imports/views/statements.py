from datetime import date
from statistics import fmean
from typing import Any

from django.contrib import messages
from django.db.models import Count, Prefetch
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.jobs.models import Job
from core.web.downloads import download_response
from core.web.forms import cleaned, id_in_query
from core.web.lists import list_page
from transactions.formats.dates import EITHER_ORDER
from transactions.imports import undo_imports, uploads
from transactions.imports.compare_statements import find_unlike_statements, siblings_of
from transactions.imports.coverage_chart import coverage_chart
from transactions.imports.file_totals import file_totals
from transactions.imports.filters import StatementFilter
from transactions.imports.forms import ReleaseForm
from transactions.imports.holders import names_customer
from transactions.imports.read_uploads import corrected_balances, corrections_of
from transactions.imports.statement_pages import pages_of, signs_by_text
from transactions.imports.tables import STATEMENT_EXPORT, StatementTable
from transactions.imports.tasks import refusal_of
from transactions.ledger.models import Account, Coverage, Statement
from transactions.ledger.views import visible_customer

STATEMENTS_SHOWN = 8
HOLDS_SHOWN = 20
ACCOUNTS_SHOWN = 100


def visible_statement(request: UserRequest, pk: int) -> Statement:
    return get_object_or_404(Statement.objects.visible_to(request.user), pk=pk)


@Requires(read=Can.USE)
def statement_list(request: UserRequest) -> HttpResponseBase:
    statements = Statement.objects.visible_to(request.user).select_related("customer", "uploaded_by")
    filters = StatementFilter(request.GET, statements.defer("skipped", "holds"))
    return list_page(request, "statements/list.html", filters=filters, table=StatementTable, export=STATEMENT_EXPORT)


@Requires(read=Can.USE)
def statement_detail(request: UserRequest, pk: int) -> HttpResponse:
    if not Statement.objects.filter(pk=pk).exists() and (job := refusal_of(pk, request.user)):
        return redirect(job)
    statement = visible_statement(request, pk)
    if statement.status == Statement.Status.WAITING and request.user.has_perm(Can.REVIEW):
        return redirect("statements:confirm", pk)
    accounts = Account.objects.visible_to(request.user).select_related("customer")
    named = accounts.in_bulk(
        {hold[key] for hold in statement.holds[:HOLDS_SHOWN] for key in ("account", "other_account") if key in hold}
    )
    coverages = statement.coverages.filter(account__in=accounts).select_related("account__customer").order_by("pk")
    visible = Statement.objects.visible_to(request.user)
    stopped = visible.stopped().filter(uploaded_by=request.user)
    by_account, by_currency = file_totals(statement, accounts)
    context = {
        "statement": statement,
        "totals": by_currency,
        "corrections": corrections_of(statement),
        "corrected_balances": corrected_balances(statement),
        "has_guessed_dates": any(EITHER_ORDER in warning for warning in statement.warnings),
        "pages": (pages := pages_of(statement)),
        "signs": pages and signs_by_text(pages),
        "is_strangers": statement.customer and not names_customer(statement.holder_names, statement.customer),
        "unlike": sorted(
            {text for found, text in find_unlike_statements(siblings_of(statement)) if found == statement}
        ),
        "stopped": stopped.exclude(pk=pk).select_related("customer").order_by("pk")[:STATEMENTS_SHOWN],
        "coverages": [(coverage, by_account[coverage.account_id]) for coverage in coverages[:ACCOUNTS_SHOWN]],
        "only_adds": not any(hold.get("lacking") for hold in statement.holds),
        "has_one_alike": sum(hold.get("alike", 0) for hold in statement.holds) == 1,
        "winners": visible.filter(displaced__statement=statement).annotate(rows=Count("displaced")),
        "more_accounts": coverages[ACCOUNTS_SHOWN:].count(),
        "holds": [_hold_for_display(hold, named) for hold in statement.holds[:HOLDS_SHOWN] if hold["account"] in named],
    }
    return render(request, "statements/detail.html", context)


def _hold_for_display(hold: dict[str, Any], accounts: dict[int, Account]) -> dict[str, Any]:
    """A stored hold, with accounts and dates in place of their ids and text."""
    shown = hold | {side: accounts.get(hold.get(side, 0)) for side in ("account", "other_account")}
    for side in ("lacking_rows", "extra_rows", "alike_rows"):
        shown[side] = [row | {"date": date.fromisoformat(row["date"])} for row in hold.get(side, ())]
    return shown


@Requires(read=Can.USE)
def statement_status(request: UserRequest, pk: int) -> HttpResponse:
    """Polled while a statement imports. `?refresh` reloads the page when that is over."""
    statement = Statement.objects.visible_to(request.user).filter(pk=pk).first()
    if statement and statement.status != Statement.Status.IMPORTING and "refresh" in request.GET:
        return HttpResponseClientRefresh()
    # A file that a worker finds unreadable leaves no statement, so the link also names the job that says why.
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


@Requires(write=Can.REVIEW)
def release(request: UserRequest, pk: int) -> HttpResponse:
    statement = visible_statement(request, pk)
    answers = cleaned(ReleaseForm(request.POST, user=request.user, statement=statement))
    uploads.release(statement, by=request.user, **answers)
    return redirect(statement)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def undo(request: UserRequest, pk: int) -> HttpResponse:
    statement = visible_statement(request, pk)
    if request.method == "POST":
        undo_imports.undo_import(statement, by=request.user)
        messages.success(request, f"{statement} is removed.")
        return redirect(statement.customer or reverse("statements:list"))
    loss = undo_imports.preview_undo(statement, by=request.user)
    return render(request, "statements/undo.html", {"statement": statement, "loss": loss})


@Requires(read=Can.USE)
def download(request: UserRequest, pk: int) -> FileResponse:
    statement = visible_statement(request, pk)
    record("statement.download", statement, by=request.user)
    return download_response(statement.file, statement.filename)


@Requires(read=Can.USE)
def customer_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    accounts = customer.accounts.prefetch_related(Prefetch("coverages", Coverage.objects.ready())).order_by("pk")
    statements = customer.statements.exclude(status=Statement.Status.REMOVING).order_by("-pk")[:STATEMENTS_SHOWN]
    context = {"customer": customer, "statements": statements, **coverage_chart(list(accounts))}
    return render(request, "statements/customer_panel.html", context)
