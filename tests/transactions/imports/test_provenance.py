"""Whose a statement is, who else has it, and where its rows are on its pages."""

import io
from datetime import date, timedelta

import pytest

from lending.cases.workflow import store_case, usual_case
from tests.factories import import_rows, make_customer, run_jobs
from tests.transactions.formats.pdfs import monthly_pdf
from transactions.imports.compare_statements import find_unlike_statements, siblings_of
from transactions.imports.holders import names_customer
from transactions.imports.ingest import ingest
from transactions.imports.linked_customers import shared_records
from transactions.imports.undo_imports import undo_import
from transactions.ledger.models import Account, Customer

ROWS = [(str(date(2026, 3, 1) + timedelta(day)), f"-{10 + 7 * day}.15", f"SUPPLIER {day}") for day in range(40)]


def import_pdf(customer, month, **options):
    return ingest(io.BytesIO(monthly_pdf(month, **options)), f"{month}.pdf", customer=customer).statement


@pytest.mark.parametrize(
    ("holder", "is_theirs"),
    [
        ("KERRIGAN HAULAGE & FREIGHT P/L", True),
        ("Kerrigan Haulage and Frei", True),
        ("KERRIGAN HAULAGE & FRE1GHT PTY LTD", True),
        ("Oak Holdings Pty Ltd T/A Big Rigs", True),
        ("MR D P KERRIGAN", True),
        ("D & S Kerrigan", True),
        ("KERRIGAN DARRYL", True),
        ("Sal D Kerrigan", False),
        ("Darryl Jones and Sal Kerrigan", False),
        ("Darryl Kerrigan Holdings Pty Ltd", False),
        ("Kerrigan Plumbing Pty Ltd", False),
        ("Corrigan Haulage Pty Ltd", False),
    ],
)
def test_a_holder_is_the_business_or_an_owner_however_the_bank_prints_it(holder, is_theirs):
    customer = Customer(name="Kerrigan Haulage & Freight Pty Ltd", trading_name="Big Rigs", owners="Darryl Kerrigan")
    assert names_customer([holder], customer) == is_theirs


def test_a_long_run_of_rows_links_both_customers_until_it_is_undone(customer):
    copier, stranger = make_customer("Oak"), make_customer("Elm")
    [first, *_] = import_rows(customer, ROWS)
    import_rows(stranger, [(day, amount if at % 10 else "-1.00", text) for at, (day, amount, text) in enumerate(ROWS)])
    import_rows(copier, [(day, amount, "RENAMED") for day, amount, _ in ROWS[7:30]])
    assert [shared_records(one) for one in (customer, copier, stranger)] == [
        {copier.pk: ["rows"]},
        {customer.pk: ["rows"]},
        {},
    ]
    undo_import(first.statement, by=None)
    assert shared_records(copier) == {}


@pytest.mark.parametrize(
    ("own", "other", "is_linked"),
    [("062-000 1234 5678", "062000012345678", True), ("12345678", "12345678", False), ("xx5678", "xx5678", False)],
)
def test_only_a_full_account_number_links_customers(customer, own, other, is_linked):
    for owner, number in ((customer, own), (make_customer("Oak"), other)):
        Account.objects.create(customer=owner, number=number, currency="AUD")
    assert bool(shared_records(customer)) == is_linked


def test_related_customers_show_only_to_those_who_may_see_them(customer, bookkeeper, analyst, client_of):
    other, data = make_customer("Quokka Pty Ltd", owners="Ada  WREN"), monthly_pdf(3)
    Customer.objects.filter(pk=customer.pk).update(owners="Ada Wren")
    for owner in (customer, other):
        ingest(io.BytesIO(data), "a.pdf", customer=owner)
    panel = f"/customers/{customer.pk}/related/"
    assert all(f"Same {kind}" in client_of(analyst).get(panel).text for kind in ("account", "file", "owner"))
    assert not client_of(bookkeeper).get(panel).text.strip()
    found = [client_of(user).get("/customers/", {"q": "wren street"}).text for user in (analyst, bookkeeper)]
    assert ["Quokka" in page for page in found] == [True, False]


def test_a_month_with_another_opening_or_producer_is_unlike_the_rest(customer):
    for month in (1, 2, 4):
        import_pdf(customer, month)
    march = import_pdf(customer, 3, before=lambda canvas: canvas.setProducer("Writer"))
    may = import_pdf(customer, 5, opening=800)
    found = dict(find_unlike_statements(siblings_of(may)))
    assert set(found) == {march, may}
    assert "opens on 800.00" in found[may]


def test_a_bank_s_layout_from_another_producer_is_unlike_other_customers_statements(customer):
    def unlike():
        return [found for found, _ in find_unlike_statements(siblings_of(march))]

    march, _ = (import_pdf(customer, month, before=lambda canvas: canvas.setProducer("Writer")) for month in (3, 5))
    for name in "ABCD":
        import_pdf(make_customer(name), 4)
    assert unlike() == []
    import_pdf(make_customer("E"), 4)
    assert unlike() == [march]  # By May, the bank may have changed its software.


def test_a_row_opens_its_page_with_its_line_marked(customer, bookkeeper, client_of):
    client, statement = client_of(bookkeeper), import_pdf(customer, 3, holder="Oak Joinery Pty Ltd")
    row = statement.transactions.get()
    address = f"/statements/{statement.pk}/pages/?line={row.line}"
    assert address in client.get(f"/transactions/{row.pk}/source/").text
    _, top, _, height = map(float, client.get(address).context["chosen"])
    assert top < 1 - (800 - 13 * 5 + 3) / 842 < top + height < top + 0.02
    assert client.get(f"/statements/{statement.pk}/pages/2/").status_code == 404
    assert "Neither the business nor an owner" in client.get(statement.get_absolute_url()).text


@pytest.mark.parametrize("opens_first", [True, False])
def test_an_applicants_part_of_an_extract_is_compared_too(customer, opens_first):
    def open_case():
        store_case(usual_case(customer), by=None)

    if opens_first:
        open_case()
    lines = [",".join((name, *row)) for name in (customer.name, "Oak") for row in ROWS]
    ingest(io.BytesIO("\n".join(["Customer,Date,Amount,Description", *lines]).encode()), "extract.csv")
    if not opens_first:
        assert shared_records(customer) == {}
        open_case()
    run_jobs()
    assert shared_records(customer) == {Customer.objects.get(name="Oak").pk: ["rows"]}
