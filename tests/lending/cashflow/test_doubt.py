import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.loans import Loan, Request
from lending.cashflow.uncertainty import estimate_uncertainty, find_ranges
from tests.lending.cashflow.sketches import books, row, trading_year

LIKELY = {"INCOME_INVOICE": 0.7, "FUNDING": 0.3}


def ranges(extra):
    analysis = analyse(books(trading_year() + extra), Request(Loan(120_000_00, 24, 0)))
    return find_ranges(analysis, estimate_uncertainty(analysis))


def test_reviewed_books_have_no_range():
    assert ranges([]) == {}


def test_one_payers_rows_err_together_and_many_payers_average_out():
    together = ranges([row(n, 100, "INCOME_INVOICE", chances=LIKELY, counterparty="one") for n in range(100)])
    apart = ranges([row(n, 100, "INCOME_INVOICE", chances=LIKELY, counterparty=f"payer {n}") for n in range(100)])
    assert together["true_revenue"] == (260_000_00, 270_000_00)
    assert apart["true_revenue"].low == pytest.approx(265_900_00, abs=200_00)


def test_a_payee_who_may_be_a_lender_moves_profit_and_cover_but_not_revenue():
    chances = {"SUPPLIERS": 0.6, "LOAN_REPAYMENT": 0.4}
    found = ranges([row(n, -250, "SUPPLIERS", chances=chances, counterparty="one") for n in range(0, 364, 7)])
    assert found["true_revenue"] == (260_000_00, 260_000_00)
    assert found["profit"] == (65_000_00, 78_000_00)
    assert found["debt_service_cover"] == (1.07, 1.08)
