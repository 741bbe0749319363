"""Correcting a PDF that does not tie, before it is imported."""

import io

import pytest

from core.audit.models import Entry
from lending.cases.models import Case
from lending.cases.own_acts import find_irreversible_acts
from lending.cases.statement_holds import corrected_statements
from tests.factories import run_jobs
from tests.transactions.formats.pdfs import pdf
from transactions.imports import uploads
from transactions.ledger.models import Coverage

MISREAD = """
    Account number: 06 2000 12345678
    Statement period 1 Mar 2026 - 31 Mar 2026
    Date|Transaction|Debit|Credit|Balance
    01 Mar|OPENING BALANCE|||$100.00 CR
    03 Mar|BEAN THERE|4.50||$95.50 CR
    05 Mar|TERN FUEL|80.00||$65.50 CR
    09 Mar|Direct Credit ACME||50.00|$105.50 CR
    31 Mar|CLOSING BALANCE|||$105.50 CR
"""


@pytest.fixture
def waiting(customer, bookkeeper):
    statement, _ = uploads.receive(io.BytesIO(pdf(MISREAD)), "a.pdf", by=bookkeeper, customer=customer)
    run_jobs()
    return statement


def form_of(client, statement):
    page = client.get(f"/statements/{statement.pk}/correct/").context
    [account] = page["accounts"]
    fields = [field for form in (page["formset"].management_form, *page["formset"], account["ends"]) for field in form]
    values = {field.html_name: field.value() for field in fields if field.value() not in (None, False)}
    opening, closing = (field.initial for field in account["ends"])
    return {"form-INITIAL_FORMS": 0, "revision": page["revision"], **values}, closing - opening - account["total"]


def test_corrected_rows_are_imported_audited_and_shown(waiting, bookkeeper, client_of):
    client, address = client_of(bookkeeper), f"/statements/{waiting.pk}/"
    assert f"{address}correct/" in client.get(address, follow=True).text
    assert client.get(f"{address}pages/1/")["Content-Type"] == "image/jpeg"
    form, left = form_of(client, waiting)
    added = {"form-3-date": "2026-03-09", "form-3-description": "FEE", "form-3-amount": "-10", "form-3-balance": "55.5"}
    client.post(f"{address}correct/", form | {"form-1-amount": "-30.00", **added})
    assert (left, form_of(client, waiting)[1]) == (4000, 0)
    assert client.post(f"{address}correct/", form | {"form-0-remove": "on"}).status_code == 409

    client.post(f"{address}confirm/")
    run_jobs()
    assert list(waiting.transactions.in_order().values_list("amount", flat=True)) == [-450, -3000, -1000, 5000]
    assert waiting.coverages.get().reconciled
    assert Entry.objects.get(action="statement.correct").user == bookkeeper
    assert "80.00" in client.get(address).text.partition("What a person corrected")[2]


def test_a_removed_row_can_be_put_back(waiting, bookkeeper, client_of):
    client, address = client_of(bookkeeper), f"/statements/{waiting.pk}/correct/"
    client.post(address, form_of(client, waiting)[0] | {"form-1-remove": "on"})
    form, left = form_of(client, waiting)
    assert left == -4000
    del form["form-1-remove"]
    client.post(address, form)
    waiting.refresh_from_db()
    assert waiting.options["corrections"] == []


def test_whoever_corrects_rows_cannot_approve_the_loan_alone(waiting, analyst, admin, client_of):
    client = client_of(analyst)
    client.post(f"/statements/{waiting.pk}/correct/", form_of(client, waiting)[0] | {"form-1-amount": "-40.00"})
    case = Case.objects.create(customer=waiting.customer, created_by=analyst, amount=900_00, term_months=12, rate=9)
    acts = [list(find_irreversible_acts(case, user)) for user in (analyst, admin)]
    assert acts == [["corrected the rows of a statement"], []]


def test_a_misread_opening_balance_is_corrected_and_holds_the_case(customer, bookkeeper, client_of):
    text = MISREAD.replace("$100.00", "$700.00").replace("80.00", "30.00").replace("50.00|", "40.00|")
    statement, _ = uploads.receive(io.BytesIO(pdf(text)), "a.pdf", by=bookkeeper, customer=customer)
    run_jobs()
    client, address = client_of(bookkeeper), f"/statements/{statement.pk}/"
    form, left = form_of(client, statement)
    assert "required" in client.post(f"{address}correct/", form | {"opening-0": ""}).text
    client.post(f"{address}correct/", form | {"opening-0": "100"})
    assert (left, form_of(client, statement)[1]) == (-60000, 0)

    client.post(f"{address}confirm/")
    run_jobs()
    coverage = statement.coverages.get()
    assert (coverage.opening, coverage.reconciled) == (10000, True)
    assert "700.00" in client.get(address).text.partition("What a person corrected")[2]
    assert Entry.objects.get(action="statement.correct").details["balances"] == ["opening"]
    [hold] = corrected_statements(None, [Coverage.objects.get()])
    assert "A person changed the opening balance in a.pdf." in hold
