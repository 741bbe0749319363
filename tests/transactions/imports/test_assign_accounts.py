import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from django.db import connection

from core.errors import InputError
from core.jobs.runner import claim
from tests.factories import import_rows, make_customer, run_jobs, statement_file
from transactions.imports import match_accounts, read_parts, uploads
from transactions.imports.ingest import ingest
from transactions.imports.undo_imports import undo_import
from transactions.ledger.models import Account, Customer, Statement

ROWS = [(f"2026-03-{day}", f"-{day}.00", f"SHOP {chr(52 + day)}") for day in range(13, 19)]
ABN, OTHER_ABN = "51824753556", "53004085616"


def table(header, lines):
    return io.BytesIO("\n".join([header, *map(",".join, lines)]).encode())


def application(**fields):
    row = {"Sha": "a", "Date": "2026-03-13", "Amount": 15, "Description": "SALE"}
    accounts = [{"AccountNumber": "12345678", "Transactions": [row]}]
    return io.BytesIO(json.dumps({"ApplicationId": 7, "BankAccounts": accounts} | fields).encode())


def held(file, **details):
    statement, _ = uploads.receive(file, "held.csv", by=None, **details)
    run_jobs()
    statement.refresh_from_db()
    assert statement.status == Statement.Status.HELD
    return statement


def numbered(number="12345678", rows=ROWS):
    return table("Account,Date,Amount,Description", [(number, *row) for row in rows])


@pytest.mark.parametrize("insists", [False, True])
def test_a_file_that_names_another_account_than_the_chosen_one_asks(customer, bookkeeper, client_of, insists):
    [first] = import_rows(customer, ROWS[:1], account="12345678")
    savings = Account.objects.create(customer=customer, name="Savings", currency="AUD")
    statement, _ = uploads.receive(numbered(rows=ROWS[1:]), "a.csv", by=bookkeeper, account=savings, confirmed=True)
    client, address = client_of(bookkeeper), f"/statements/{statement.pk}/confirm/"
    page = client.get(address)
    assert "You chose <strong>Savings</strong>" in page.text
    columns = {field.name: field.initial for field in page.context["answers"].columns()}
    client.post(address, columns | {"account": savings.pk if insists else ""})
    run_jobs()
    assert {row.account for row in statement.transactions.ready()} == {savings if insists else first.account}
    assert Account.objects.get(pk=savings.pk).number == ""


def test_undoing_an_import_takes_back_the_number_unless_another_file_gives_it_too(customer):
    trading, savings = (match_accounts.account_named(customer, name) for name in ("Trading", "Savings"))
    first = ingest(numbered(rows=ROWS[:3]), "a.csv", account=trading).statement
    second = ingest(numbered(rows=ROWS[3:]), "b.csv", customer=customer).statement
    for statement, number in [(first, "12345678"), (second, "")]:
        undo_import(statement, by=None)
        assert Account.objects.get(name="Trading").number == number
    assert {row.account.name for row in ingest(numbered(), "c.csv", account=savings).statement.transactions.all()} == {
        "Savings"
    }


@pytest.mark.parametrize("is_moved", [False, True], ids=["discarded", "moved"])
def test_a_held_file_leaves_no_number_on_the_account_that_it_did_not_go_to(customer, is_moved):
    [first, *_] = import_rows(customer, ROWS[:5])
    savings = Account.objects.create(customer=customer, name="Savings", currency="AUD", is_described=True)
    statement = held(numbered(), account=savings)
    if is_moved:
        uploads.release(statement, by=None, account=first.account)
    else:
        undo_import(statement, by=None)
    run_jobs()
    assert Account.objects.get(pk=savings.pk).number == ""
    assert first.account.transactions.ready().count() == 5 + is_moved


def test_the_account_that_a_moved_file_would_have_made_gives_its_number_to_the_right_one(customer):
    [first, *_] = import_rows(customer, ROWS[:5])
    uploads.release(held(numbered(), customer=customer), by=None, account=first.account)
    run_jobs()
    assert [str(account) for account in customer.accounts.all()] == ["Main 12345678"]


def test_moving_a_held_account_leaves_other_customers_rows_with_them(installed, analyst):
    ash, birch = make_customer("Ash"), make_customer("Birch")
    [first, *_], _ = import_rows(ash, ROWS[:5]), import_rows(birch, ROWS[:5])
    lines = [(name, "99990000", *row) for name in ("Ash", "Birch") for row in ROWS]
    statement = held(table("Customer,Account,Date,Amount,Description", lines))
    uploads.release(statement, by=analyst, account=first.account)
    run_jobs()
    statement.refresh_from_db()
    assert [Account.objects.get(pk=hold["account"]).customer for hold in statement.holds] == [birch]


def test_a_held_file_can_be_moved_again_but_not_to_another_currency(customer, analyst):
    [first, *_] = import_rows(customer, ROWS[:5])
    wrong, also_wrong, dollars = (
        Account.objects.create(customer=customer, name=name, currency=currency)
        for name, currency in [("Savings", "AUD"), ("Tax", "AUD"), ("Export", "USD")]
    )
    statement = held(statement_file(ROWS), account=wrong)
    with pytest.raises(InputError, match="currency"):
        uploads.release(statement, by=analyst, account=dollars)
    for account in (also_wrong, first.account):
        uploads.release(statement, by=analyst, account=account)
        run_jobs()
    assert first.account.transactions.ready().count() == 6


def test_one_name_with_two_abns_is_two_businesses(installed):
    make_customer("Ash")
    for abn in (ABN, OTHER_ABN):
        ingest(application(BusinessName="Ash", Abn=abn), "a.json")
    assert sorted(Customer.objects.values_list("abn", flat=True)) == [ABN, OTHER_ABN]


def test_another_businesss_application_is_refused_for_a_chosen_customer(installed):
    with pytest.raises(InputError, match=OTHER_ABN):
        ingest(application(Abn=OTHER_ABN), "a.json", customer=make_customer(abn=ABN))
    assert not Statement.objects.exists()


def test_control_characters_in_a_document_are_not_stored(installed):
    done = ingest(application(BusinessName="Ash\0Ltd", IndustryCategory="cafe\0"), "a.json")
    assert (done.statement.customer.name, done.statement.customer.industry) == ("Ash Ltd", "cafe")


def test_saying_that_an_account_is_right_does_not_wave_through_anothers_conflicts(customer, analyst):
    import_rows(customer, ROWS, account="12345678")
    altered = [*ROWS[:2], (ROWS[2][0], "9000.00", ROWS[2][2]), *ROWS[3:]]
    lines = [("12345678", *row) for row in altered] + [("99990000", *row) for row in ROWS]
    statement = held(table("Account,Date,Amount,Description", lines), customer=customer)
    uploads.release(statement, by=analyst, keep="both")
    run_jobs()
    statement.refresh_from_db()
    assert [(hold["lacking"], hold["extra"]) for hold in statement.holds] == [(1, 1)]


@pytest.mark.django_db(transaction=True)
def test_two_files_that_name_a_new_account_at_once_share_it(customer, monkeypatch):
    both_looked, accounts_for = threading.Barrier(2), match_accounts.accounts_for

    def wait_for_the_other(*args, **kwargs):
        accounts = accounts_for(*args, **kwargs)
        with suppress(threading.BrokenBarrierError):
            both_looked.wait(0.5)
        return accounts

    def split(statement):
        with closing(connection):
            read_parts.read_file(claim(statement.job_id), statement)

    monkeypatch.setattr(match_accounts, "accounts_for", wait_for_the_other)
    for row in ROWS[:2]:
        file = table("Account,Date,Amount,Description", [("12345678", *row)])
        uploads.receive(file, "a.csv", by=None, customer=customer)
    with ThreadPoolExecutor() as pool:
        list(pool.map(split, Statement.objects.all()))
    assert customer.accounts.count() == 1


def test_a_sample_customer_takes_no_real_file(analyst, api_of):
    sample = make_customer("Sample Cafe", is_sample=True)
    sent = {"file": statement_file([("2026-03-02", "5.00", "CHEQUE")]), "customer": sample.pk}
    assert "is a sample" in api_of(analyst).post("/api/v1/statements/", sent).json()["detail"]
    assert not Statement.objects.exists()


def test_transfers_to_an_account_that_is_uploaded_later_become_own_transfers(customer):
    [row] = import_rows(customer, [("2026-03-02", "-500.00", "OSKO PAYMENT 10293847 RAINY DAY")])
    assert row.tag == ""
    later = b"Account number,Date,Amount,Description\n10293847,2026-03-02,500.00,DEPOSIT"
    ingest(io.BytesIO(later), "savings.csv", customer=customer)
    run_jobs()
    row.refresh_from_db()
    assert row.tag == "own_transfer"
