import io
import json

import pytest

from core.errors import InputError
from tests.factories import import_rows, make_customer, run_jobs
from tests.transactions.review.rows import among, category, states, weekly
from transactions.formats.readers import read
from transactions.imports.labelled.label_import import import_labels
from transactions.ledger.models import Statement, Transaction
from transactions.review.corrections import correct


def history(*lines):
    file = io.BytesIO("\n".join(["Date,Amount,Description,Category", *lines]).encode())
    file.name = "history.csv"
    return file


def test_stored_rows_get_their_labels_and_peoples_are_kept(customer, bookkeeper):
    rows = import_rows(customer, [("2026-01-25", "-9.00", "Shed")] * 3 + [("2026-01-26", "40.00", "Acme")])
    correct(among(rows[0]), category("TAX"), by=bookkeeper)
    lines = [
        "25/01/2026,-9,SHED,rent",
        "25/01/2026,-9,SHED, Wages ",
        "25/01/2026,-9,SHED,",
        "26/01/2026,40,Acme,funding",
    ]
    imported = import_labels(history(*lines), by=bookkeeper, customer=customer)
    assert (imported.done.action.rows, imported.kept, imported.missing) == (2, 1, 0)
    assert list(among(*rows).reviewed().order_by("pk").values_list("category", flat=True)) == [
        "TAX",
        "WAGES",
        "FUNDING",
    ]
    import_labels(history(*lines), by=bookkeeper, customer=customer, overwrite=True)
    assert states(rows[:1]) == {("RENT", "person")}
    assert Statement.objects.count() == 1


def test_a_file_of_labels_never_adds_or_disputes_a_row(customer, bookkeeper, api_of):
    rows = import_rows(customer, [(f"2026-01-{day}", f"-{day}.00", f"DD {day} HPM") for day in range(13, 19)])
    lines = [
        "2026-01-13,-13.00,DD 13 HPM,RENT",
        "2026-01-15,-15.00,Harbour Property,RENT",
        "2026-01-17,-9.00,Shed,RENT",
    ]
    sent = {"file": history(*lines), "customer": customer.pk}
    answer = api_of(bookkeeper).post("/api/v1/labels/import/", sent).json()
    run_jobs()
    assert (answer["labelled"], answer["missing_lines"]) == (2, [4])
    assert (list(Transaction.objects.order_by("line")), Statement.objects.count()) == (rows, 1)


def test_a_reworded_row_that_could_be_either_of_two_labels_neither(customer, bookkeeper):
    import_rows(customer, [("2026-01-25", "-9.00", "DD 4471 HPM"), ("2026-01-25", "-9.00", "OSKO 9912")])
    assert import_labels(history("2026-01-25,-9.00,Shed,RENT"), by=bookkeeper, customer=customer).missing == 1


def test_labels_whose_dates_are_in_doubt_are_refused(customer, bookkeeper):
    with pytest.raises(InputError, match="date order"):
        import_labels(history("01/02/2026,-9.00,Shed,RENT"), by=bookkeeper, customer=customer)


@pytest.mark.parametrize(
    ("name", "message"), [("Rnet", "3.*Rnet.* is not the name or code"), ("Funding", "3.*is for money in")]
)
def test_a_wrong_category_changes_nothing(customer, bookkeeper, name, message):
    import_rows(customer, [("2026-01-25", "-9.00", "Shed")])
    file = history("2026-01-25,-9.00,Shed,RENT", f"2026-01-26,-4.00,Pens,{name}")
    with pytest.raises(InputError, match=message):
        import_labels(file, by=bookkeeper, customer=customer)
    assert (Transaction.objects.reviewed().count(), Statement.objects.count()) == (0, 1)


def test_an_export_can_be_read_back(customer, bookkeeper, analyst, client_of):
    rows = import_rows(customer, weekly(3, "-9.50", "=Shed “A”"))
    import_rows(make_customer("Not theirs"), weekly(1, "-1.00", "Secret"))
    correct(among(rows[0]), category("RENT"), by=bookkeeper)
    client = client_of(bookkeeper)
    document = client.get("/transactions/document/?category=RENT&source=person").getvalue()
    assert read(document).rows.select("amount", "description", "category").rows() == [(-950, "=Shed “A”", "RENT")]
    everyones = client_of(analyst).get("/transactions/document/").getvalue().splitlines()
    assert [json.loads(line)["BusinessName"] for line in everyones] == [customer.name, "Not theirs"]

    for address in ("/transactions/?export=csv", "/transactions/?export=xlsx", "/transactions/document/"):
        imported = import_labels(io.BytesIO(client.get(address).getvalue()), by=bookkeeper, customer=customer)
        assert (imported.kept, imported.guessed, imported.missing) == (1, 2, 0)
    assert among(*rows).reviewed().count() == 1


def test_the_page_imports_labels_and_shows_a_fault_beside_the_form(customer, bookkeeper, client_of):
    rows = import_rows(customer, [("2026-01-25", "-9.00", "Shed")])
    client, url = client_of(bookkeeper), f"/transactions/import-labels/?customer={customer.pk}"
    assert "is not the name or code" in client.post(url, {"file": history("25/01/2026,-9,Shed,Sheds")}).text
    assert (
        "Imported labels for 1 row" in client.post(url, {"file": history("25/01/2026,-9,Shed,Rent")}, follow=True).text
    )
    assert states(rows) == {("RENT", "person")}


def test_a_customers_name_is_matched_in_any_letter_case(customer, bookkeeper):
    rows = import_rows(customer, [("2026-01-25", "-9.00", "Shed")])
    file = io.BytesIO(
        f"Customer,Date,Amount,Description,Category\n{customer.name.upper()},2026-01-25,-9,Shed,RENT".encode()
    )
    import_labels(file, by=bookkeeper, customer=None)
    assert states(rows) == {("RENT", "person")}


@pytest.mark.parametrize("new", [[], ["2026-02-01,-5.00,Pens,"]], ids=["all stored", "some new"])
def test_rows_that_are_stored_in_other_words_get_their_labels(customer, bookkeeper, new):
    rows = import_rows(customer, [("2026-01-25", "-9.00", "DD 4471 HPM"), ("2026-01-26", "40.00", "OSKO 9912")])
    file = history("2026-01-25,-9.00,Harbour Property,RENT", "2026-01-26,40.00,Acme,FUNDING", *new)
    import_labels(file, by=bookkeeper, customer=customer, account=rows[0].account)
    run_jobs()
    assert states(rows) == {("RENT", "person"), ("FUNDING", "person")}
