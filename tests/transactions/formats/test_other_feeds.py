"""Plaid, Yodlee, and JSON of no known service."""

import json

import pytest

from transactions.formats.readers import read
from transactions.formats.reading import ReadError


def read_json(document, **options):
    return read(json.dumps(document).encode(), **options)


def plaid(key, amount, **more):
    row = {"transaction_id": key, "account_id": "A", "amount": amount, "date": "2026-01-14", "name": key}
    return row | {"iso_currency_code": "USD", "pending": False} | more


def yodlee(key, amount, direction, **more):
    row = {"CONTAINER": "bank", "id": key, "accountId": 7, "baseType": direction, "date": f"2026-01-1{key}"}
    return row | {"amount": {"amount": amount, "currency": "AUD"}, "description": {"original": "SHOP"}} | more


def test_plaids_signs_are_turned_and_later_replies_change_earlier_rows():
    first = {"added": [plaid("a", 4.5), plaid("b", -100), plaid("c", 1), plaid("d", 2, pending=True)], "has_more": True}
    second = {"modified": [plaid("a", 5.5)], "removed": [{"transaction_id": "c"}], "has_more": False}
    reading = read_json([first, second])
    assert dict(reading.rows.select("description", "amount").rows()) == {"a": -550, "b": 10000}
    assert (reading.format, reading.in_doubt, reading.accounts[0].currency) == ("plaid", False, "USD")


def test_one_page_of_plaids_longer_list_is_in_doubt():
    assert read_json({"transactions": [plaid("a", 1)], "total_transactions": 2}).in_doubt
    assert read_json({"added": [plaid("a", 1)], "has_more": True}).in_doubt


def test_yodlees_direction_gives_the_sign_and_only_the_banks_posted_rows_count():
    rows = [
        yodlee(4, 9, "CREDIT", isManual=True),
        yodlee(3, 9, "DEBIT", status="PENDING"),
        yodlee(2, 4.5, "DEBIT", runningBalance={"amount": 95.5}),
        yodlee(1, 100, "CREDIT", runningBalance={"amount": 100}),
    ]
    reading = read_json({"transaction": rows})
    assert (reading.format, reading.rows["amount"].to_list(), reading.reconciled) == ("yodlee", [10000, -450], True)


def test_yodlees_rows_are_one_account_s_though_a_program_wrote_an_id_as_a_float_and_lost_a_container():
    first = yodlee(1, 100, "CREDIT", runningBalance={"amount": 100})
    second = yodlee(2, 4.5, "DEBIT", runningBalance={"amount": 95.5}, accountId=7.0, CONTAINER=None)
    assert read_json([first, second]).rows.select("account", "balance").rows() == [("7", 10000), ("7", 9550)]


@pytest.mark.parametrize(("key", "whole"), [("iso_currency_code", plaid("a", 1)), ("baseType", yodlee(1, 9, "DEBIT"))])
def test_a_row_that_lacks_a_field_is_refused_and_not_lost(key, whole):
    with pytest.raises(ReadError, match=r"Transaction 1: \w+ is missing"):
        read_json([{name: value for name, value in whole.items() if name != key}, whole | {"transaction_id": "b"}])


def test_other_json_is_a_table_to_confirm():
    def account(number):
        rows = [{"date": "2026-01-14", "text": "SHOP", "amount": -4.5, "fee": -1, "tags": [{"kind": "food"}]}]
        days = [{"date": f"2026-01-1{day}", "balance": 5} for day in range(5)]
        return {"accountNumber": number, "currentBalance": "9.00", "transactions": rows, "dayEndBalances": days}

    document = {"banks": [{"bankAccounts": [account("12345678"), account("87654321")]}]}
    reading = read_json(document)
    assert reading.in_doubt
    assert reading.rows.select("account", "description").rows() == [("12345678", "SHOP"), ("87654321", "SHOP")]
    mapping = {"date": reading.layout.headers.index("date"), "amount": reading.layout.headers.index("fee")}
    assert read_json(document, mapping=mapping).rows["amount"].to_list() == [-100, -100]
