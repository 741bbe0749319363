import pytest

from tests.factories import make_customer, run_jobs, statement_file
from tests.transactions.formats.pdfs import monthly_pdf, pdf
from transactions.formats.packs import PackMember
from transactions.imports.packs import receive_files


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    monkeypatch.setattr("transactions.imports.sort_files.PDF_READING_S", 600)


def export(name, month, step):
    rows = [(f"2026-{month:02}-{day:02}", -step * day, "SUPPLIES") for day in (1, 10, 19, 28)]
    return PackMember(name, statement_file(rows).read())


def test_a_file_that_could_be_of_either_account_waits_even_where_a_program_sent_it(customer):
    files = [export("trading.csv", 1, 7), export("saver.csv", 1, 101), export("more.csv", 3, 3)]
    receive_files(files, "Three files", by=None, customer=customer, default_account=True)
    run_jobs()

    assert customer.statements.get(filename="more.csv").status == "waiting"
    assert {account.name for account in customer.accounts.all()} == {"Trading", "Saver"}


def numbered(name, month, step):
    rows = (f"10554471,2026-{month:02}-{day:02},{-step * day},SUPPLIES\n" for day in (1, 10, 19, 28))
    return PackMember(name, "".join(["Account Number,Date,Amount,Description\n", *rows]).encode())


@pytest.mark.parametrize("way", [1, -1])
def test_an_export_with_a_number_joins_the_one_without_whose_rows_it_has(customer, way):
    files = [export("a.csv", 1, 7), export("saver.csv", 1, 101), numbered("b.csv", 1, 7), numbered("c.csv", 2, 3)]
    receive_files(files[::way], "Four files", by=None, customer=customer, default_account=True)
    run_jobs()

    assert {statement.status for statement in customer.statements.all()} == {"ready"}
    assert sorted(customer.accounts.values_list("number", flat=True)) == ["", "10554471"]
    assert customer.transactions.count() == 12


def test_files_named_only_for_their_months_go_by_their_folders(customer):
    months = {"Jan": 1, "Mar": 3}
    files = [
        export(f"anz.zip/{folder}/{name}.csv", month, step + month)
        for folder, step in (("Trading", 7), ("Saver", 101))
        for name, month in months.items()
    ]
    receive_files(files, "anz.zip", by=None, customer=customer, default_account=True)
    run_jobs()

    assert {one.name: customer.transactions.filter(account=one).count() for one in customer.accounts.all()} == {
        "Trading": 8,
        "Saver": 8,
    }


def test_the_tax_offices_account_is_kept_as_a_document(customer):
    tax = PackMember("ATO.csv", b"Activity statement 001\nDate,Description,Amount\n28/01/2026,Payment,-400.00\n")
    pack = receive_files([export("trading.csv", 1, 7), tax], "Files", by=None, customer=customer, default_account=True)
    run_jobs()

    assert ([kept.kind for kept in pack.kept_files.all()], customer.transactions.count()) == (["document"], 4)


def test_a_third_copy_of_a_period_is_of_the_same_account(customer):
    copies = [PackMember(f"{name}.csv", export(name, 1, 7).data + b"\n" * at) for at, name in enumerate("abc")]
    receive_files(copies, "Three copies", by=None, customer=customer, default_account=True)
    run_jobs()

    assert (customer.accounts.count(), customer.transactions.count()) == (1, 4)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("opening", "accounts"), [(400, 1), (950, 2)], ids=["balances follow on", "another account"])
def test_an_export_since_the_last_pdf_joins_the_pdfs_account(customer, way, opening, accounts):
    latest = f"Date,Amount,Description,Balance\n13/04/2026,-30,FUEL,{opening - 30}\n14/04/2026,9,SALE,{opening - 21}\n"
    files = [PackMember(f"{month}.pdf", monthly_pdf(month, encrypt="wren")) for month in (1, 2, 3)]
    files.append(PackMember("latest.csv", latest.encode()))
    receive_files(files[::way], "Files", by=None, customer=customer, passwords=["wren"], default_account=True)
    run_jobs()

    assert {statement.status for statement in customer.statements.all()} == {"ready"}
    assert (customer.accounts.count(), customer.transactions.count()) == (accounts, 5)


def test_pdfs_that_come_later_join_the_export_that_follows_on_from_them(customer):
    latest = PackMember(
        "latest.csv", b"Date,Amount,Description,Balance\n13/04/2026,-30,FUEL,370\n14/04/2026,9,SALE,379\n"
    )
    for files in ([latest], [PackMember(f"{month}.pdf", monthly_pdf(month)) for month in (1, 2, 3)]):
        receive_files(files, "Files", by=None, customer=customer, default_account=True)
        run_jobs()

    assert (customer.accounts.get().number[-8:], customer.transactions.ready().count()) == ("12345678", 5)


@pytest.mark.parametrize(
    ("title", "is_document"),
    [
        ("TAX INVOICE 4471", True),
        ("Quote No. Q-88", True),
        ("Payslip", True),
        ("Tax Invoice\nCard statement", False),
        ("Invoice Finance Account", False),
    ],
)
def test_an_invoice_is_kept_as_a_document_but_a_statement_that_is_one_too_is_not(customer, title, is_document):
    text = f"{title}\nDate|Item|Amount\n14/12/2026|Deck oven|42,000.00\n15/12/2026|Install|3,000.00"
    pack = receive_files([PackMember("a.pdf", pdf(text))], "Files", by=None, customer=customer)
    run_jobs()

    kinds = [kept.kind for kept in pack.kept_files.all()]
    assert (kinds, pack.statements.count()) == ((["document"], 0) if is_document else ([], 1))


def test_kept_files_are_listed_by_customer_and_kind(customer, analyst, api_of):
    for one in (customer, make_customer("Other Co")):
        files = [PackMember("a.pdf", pdf("Dear Sir")), PackMember("b.pdf", b"%PDF-1.4 cut")]
        receive_files(files, "Files", by=None, customer=one)
    run_jobs()

    listed = api_of(analyst).get(f"/api/v1/kept-files/?customer={customer.pk}&kind=unreadable").json()["results"]
    assert [(kept["customer"], kept["filename"]) for kept in listed] == [(customer.pk, "b.pdf")]
