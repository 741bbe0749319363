"""An application in one step, through the page and the API."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from lending.cases.models import Case
from lending.intake.applications import UNNAMED
from lending.intake.models import Contact
from tests.factories import make_customer, run_jobs, statement_file
from tests.transactions.formats.pdfs import monthly_pdf
from tests.transactions.imports.test_packs import zipped
from transactions.imports.linked_customers import shared_details
from transactions.ledger.models import Customer

NAME, ABN = "Wren Street Bakery Pty Ltd", "51 824 753 556"
MONTHS = {month: monthly_pdf(month) for month in (1, 2, 4)}
pytestmark = pytest.mark.usefixtures("installed")


def uploads(*months):
    return [SimpleUploadedFile(f"{month}.pdf", MONTHS[month]) for month in months]


@pytest.fixture
def post(api_of):
    def send(user, **fields):
        return api_of(user).post("/api/v1/applications/", {"name": NAME, "amount": "50000"} | fields)

    return send


def test_an_analyst_gets_the_case_with_everything_that_was_stated(post, analyst):
    files = [*uploads(1), SimpleUploadedFile("more.zip", zipped({"2.pdf": MONTHS[2], "empty.csv": b""}))]
    stated = {"application_id": "L-1", "abn": ABN, "owners": "Ada Okafor, Ben Okafor; Li, Wei", "term_months": 18}
    answer = post(analyst, file=files, broker="Quay", contact_email="Ada <Ada@Wren.example>", **stated)
    run_jobs()
    case = Case.objects.get(pk=answer.json()["id"])
    assert (answer.status_code, case.application_id, case.amount, case.term_months) == (201, "L-1", 50_000_00, 18)
    assert case.customer.owner_names == ["Ada Okafor", "Ben Okafor", "Li, Wei"]
    assert list(case.contacts.values_list("role", "email")) == [("applicant", "ada@wren.example")]
    assert (case.customer.transactions.count(), case.customer.kept_files.count()) == (2, 1)
    assert case.recommendation == "refer"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(
            (one, "2024-05-03")
            for one in ("2024-05-03", "3 May 2024", "May 3rd, 2024", "2024/05/03", "2024-05-03T23:30Z")
        ),
        *((one, "2024-05-25") for one in ("25/05/2024", "05/25/2024", "25.05.24")),
        ("05/05/2024", "2024-05-05"),
    ],
)
def test_a_date_that_can_mean_only_one_day_is_read(post, analyst, written, meant):
    assert post(analyst, applied_on=written).json()["applied_on"] == meant


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("03/05/2024", "could be 3 May 2024 (day first) or 5 Mar 2024 (month first). Write it like 2024-05-03."),
        ("31/02/2024", "is not a date. Write it like 2026-05-03."),
        ("last week", "is not a date. Write it like 2026-05-03."),
    ],
)
def test_any_other_date_is_refused_with_its_cause(post, analyst, written, cause):
    assert post(analyst, applied_on=written).json() == {"applied_on": [f"'{written}' {cause}"]}


@pytest.mark.parametrize("names", [["files[]"], ["file[]"], ["files"], ["files[0]", "files[1]"], ["file", "files[]"]])
def test_lists_may_be_named_as_form_libraries_name_them(post, analyst, names):
    files = dict(zip(names, uploads(1, 2) if len(names) > 1 else [uploads(1, 2)], strict=True))
    assert post(analyst, **files, **{"owners[]": ["Ada Okafor", "Li Wei"]}).status_code == 201
    customer = Customer.objects.get()
    assert (customer.statements.count(), customer.owner_names) == (2, ["Ada Okafor", "Li Wei"])


def test_files_under_any_other_name_are_refused_with_the_names_to_use(post, analyst):
    refusal = post(analyst, **{"documents[]": uploads(1)}).json()["detail"]
    assert (refusal.startswith("There is no field called documents[]."), refusal.endswith("file.")) == (True, True)


@pytest.mark.parametrize("reference", ["", "L-1"])
def test_the_same_request_twice_opens_one_case_and_keeps_an_analysts_changes(post, analyst, reference):
    first = post(analyst, application_id=reference, file=uploads(1, 2))
    Case.objects.update(amount=30_000_00)
    again = post(analyst, application_id=reference, file=uploads(2, 1))
    assert (again.status_code, again.json()["id"], again.json()["amount"]) == (200, first.json()["id"], "30000.00")
    assert Customer.objects.get().statements.count() == 2


def test_a_revised_application_adds_its_files_and_terms_but_not_to_another_business(post, analyst):
    first = post(analyst, application_id="L-1", file=uploads(1)).json()
    revised = post(analyst, application_id="L-1", amount="60000", name="Wren Street Bakery", file=uploads(1, 2)).json()
    assert (revised["id"], revised["amount"]) == (first["id"], "60000.00")
    assert post(analyst, application_id="L-1", name="Quill Joinery", file=uploads(4)).status_code == 409
    assert Customer.objects.get().statements.count() == 2


def test_a_bookkeeper_cannot_change_the_terms_by_sending_it_again(post, bookkeeper):
    post(bookkeeper, application_id="L-1")
    post(bookkeeper, application_id="L-1", amount="90000", contact_email="me@wren.example")
    assert (Case.objects.get().amount, Contact.objects.count()) == (50_000_00, 0)
    assert "Amount: 90,000.00" in Case.objects.get().events.get(action="resend").text


def test_only_what_differs_from_the_last_sending_is_applied(post, analyst):
    stated = {"application_id": "L-1", "term_months": 12, "contact_email": "wrong@wren.example"}
    post(analyst, **stated)
    Case.objects.update(amount=30_000_00)
    Contact.objects.all().delete()
    revised = post(analyst, **stated | {"term_months": 36}).json()
    assert (revised["amount"], revised["term_months"], Contact.objects.count()) == ("30000.00", 36, 0)
    post(analyst, **stated | {"term_months": 36, "contact_email": "ada@wren.example"})
    assert Contact.objects.get().email == "ada@wren.example"


def test_a_bookkeepers_receipt_is_the_same_whoever_else_is_a_customer(post, bookkeeper, analyst, client_of):
    alone = post(bookkeeper, name="Quill Joinery", application_id="L-0")
    theirs = Case.objects.get(pk=post(analyst, application_id="L-1", abn=ABN).json()["id"])
    clashing, again = (post(bookkeeper, application_id="L-1", abn=ABN, file=uploads(1)) for _ in range(2))
    assert (alone.status_code, clashing.status_code, again.json()) == (202, 202, clashing.json())
    assert set(clashing.json()) == {"receipt", "application_id", "amount", "files", "at"}
    assert (Case.objects.count(), theirs.customer.statements.count()) == (3, 0)
    assert str(theirs) in Case.objects.last().events.get(action="note").summary
    assert client_of(bookkeeper).get(theirs.receipts.get().get_absolute_url()).status_code == 404
    assert analyst.notices.filter(text__contains="Quill Joinery").exists()


def test_the_page_takes_the_name_from_the_statements_and_says_what_is_missing(bookkeeper, client_of):
    returning, client = make_customer(NAME.upper(), by=bookkeeper, industry="bakery"), client_of(bookkeeper)
    answer = client.post("/applications/new/", {"amount": "$50,000", "industry": "mining", "files": uploads(1, 2, 4)})
    run_jobs()
    assert (Case.objects.get().customer, Customer.objects.get().industry) == (returning, "bakery")
    receipt = client.get(answer.url).text
    assert "1 Jan 2026 to 30 Apr 2026" in receipt
    assert "March 2026 is missing for the account ending 5678." in receipt
    assert "/cases/" not in receipt


def test_a_name_that_was_too_slow_to_read_is_filled_in_after_the_import(post, analyst, monkeypatch):
    monkeypatch.setattr("lending.intake.files.READ_AT_ONCE_S", 0)
    post(analyst, name="", file=uploads(1))
    post(analyst, name="", file=[SimpleUploadedFile("a.csv", statement_file([("2026-01-15", "9.00", "Sale")]).read())])
    assert [customer.name for customer in Customer.objects.all()] == [UNNAMED, UNNAMED]
    run_jobs()
    assert [customer.name for customer in Customer.objects.order_by("pk")] == [NAME, UNNAMED]


@pytest.mark.parametrize(
    "fault",
    [
        {"abn": "123"},
        {"amount": "-5"},
        {"term_months": 0},
        {"product": "None such"},
        {"contact_phone": "soon"},
        {"name": ""},
        {"nmae": "x"},
    ],
)
def test_bad_input_is_refused_and_stores_nothing(post, analyst, fault):
    assert post(analyst, **fault).status_code == 400
    assert not Customer.objects.exists()


def test_customers_who_share_an_applicants_contact_are_related_and_found(post, analyst, bookkeeper, api_of):
    for name, phone in (("One", "0412 345 678"), ("Two", "+61 412 345 678"), ("Three", "0400 000 000")):
        post(analyst, name=name, contact_phone=phone, broker_email="deals@quay.example")
    one, two, _ = Customer.objects.order_by("pk")
    assert shared_details(one, Customer.objects.all()) == {two.pk: ["contact"]}
    found = api_of(analyst).get("/api/v1/search/", {"q": "0412345678"}).json()["customers"]
    assert [customer["name"] for customer in found] == ["One", "Two"]
    one.assignees.add(bookkeeper)
    assert api_of(bookkeeper).get("/api/v1/search/", {"q": "0412345678"}).json()["customers"] == []


def test_terms_are_read_as_a_brokers_system_sends_them(api_of, analyst):
    for rate, read_as in (("0.145", "14.500"), ("14.5%", "14.500"), ("0.5%", "0.500")):
        body = {"name": f"Wren {rate}", "amount": "$75,000.00", "rate": rate, "purpose": None, "owners": None}
        case = api_of(analyst).post("/api/v1/applications/", body, format="json").json()
        assert (case["amount"], case["rate"]) == ("75000.00", read_as)


def test_a_known_abn_joins_its_customer_only_under_a_like_name(post, analyst):
    customer = make_customer(abn=ABN)
    assert post(analyst, name="Quill Joinery", abn=ABN).status_code == 409
    assert post(analyst, name="The Wren Bakery", abn=ABN).json()["customer"] == customer.pk


def exports(opening, step, months):
    """A CSV file for each month of one account, which names no account."""
    for month in months:
        rows = []
        for day in (1, 10, 19, 28):
            opening += (amount := step * day + month)
            rows.append((f"2026-{month:02}-{day:02}", amount, "SALE", opening))
        yield statement_file(rows).read()


def test_files_that_name_no_account_are_sorted_by_their_rows_and_balances(post, analyst):
    (a1, a2, a3), (b1, b2, b3) = exports(1000, 7, (1, 2, 3)), exports(50, 101, (1, 2, 3))
    note = b"Hi, the client wants 75,000 over 24 months"
    for sent in ([a1, b1, b2, a2], [b3, a3]):
        files = [SimpleUploadedFile(f"export {number}.csv", data) for number, data in enumerate(sent)]
        post(analyst, application_id="L-1", file=[*files, SimpleUploadedFile("notes.txt", note)])
        run_jobs()
    customer = Customer.objects.get()
    firsts = customer.transactions.ready().filter(date__day=1).order_by("account", "date")
    assert [(row.account.name, row.amount // 100) for row in firsts] == [
        *(("Export", 7 + month) for month in (1, 2, 3)),
        *(("Export 2", 101 + month) for month in (1, 2, 3)),
    ]
    assert set(customer.kept_files.values_list("kind", flat=True)) == {"document"}


def test_another_export_of_the_same_rows_makes_no_second_account(post, analyst):
    january, february = exports(1000, 7, (1, 2))
    both = january + february.partition(b"\n")[2]
    post(analyst, file=[SimpleUploadedFile("one.csv", january), SimpleUploadedFile("other.csv", both)])
    run_jobs()
    assert (Customer.objects.get().accounts.count(), Customer.objects.get().transactions.count()) == (1, 8)


def test_a_saver_whose_rows_are_all_transfers_is_an_account_of_its_own(post, analyst):
    days = [f"2026-01-{day:02}" for day in range(13, 29)]
    trading = [(day, -500 if at % 4 == 0 else -70 - at, "PAYMENT") for at, day in enumerate(days)]
    files = {"a.csv": trading, "b.csv": [(day, 500, "TRANSFER", 500 * at) for at, day in enumerate(days[::4], 1)]}
    post(analyst, file=[SimpleUploadedFile(name, statement_file(rows).read()) for name, rows in files.items()])
    run_jobs()
    assert (Customer.objects.get().accounts.count(), Customer.objects.get().transactions.ready().count()) == (2, 20)


@pytest.mark.parametrize("typed", ["CAFÉ RENÉE PTY LTD", "Cafe Renee Pty. Ltd.", "café  renée pty ltd"])
def test_a_returning_customer_is_known_however_their_name_is_typed(post, analyst, typed):
    make_customer("Café Renée Holdings Pty Ltd")
    returning = make_customer("Café Renée Pty Ltd")
    assert Case.objects.get(pk=post(analyst, name=typed).json()["id"]).customer == returning
