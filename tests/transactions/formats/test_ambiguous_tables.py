"""Tables that can be read in two ways: the likelier reading is taken, and a warning names what is in doubt."""

import pytest

from tests.transactions.formats.statements import amounts, read_text
from transactions.formats.labelled import read_labelled

PLAIN = "Date,Description,Amount\n14/01/2026,CAFE,-20.00\n15/01/2026,ACME,35.00\n16/01/2026,FUEL,-40.00\n"
PAIR = "Date,Description,Debit,Credit\n14/01/2026,CAFE,,20.00\n15/01/2026,ACME,35.00,\n"

DOUBTFUL = {
    "ledger by its title": ("General Ledger [Detail]\n" + PAIR, "-20.00 35.00", "ledger"),
    "ledger by its sources": (
        "Date,Source,Description,Debit,Credit\n14/01/2026,Spend Money,CAFE,0,20.00\n15/01/2026,Transfer,ACME,35.00,0",
        "-20.00 35.00",
        "ledger",
    ),
    "ledger of payments only": ("Src,Date,Memo,Credit\nCD,14/01/2026,CAFE,20.00", "-20.00", "ledger"),
    "ledger or card": (
        "Date,Description,Debit,Credit,Balance\n14/01/2026,CAFE,,20.00,80.00\n15/01/2026,ACME,35.00,,115.00",
        "20.00 -35.00",
        "swap the columns",
    ),
    "card with no clue": (
        "14/01/2026,CAFE,20.00\n15/01/2026,ACME,-35.00\n16/01/2026,FUEL,40.00",
        "20.00 -35.00 40.00",
        "card's spending",
    ),
    "unlabelled balance": (PLAIN + "17/01/2026,,75.00", "-20.00 35.00 -40.00 75.00", "Line 5 has no description"),
    "bare pending": (PLAIN + "17/01/2026,PENDING SHOP,-5.00", "-20.00 35.00 -40.00 -5.00", "Line 5 may be pending"),
    "fee on one row": ("Date,Description,Amount,Fee,Balance\n14/01/2026,CAFE,-20.00,0.50,79.50", "-20.50", "'Fee'"),
    "fee with no balance": ("Date,Description,Amount,Fee\n14/01/2026,CAFE,-20.00,0.50", "-20.00", "'Fee'"),
    "two amounts": ("Date,Text,Card amount,Paid amount\n14/01/2026,CAFE,-13.00,-20.00", "-13.00", "'Card amount'"),
}
SURE = {
    "a trading account that pays off a card": (
        "14/01/2026,ACME,20.00\n15/01/2026,PAYMENT THANK YOU,-15.00\n16/01/2026,ANN,40.00\n17/01/2026,RENT,-90.00",
        "20.00 -15.00 40.00 -90.00",
    ),
    "takings": (
        "14/01/2026,EFTPOS SETTLEMENT,20.00\n15/01/2026,FUEL,-35.00\n16/01/2026,TRANSFER FROM ACME,40.00",
        "20.00 -35.00 40.00",
    ),
    "hold beside its payment": (
        "Date,Name,Type,Status,Amount\n14/01/2026,CAFE,General Authorization,Completed,-20.00\n"
        "14/01/2026,CAFE,Express Checkout Payment,Completed,-20.00",
        "-20.00",
    ),
    "payment called opening balance": (
        "Date,Description,Amount,Balance\n14/01/2026,Opening Balance,-20.00,80.00\n15/01/2026,ACME,35.00,115.00",
        "-20.00 35.00",
    ),
    "closing balance repeated once": (
        "Date,Narrative,Amount,Closing Bal\n14/01/2026,CAFE,-20.00,80.00\n15/01/2026,ACME,35.00,75.00\n"
        "15/01/2026,FUEL,-40.00,75.00",
        "-20.00 35.00 -40.00",
    ),
}


@pytest.mark.parametrize(("text", "expected", "cause"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_an_ambiguous_table_is_questioned(text, expected, cause):
    reading = read_text(text)

    assert (amounts(reading), reading.in_doubt) == (expected.split(), True)
    assert cause in reading.warnings[0]


@pytest.mark.parametrize(("text", "expected"), SURE.values(), ids=SURE)
def test_a_table_that_settles_the_matter_is_not(text, expected):
    reading = read_text(text)

    assert (amounts(reading), reading.warnings) == (expected.split(), [])


def test_a_ledger_does_not_share_a_remembered_mapping_with_a_bank():
    assert read_text("General Ledger\n" + PAIR).layout.signature != read_text(PAIR).layout.signature


def test_a_labelled_table_may_have_a_fee_column():
    assert read_labelled(b"date,description,amount,fee\n2026-01-14,CAFE,-20.00,0.50")["amount"].to_list() == [-2000]
