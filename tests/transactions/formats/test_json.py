import json
from decimal import Decimal

import pytest

from tests.transactions.formats.statements import dated_amounts, read_text
from transactions.formats.application import read_application
from transactions.formats.readers import read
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

    assert (reading.format, dated_amounts(reading)) == ("cdr", ["2026-01-15 -4.50"])
    assert (reading.rows["external_id"][0], reading.skipped) == ("1", [(2, "pending")])
    assert reading.in_doubt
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


def test_json_with_no_dated_amounts_is_refused():
    with pytest.raises(ReadError, match="not an application document"):
        read_text('[{"amount": 5, "status": "posted"}]')


@pytest.mark.parametrize(
    ("written", "zone", "day"),
    [
        ("2026-07-29T14:00:00Z", "Australia/Sydney", "2026-07-30"),
        ("2026-07-29T14:00:00.000+00:00", "Australia/Perth", "2026-07-29"),
        ("2026-07-29T00:00:00Z", "America/New_York", "2026-07-29"),
        ("2026-07-29T23:30:00+08:00", "Australia/Sydney", "2026-07-29"),
    ],
)
def test_only_a_feeds_instants_in_utc_are_moved(written, zone, day):
    feed = json.dumps([{"postDate": written, "amount": "1.00"}]).encode()
    assert dated_amounts(read(feed, time_zone=zone)) == [f"{day} 1.00"]
    assert dated_amounts(read(document(ROW | {"Date": written}), time_zone=zone)) == ["2026-07-29 18.50"]


def pages(numbers, **meta):
    def page(number):
        row = {"accountId": "x", "transactionId": number, "amount": "1.00", "postingDateTime": "2026-01-14"}
        links = {"self": f"?page={number}", "next": f"?page={number + 1}" if number < 3 else None}
        return {"data": {"transactions": [row]}, "links": links, "meta": meta}

    return json.dumps([page(number) for number in numbers])


@pytest.mark.parametrize("numbers", [[1, 3], [1, 1, 3], [2, 3]])
def test_pages_that_fall_short_of_their_total_are_refused(numbers):
    with pytest.raises(ReadError, match="A page is missing"):
        read_text(pages(numbers, totalRecords=3))


@pytest.mark.parametrize(("numbers", "in_doubt"), [([1, 2, 3], False), ([3, 1, 2], False), ([1, 3], True)])
def test_pages_with_no_total_are_checked_by_their_links(numbers, in_doubt):
    assert read_text(pages(numbers)).in_doubt == in_doubt
