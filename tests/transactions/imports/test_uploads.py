from django.core.files.uploadedfile import SimpleUploadedFile

from tests.factories import import_rows, make_customer, run_jobs
from transactions.ledger.models import Account, Customer, Statement, Transaction

UNNAMED = b"Date,Amount,Description\n13/03/2026,-4.50,BEAN THERE\n14/03/2026,90.00,CASH DEPOSIT\n"
AMBIGUOUS = b"Account,Date,Amount,Description\n12345678,01/02/2026,-4.50,BEAN THERE\n12345678,03/04/2026,9.00,REFUND\n"
MANY = b"Customer,Date,Amount,Description\nAsh Pty Ltd,2026-03-01,-1.00,FEE\nBirch Pty Ltd,2026-03-01,-1.00,FEE\n"


def upload(client, customer, *contents):
    files = [SimpleUploadedFile(f"file-{number}.csv", content) for number, content in enumerate(contents)]
    return client.post(f"/statements/upload/?customer={customer.pk if customer else ''}", {"files": files}, follow=True)


def answer(client, page, **answers):
    """Submit the confirmation page as it stands, but for `answers`."""
    columns = {field.name: field.initial or "" for field in page.context["answers"].columns()}
    response = client.post(page.request["PATH_INFO"], columns | answers)
    run_jobs()
    return response


def test_a_file_that_names_no_account_asks_for_one(customer, bookkeeper, client_of):
    client = client_of(bookkeeper)
    page = upload(client, customer, UNNAMED)
    assert "Which account is this?" in page.text
    assert "Choose the account" in answer(client, page).text
    answer(client, page, bank="ANZ", number="2618")
    assert {str(row.account) for row in Transaction.objects.ready()} == {"ANZ 2618"}


def test_an_account_described_in_other_words_is_not_made_twice(customer, bookkeeper, client_of):
    account = Account.objects.create(customer=customer, bank="ANZ", name="Trading", number="012-003 40172618")
    client = client_of(bookkeeper)
    answer(client, upload(client, None, UNNAMED), customer=customer.pk, bank="anz", number="2618")
    assert {row.account for row in Transaction.objects.ready()} == {account}


def test_choosing_the_customer_offers_its_accounts_and_suggests_the_one_in_the_filename(
    customer, bookkeeper, client_of
):
    _, bills = (Account.objects.create(customer=customer, number=number) for number in ("2618", "9054"))
    client = client_of(bookkeeper)
    page = client.post("/statements/upload/", {"files": SimpleUploadedFile("bills-9054.csv", UNNAMED)})
    offered = client.get(page.url + "confirm/", {"customer": customer.pk}, headers={"HX-Request": "true"})
    assert offered.context["owner"]["account"].value() == bills.pk


def test_a_first_upload_can_make_its_customer_and_leads_on_to_the_next_file(installed, bookkeeper, client_of):
    client = client_of(bookkeeper)
    upload(client, None, UNNAMED, UNNAMED.replace(b"/03/", b"/04/"))
    first, second = Statement.objects.order_by("pk")
    page = client.get(first.get_absolute_url(), follow=True)
    assert "Choose the customer" in answer(client, page, number="2618").text
    answer(client, page, new_customer="Ash Pty Ltd", number="2618")
    assert {row.customer.name for row in Transaction.objects.visible_to(bookkeeper)} == {"Ash Pty Ltd"}
    assert second.get_absolute_url() in client.get(first.get_absolute_url()).text


def test_an_unreadable_file_names_its_line_stores_nothing_and_spares_the_others(customer, bookkeeper, client_of):
    page = upload(client_of(bookkeeper), customer, UNNAMED + b"15/03/2026,ten,RENT\n", UNNAMED)
    assert "Line 4" in page.text
    assert [statement.filename for statement in Statement.objects.all()] == ["file-1.csv"]


def test_an_answer_about_dates_holds_for_its_own_file_only(customer, bookkeeper, client_of):
    client = client_of(bookkeeper)
    answer(client, upload(client, customer, AMBIGUOUS), date_order="mdy")
    upload(client, customer, AMBIGUOUS.replace(b"01/02", b"05/06").replace(b"03/04", b"07/08"))
    run_jobs()
    assert [row.date.month for row in Transaction.objects.ready().order_by("date")] == [1, 3]
    assert Statement.objects.latest("pk").status == "waiting"


def test_a_column_mapping_is_remembered_for_the_account(customer, bookkeeper, client_of):
    client = client_of(bookkeeper)
    content = b"Account,When,A,B,Text\n12345678,13/03/2026,-4.50,-7.25,BEAN THERE\n12345678,14/03/2026,9.00,3.10,SALE\n"
    columns = {
        "column_0": "account",
        "column_1": "date",
        "column_2": "",
        "column_3": "amount",
        "column_4": "description",
    }
    answer(client, upload(client, customer, content), **columns)
    upload(client, customer, content.replace(b"/03/", b"/05/"))
    run_jobs()
    assert [row.amount for row in Transaction.objects.ready().order_by("date")] == [-725, 310, -725, 310]


def test_a_held_file_says_that_its_own_balances_do_not_tie(customer, bookkeeper, client_of):
    lines = [f"12345678,2026-03-0{day},-1.00,FEE {day},{100 - day}.00" for day in range(1, 8)]
    content = "\n".join(["Account,Date,Amount,Description,Balance", *lines]).encode()
    client = client_of(bookkeeper)
    for version in (content, content.replace(b"-1.00,FEE 4", b"30.00,FEE 4")):
        page = upload(client, customer, version)
        run_jobs()
    held = client.get(page.request["PATH_INFO"]).text
    assert "This file is held" in held
    assert "The balance on line 5" in held
    assert "4 Mar 2026" in held


def test_a_held_file_that_only_adds_rows_offers_no_replacing(customer, bookkeeper, client_of):
    lines = ["Account,Date,Amount,Description", *(f"12345678,2026-03-{day},-1.00,FEE {day}" for day in range(10, 30))]
    client = client_of(bookkeeper)
    for version in (lines[:4] + lines[5:], lines):
        page = upload(client, customer, "\n".join(version).encode())
        run_jobs()
    held = client.get(page.request["PATH_INFO"]).text
    assert "Add these rows" in held
    assert "Replace them" not in held


def test_a_file_of_many_customers_never_adds_to_one_that_its_sender_may_not_see(installed, bookkeeper, client_of):
    theirs = make_customer("Ash Pty Ltd")
    upload(client_of(bookkeeper), None, MANY)
    run_jobs()
    assert not theirs.transactions.exists()
    assert [customer.transactions.count() for customer in Customer.objects.visible_to(bookkeeper)] == [1, 1]


def test_currencies_go_to_accounts_of_their_own(customer, bookkeeper, api_of):
    content = b"Date,Amount,Currency,Description\n2026-03-01,5.00,AUD,SALE\n2026-03-01,-5.00,USD,FEE\n"
    account = Account.objects.create(customer=customer, name="Wise", currency="AUD")
    sent = {"account": account.pk, "file": SimpleUploadedFile("a.csv", content)}
    assert api_of(bookkeeper).post("/api/v1/statements/", sent).status_code == 201
    run_jobs()
    assert sorted(Transaction.objects.values_list("account__name", "account__currency")) == [
        ("Wise", "AUD"),
        ("Wise", "USD"),
    ]


def test_the_report_gives_skipped_lines_and_broken_balances(customer, bookkeeper, api_of, client_of):
    lines = ["Date,Amount,Description,Balance", "2026-03-01,,Opening balance,100.00"]
    lines += [f"2026-03-0{day},-1.00,FEE,{100 - day if day < 4 else 99 - day}.00" for day in range(1, 7)]
    sent = {"customer": customer.pk, "file": SimpleUploadedFile("a.csv", "\n".join(lines).encode())}
    api = api_of(bookkeeper)
    statement = api.post("/api/v1/statements/", sent).json()["id"]
    run_jobs()
    report = api.get(f"/api/v1/statements/{statement}/").json()
    assert (report["added"], report["skipped"][0]["line"]) == (6, 2)
    assert report["coverages"][0]["breaks"] == [{"line": 6, "expected": "96.00", "found": "95.00"}]
    assert "Line 6 shows 95.00" in client_of(bookkeeper).get(f"/statements/{statement}/").text


def test_the_report_adds_up_the_whole_file_with_the_rows_that_were_already_there(customer, bookkeeper, client_of):
    first = [("2026-03-01", "-4.50", "BEAN THERE"), ("2026-03-02", "90.00", "CASH DEPOSIT")]
    import_rows(customer, first)
    [added] = import_rows(customer, [*first, ("2026-03-03", "-10.00", "FEE")])
    totals = client_of(bookkeeper).get(added.statement.get_absolute_url()).context["totals"]
    assert (totals["AUD"].money_in, totals["AUD"].money_out) == (9000, 1450)


def test_a_clear_file_waits_for_whoever_asks_to_check_it(customer, bookkeeper, client_of):
    file = SimpleUploadedFile("a.csv", b"Account number,Date,Amount,Description\n10293847,2026-03-02,-5.00,FEE")
    client_of(bookkeeper).post(f"/statements/upload/?customer={customer.pk}", {"files": file, "check_first": "on"})
    statement = Statement.objects.get()
    assert (statement.status, statement.warnings) == ("waiting", ["Its dates and columns need checking."])
