from django import forms
from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, id_in_query, posted, showing_errors
from core.web.lists import filtered
from transactions.imports.forms import DATE_ORDERS, DestinationForm
from transactions.imports.labelled import label_import
from transactions.imports.labelled.export_documents import documents_response
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.models import Transaction
from transactions.ledger.views import visible_customer
from transactions.review.label_outcomes import announce

INTRO = (
    "Bring in categories that were given elsewhere. The file is like any statement, with a Category column that holds "
    "each category's name or code. It labels rows that are already stored, and never adds or changes one. "
    "The labels count as yours, and can be undone together."
)


class LabelImportForm(DestinationForm):
    no_account = "Any account"

    file = forms.FileField()
    date_order = forms.TypedChoiceField(choices=DATE_ORDERS, empty_value=None, required=False)
    overwrite = forms.BooleanField(required=False, label="Also change categories that people have set here")


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def import_labels(request: UserRequest) -> HttpResponse:
    chosen = id_in_query(request, "customer")
    customer = visible_customer(request, chosen) if chosen else None
    form = LabelImportForm(posted(request), request.FILES or None, user=request.user, customer=customer)
    if form.is_valid():
        with showing_errors(form):
            asked = form.cleaned_data | form.destination()
            imported = label_import.import_labels(by=request.user, **asked)
            messages.success(request, imported.message)
            if imported.done:
                announce(request, imported.done.action)
            return redirect("review:actions")
    title = f"Import labels for {customer}" if customer else "Import labels"
    return form_page(request, form, title=title, submit="Import labels", intro=INTRO)


@Requires(read=Can.USE)
def export_document(request: UserRequest) -> StreamingHttpResponse:
    rows = filtered(TransactionFilter(request.GET, Transaction.objects.visible_to(request.user)))
    return documents_response(rows, by=request.user)
