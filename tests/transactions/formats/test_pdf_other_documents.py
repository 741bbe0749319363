"""Ledgers that tie as a statement does, but that no bank keeps."""

import pytest

from tests.transactions.formats.pdfs import pdf
from transactions.formats.readers import read
from transactions.formats.reading import NoStatementFound

LEDGER = """
Date|Description|Debit|Credit|Balance
14/07/2026|Charge|3,300.00||3,300.00 DR
20/07/2026|Payment received||3,000.00|300.00 DR
14/08/2026|Charge|3,300.00||3,600.00 DR
"""
STATEMENT = """Harbour Bank
Date|Description|Debit|Credit|Balance
13/07/2026|Opening balance|||1,000.00
15/07/2026|Takings||500.00|1,500.00
17/07/2026|BPAY Tax Office|200.00||1,300.00
|Integrated client account
19/07/2026|Rental ledger|100.00||1,200.00
31/07/2026|Closing balance|||1,200.00
"""


@pytest.mark.parametrize("title", ["Australian Taxation Office\nActivity statement 001", "Tenant Ledger"])
def test_a_ledger_of_the_tax_office_or_a_landlord_is_not_a_statement(title):
    with pytest.raises(NoStatementFound, match="not a bank statement"):
        read(pdf(title + LEDGER))


@pytest.mark.parametrize("text", [f"Tenant Ledger{LEDGER}---{STATEMENT}", f"{STATEMENT}---Tenant Ledger{LEDGER}"])
def test_a_statement_that_is_joined_to_one_keeps_its_rows_and_is_previewed(text):
    reading = read(pdf(text))

    assert {500_00, -200_00, -100_00} <= set(reading.rows["amount"])
    assert reading.in_doubt
    assert "seems to be a tenant's ledger" in reading.warnings[0]


def test_a_numbered_account_with_such_a_name_is_previewed():
    reading = read(pdf(f"Income tax 001\nAccount number 12345678{LEDGER}"))

    assert (reading.rows.height, reading.in_doubt) == (3, True)


def test_a_row_may_name_such_a_ledger():
    reading = read(pdf(STATEMENT))

    assert (reading.rows.height, reading.in_doubt) == (3, False)


@pytest.mark.parametrize("ages", ["Current|30 Days|60 Days|90+ Days", "90 Days|60 Days|30 Days|Current"])
def test_a_suppliers_statement_is_known_by_its_ageing(ages):
    with pytest.raises(NoStatementFound, match="a supplier's account"):
        read(pdf(f"Plumbers Supply Co\nStatement{LEDGER}\n\n\n{ages}"))
