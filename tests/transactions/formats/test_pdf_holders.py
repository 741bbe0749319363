import pytest

from tests.transactions.formats.pdfs import pdf
from transactions.formats.readers import read

TABLE = """
    Statement period 1 Mar 2026 - 31 Mar 2026
    Date|Transaction|Debit|Credit|Balance
    01 Mar|OPENING BALANCE|||$100.00 CR
    14 Mar|Direct Credit ACME PTY LTD||100.00|$200.00 CR
    31 Mar|CLOSING BALANCE|||$200.00 CR
"""


@pytest.mark.parametrize(
    ("head", "holders"),
    [
        ("Gumleaf Bank\nKELP TILING PTY LTD", ["KELP TILING PTY LTD"]),
        ("Gumleaf Payments Pty Ltd\nBusiness statement", []),
        ("Business statement\nGumleaf Payments Pty Ltd\nAFSL 123456", []),
        ("Gumleaf Business\nGumleaf Payments Pty Ltd", []),
        ("Gumleaf Bank\nKELP TILING PTY LTD\nWren Brokers Pty Ltd", []),
    ],
)
def test_a_company_with_no_label_or_address_is_the_holder_unless_it_may_be_the_issuer(head, holders):
    assert read(pdf(head + TABLE)).holders == holders
