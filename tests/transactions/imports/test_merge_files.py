"""Merging files in memory gives what importing them gives."""

import io
from pathlib import Path

import pytest

from core.errors import InputError
from transactions.formats.readers import read
from transactions.imports.ingest import ingest
from transactions.imports.merge_files import merge_files
from transactions.ledger.models import Transaction

ROWS = [(f"2026-03-{day:02}", f"-{day}.00", f"SHOP {chr(64 + day)}") for day in range(1, 21)]
EARLY = ("2026-03-10", "-1.50", "EARLY THAT DAY")
LATE = ("2026-03-12", "-7.77", "POSTED LATE")


def export(rows, number="062-000 12345678"):
    return "\n".join(["Account,Date,Amount,Description", *(",".join((number, *row)) for row in rows)]).encode()


def merged(files):
    return merge_files({Path(f"{at}.csv"): read(data) for at, data in enumerate(files)})


def imported(files, customer):
    for data in files:
        ingest(io.BytesIO(data), "a.csv", customer=customer)
    accounts = customer.accounts.order_by("pk")
    return [[row.description for row in Transaction.objects.filter(account=one).in_order()] for one in accounts]


@pytest.mark.parametrize(
    ("files", "counts"),
    [
        ([export(ROWS[:12]), export(ROWS[8:], "xx5678")], [20]),
        ([export(ROWS[:12]), export(ROWS[12:], "xx678")], [12, 8]),
        ([export(ROWS[9:]), export([*ROWS[:9], EARLY, *ROWS[9:11]])], [21]),
        ([export(ROWS[:14]), export([*ROWS[:12], LATE, *ROWS[12:]])], [21]),
    ],
    ids=["masked number", "three digits", "earlier export second", "late posting"],
)
def test_accounts_and_the_order_of_rows_are_those_of_an_import(customer, files, counts):
    accounts = [account.rows["description"].to_list() for account in merged(files)]
    assert list(map(len, accounts)) == counts
    assert accounts == imported(files, customer)


@pytest.mark.parametrize(
    "files",
    [
        [export(ROWS), export([*ROWS[:9], EARLY, *ROWS[9:]])],
        [export(ROWS), export([*ROWS[:9], *ROWS[10:]])],
    ],
    ids=["extra row", "missing row"],
)
def test_a_file_that_an_import_would_hold_is_refused(customer, files):
    with pytest.raises(InputError, match="line 11"):
        merged(files)
    with pytest.raises(InputError, match="It is held"):
        imported(files, customer)


def test_a_row_that_was_posted_late_is_kept_whichever_file_comes_first():
    files = [export(ROWS[:14]), export([*ROWS[:12], LATE, *ROWS[12:]])]
    [forwards], [backwards] = merged(files), merged(files[::-1])
    assert forwards.rows["description"].equals(backwards.rows["description"])
    assert len(backwards.rows) == 21


def test_rows_in_a_period_that_a_statement_showed_as_empty_are_a_conflict(customer):
    empty = (
        b"<OFX><STMTRS><CURDEF>AUD<ACCTID>12345678<BANKTRANLIST><DTSTART>20260301<DTEND>20260331"
        b"</BANKTRANLIST></STMTRS></OFX>"
    )
    files = [export([LATE], "99990000"), empty, export(ROWS)]
    with pytest.raises(InputError, match="line 3"):
        merged(files)
    with pytest.raises(InputError, match="It is held"):
        imported(files, customer)
