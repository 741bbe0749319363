import json
from decimal import Decimal

import pytest

from tests.transactions.formats.statements import dated_amounts, read_text
from transactions.formats.application import read_application
from transactions.formats.reading import Application, ReadError

ROW = {"Sha": "A", "Date": "2026-01-14T00:00:00", "Amount": 18.5, "Description": "EFTPOS"}


def document(*rows, **top):
    account = {"Bank": "ANZ", "AccountName": "Main", "AccountNumber": "555", "Transactions": list(rows)}
    return json.dumps({"ApplicationId": 7, "IndustryCategory": "Florist", "BankAccounts": [account], **top}).encode()


def test_an_application_carries_its_loan_and_its_rows_ids():
    data = document(ROW, ROW | {"Sha": "B"}, Abn="51 824 753 556", LoanAmount=50000, TermMonths="24", Rate=12.5)

    reading = read_application(data)

    assert reading.application == Application("7", "Florist", "51 824 753 556", None, 5_000_000, 24, Decimal("12.5"))
    assert reading.rows.select("external_id", "industry", "bank", "account", "amount").rows() == [
        ("A", "Florist", "ANZ", "555", 1850),
        ("B", "Florist", "ANZ", "555", 1850),
    ]


def test_a_typed_document_may_have_trailing_commas_and_any_case():
    reading = read_text("""
        { applicationId: "7", // typed by hand
          bankAccounts: [{ transactions: [
            { date: "2026-01-14", amount: 0.30000000000000004, },
          ]}],
        }""")

    assert reading.rows.select("line", "amount").rows() == [(3, 30)]


def test_a_row_sent_twice_counts_once():
    assert read_application(document(ROW, ROW)).skipped == [(2, "repeats an earlier Sha")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"Amount": float("nan")}, "Amount 'nan'"),
        ({"Amount": 1e16}, "Amount .* more than 15 digits"),
        ({"Amount": 1.005}, "Amount .* fraction of a cent"),
        ({"Amount": True}, "Amount must be"),
        ({"Amount": None}, "Amount is missing"),
        ({"Date": "2026-02-30"}, "Date '2026-02-30' is not a date"),
        ({"Description": ["x"]}, "Description must be"),
        ({"Sha": "A", "Amount": 1}, "Sha 'A' is already"),
    ],
)
def test_a_bad_row_names_its_account_row_and_key(change, cause):
    with pytest.raises(ReadError, match=rf"Account 1 \(555\), transaction 2: {cause}"):
        read_application(document(ROW, ROW | {"Sha": "B"} | change))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Date,Amount\n14/01/2026,1", "malformed"),
        (b'{"ApplicationId": 1,\n"BankAccounts": [}', "Line 2"),
        (b"[]", "must be an object"),
        (b'{"ApplicationId": 1}', "BankAccounts is missing"),
        (document(TermMonths=1.5), "TermMonths must be a whole number"),
        (document(Rate="NaN"), "Rate must be a number"),
        (document(ROW | {"Date": "01/02/2026"}), "YYYY-MM-DD"),
    ],
)
def test_a_bad_document_is_refused(data, cause):
    with pytest.raises(ReadError, match=cause):
        read_application(data)


def test_consumer_data_right_rows_keep_their_ids_and_skip_what_is_pending():
    posted = {"accountId": "x", "transactionId": "1", "status": "POSTED", "amount": "-4.50", "description": "Tea"}
    rows = [posted | {"postingDateTime": "2026-01-14T23:30:00Z"}, posted | {"transactionId": "2", "status": "PENDING"}]

    reading = read_text(json.dumps({"data": {"transactions": rows}, "links": {"next": "page=2"}}))

    assert (reading.format, dated_amounts(reading)) == ("cdr", ["2026-01-14 -4.50"])
    assert (reading.rows["external_id"][0], reading.skipped) == ("1", [(2, "pending")])
    assert "one page" in reading.warnings[0]


def test_basiq_rows_reconcile():
    row = {"type": "transaction", "status": "posted", "account": "x", "transactionDate": "", "direction": "debit"}
    rows = [
        row | {"id": "2", "postDate": "2026-01-15T00:00:00Z", "amount": "-2.00", "balance": "7.00"},
        row | {"id": "1", "postDate": "2026-01-14T00:00:00Z", "amount": "-1.00", "balance": "9.00"},
    ]

    reading = read_text(json.dumps({"type": "list", "data": rows}))

    assert (reading.format, reading.reconciled) == ("basiq", True)
    assert dated_amounts(reading) == ["2026-01-14 -1.00", "2026-01-15 -2.00"]


def test_json_of_another_kind_is_refused():
    with pytest.raises(ReadError, match="not an application document"):
        read_text('[{"amount": 5, "date": "2026-01-14", "status": "posted"}]')
