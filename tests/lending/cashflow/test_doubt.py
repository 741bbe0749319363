import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.loans import Loan, Request, Standards
from lending.cashflow.uncertainty import estimate_uncertainty, find_ranges
from tests.lending.cashflow.sketches import books, guess, row, trading_year

LIKELY = {"INCOME_INVOICE": 0.7, "FUNDING": 0.3}


def ranges(extra):
    analysis = analyse(books(trading_year() + extra), Request(Loan(120_000_00, 24, 0)), Standards(living_allowance=0))
    return find_ranges(analysis, estimate_uncertainty(analysis))


def test_reviewed_books_have_no_range():
    assert ranges([]) == {}


def test_one_payers_rows_err_together_and_many_unlike_payers_average_out():
    def customers(**columns):
        rows = [row(n, 100, "INCOME_INVOICE", chances=LIKELY) for n in range(100)]
        return [one | {name: value.format(n) for name, value in columns.items()} for n, one in enumerate(rows)]

    assert ranges(customers(counterparty="one"))["true_revenue"] == (260_000_00, 270_000_00)
    unlike = ranges(customers(counterparty="payer {}", kind="kind {}"))
    assert unlike["true_revenue"].low == pytest.approx(266_200_00, abs=300_00)
    assert ranges(customers(counterparty="payer {}"))["true_revenue"].low < 261_000_00


def test_a_large_one_off_is_in_doubt_however_sure_the_model_is():
    sure = [guess(9, 80_000, "INCOME_INVOICE", counterparty="once")]
    sure += [guess(n, 800, "INCOME_INVOICE", counterparty="regular") for n in range(100)]
    doubt = estimate_uncertainty(analyse(books(trading_year() + sure)))
    wrong = dict(zip(doubt.payers["payer"], doubt.outcomes.any(-1).mean(-1), strict=True))
    assert wrong["once"] >= 0.01 > wrong["regular"]


def test_a_transfer_with_no_other_leg_may_be_revenue():
    chances = {"OTHER": 0.7, "INCOME_INVOICE": 0.3}
    found = ranges([row(9, 40_000, "OTHER", "Transfer from trust", chances=chances, tag="own_transfer")])
    assert found["true_revenue"] == (260_000_00, 300_000_00)


def test_a_payee_who_may_be_a_lender_moves_profit_and_cover_but_not_revenue():
    chances = {"SUPPLIERS": 0.6, "LOAN_REPAYMENT": 0.4}
    found = ranges([row(n, -250, "SUPPLIERS", chances=chances, counterparty="one") for n in range(0, 364, 7)])
    assert found["true_revenue"] == (260_000_00, 260_000_00)
    assert found["profit"] == (65_000_00, 78_000_00)
    assert found["debt_service_cover"] == (1.07, 1.08)
