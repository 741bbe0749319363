"""The New application page, and its receipt."""

from datetime import timedelta

from django.db.models import Max, Min
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import posted, showing_errors
from lending.intake.applications import NewApplication, submit_application
from lending.intake.files import open_uploads
from lending.intake.forms import ApplicationForm
from lending.intake.models import ApplicationReceipt
from lending.intake.needs import missing_statements
from lending.intake.replies import being_read
from transactions.imports.models import KeptFile
from transactions.ledger.models import Account, Statement

JUST_NOW = timedelta(minutes=1)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
@sensitive_post_parameters("password")
def new_application(request: UserRequest) -> HttpResponse:
    form = ApplicationForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            files = open_uploads(request.FILES.getlist("files"), form.passwords())
            application = NewApplication.of(form.cleaned_data, files, form.passwords())
            return redirect(submit_application(application, by=request.user)[0])
    return render(request, "intake/new.html", {"form": form}, status=400 if form.errors else 200)


@Requires(read=Can.USE)
def receipt(request: UserRequest, number: str) -> HttpResponse:
    found = get_object_or_404(ApplicationReceipt.objects.visible_to(request.user), number=number)
    statements = found.pack.statements.all() if found.pack else Statement.objects.none()
    kept = found.pack.kept_files.all() if found.pack else KeptFile.objects.none()
    accounts = Account.objects.filter(coverages__statement__in=statements.ready())
    reading = being_read(statements).count()
    context = {
        "receipt": found,
        "is_returning": found.case.customer.created_at < found.case.created_at - JUST_NOW,
        "reading": reading,
        "holders": sorted({name for statement in statements for name in statement.holder_names}),
        "accounts": accounts.annotate(start=Min("coverages__start"), end=Max("coverages__end")).order_by("pk"),
        "left_out": statements.unready().count() - reading + kept.exclude(kind=KeptFile.Kind.DOCUMENT).count(),
        "needs": [] if reading else missing_statements(found.case),
    }
    return render(request, "intake/receipt.html", context)
