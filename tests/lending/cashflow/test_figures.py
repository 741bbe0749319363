from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.books import CaseAccount, CoveredSpan, SplitPart
from lending.cashflow.figures import DEFINITIONS
from lending.cashflow.loans import Loan, Request
from tests.lending.cashflow.sketches import MONDAY, books, guess, repayments, row, trading_year

LOAN = Loan(20_000_00, 24, 12)


def day(number):
    return MONDAY + timedelta(days=number)


def without(whole, first, last):
    """`whole` as two statements, with the days from `first` to `last` in neither."""
    rows = whole.rows.filter(~pl.col("date").is_between(day(first), day(last)))
    spans = CoveredSpan("trading", day(0), day(first - 1)), CoveredSpan("trading", day(last + 1), day(363))
    return replace(whole, rows=rows, spans=spans)


def test_the_bridge_leads_from_gross_credits_to_true_revenue():
    extras = [row(3, 7000, "FUNDING"), row(4, 12, "OTHER", tag="interest"), row(5, 90, "OTHER")]
    analysis = analyse(books(trading_year() + extras))
    assert analysis.bridge == [("funding", 7000_00), ("interest", 12_00), ("other_credit", 90_00)]
    assert analysis.value("gross_credits") - 7102_00 == analysis.value("true_revenue") == 260_000_00


@pytest.mark.parametrize(
    "key", ["gross_credits", "true_revenue", "operating_expenses", "profit", "gambling", "drawings"]
)
def test_a_figures_rows_add_up_to_it(key):
    analysis = analyse(books([*trading_year(), row(3, -70, "GAMBLING"), row(4, 500, "OTHER", tag="winnings")]))
    assert abs(analysis.rows.filter(DEFINITIONS[key].rows)["amount"].sum()) == analysis.value(key) > 0


def test_balances_are_combined_and_carried_over_quiet_days():
    rows = [
        row(0, -150, "RENT"),
        row(0, 0.5, "OTHER", account="saver"),
        row(2, -100, "RENT"),
        row(3, 400, "INCOME_CASH"),
    ]
    analysis = analyse(books(rows, opening=100))
    assert analysis.coverage.days["balance"].to_list() == [50_50, 50_50, -49_50, 350_50]
    assert (analysis.value("negative_days"), analysis.value("average_daily_balance")) == (1, 100_50)
    assert analysis.negative_days_by_account == {"trading": 3, "saver": 0}


def test_a_stated_closing_balance_stands_in_for_running_ones():
    spans = [CoveredSpan("trading", day(0), day(2), closing=70_00)]
    analysis = analyse(books([row(1, -30, "RENT")], opening=None, spans=spans))
    assert analysis.coverage.days["balance"].to_list() == [100_00, 70_00, 70_00]


def test_processors_are_left_out_of_concentration():
    client = [row(9, 140_000, "INCOME_INVOICE", counterparty="big client")]
    assert analyse(books(trading_year() + client)).value("largest_payer_share") == 0.35


def test_steady_growth_is_a_trend_and_not_volatility():
    rows = [row(number, 1000 + 2 * number, "INCOME_CASH") for number in range(365)]
    analysis = analyse(books(rows))
    assert analysis.value("revenue_trend") == pytest.approx(730 / 1364, abs=0.02)
    assert analysis.value("revenue_volatility") < 0.01


def test_a_split_row_counts_by_its_parts():
    parts = SplitPart(0, "INCOME_INVOICE", 300_00), SplitPart(0, "FUNDING", 700_00)
    analysis = analyse(books([row(0, 1000, "FUNDING")], parts=parts))
    assert [analysis.value(key) for key in ("transactions", "true_revenue", "funding")] == [1, 300_00, 700_00]


def test_weekly_equal_payments_to_the_tax_office_are_arrears_and_monthly_ones_are_not():
    def flags(wait):
        return [flag.key for flag in analyse(books([guess(wait * n, -500, "TAX") for n in range(6)])).flags]

    assert (flags(7), flags(30)) == (["tax_arrears"], [])


IN_TWO_CURRENCIES = CaseAccount("trading", "Trading"), CaseAccount("saver", "Saver", currency="NZD")
BAD_INPUT = {
    "short": (books(trading_year(weeks=20)), ["debt_service_cover", "revenue_trend"], "true_revenue"),
    "gap": (without(books(trading_year()), 100, 130), ["largest_affordable_loan", "monthly_revenue"], "negative_days"),
    "no_debits": (books(trading_year()[::2]), ["profit", "debt_service_cover", "dishonours"], "true_revenue"),
    "no_revenue": (books(trading_year()[1::2]), ["profit", "debt_service_cover", "largest_payer_share"], "drawings"),
    "no_balances": (books(trading_year(), opening=None), ["average_daily_balance", "negative_days"], "profit"),
    "currencies": (
        books([*trading_year(), row(5, 10, "OTHER", account="saver")], accounts=IN_TWO_CURRENCIES),
        ["gross_credits", "true_revenue", "average_daily_balance"],
        "transactions",
    ),
    "no_rows": (books([]), ["true_revenue", "dishonours"], "transactions"),
}


@pytest.mark.parametrize("lack", BAD_INPUT)
def test_what_cannot_be_known_says_why(lack):
    given, unknown, known = BAD_INPUT[lack]
    analysis = analyse(given, Request(LOAN))
    [shortfall] = analysis.shortfalls
    assert shortfall.lack == lack
    assert {analysis.figures[key][3:] for key in unknown} == {(None, shortfall.reason)}
    assert analysis.value(known) is not None


@pytest.mark.parametrize(("age", "known"), [(30, True), (31, False)])
def test_statements_go_stale_after_thirty_days(age, known):
    analysis = analyse(books(trading_year()), Request(LOAN, applied_on=day(363 + age)))
    assert (analysis.value("debt_service_cover") is not None) == known


def test_days_in_a_gap_are_unknown_and_not_zero():
    days = analyse(without(books(trading_year()), 100, 130)).coverage.days
    assert days.filter(pl.col("balance").is_null())["date"].to_list() == [day(number) for number in range(100, 131)]


@pytest.mark.parametrize("opening", [100, None])
def test_a_quiet_spell_between_two_files_is_no_gap(opening):
    assert analyse(without(books(trading_year(), opening=opening), 99, 103)).coverage.gaps == []


def test_a_busy_account_that_stops_early_leaves_a_gap():
    saver = [row(number, -10, "RENT", account="saver") for number in range(0, 200, 7)]
    assert analyse(books(trading_year() + saver)).coverage.gaps == [("saver", day(197), day(363))]


@pytest.mark.parametrize(("last_repayment", "lenders", "debts"), [(196, None, None), (100, 0, 0)])
def test_a_loan_repaid_up_to_a_gap_is_not_taken_to_have_ended(last_repayment, lenders, debts):
    rent = [row(number, -10, "RENT") for number in range(0, 200, 7)]
    saver = [one | {"account": "saver"} for one in rent + repayments("prospa", 300, range(0, last_repayment + 1, 7))]
    analysis = analyse(books(trading_year() + saver))
    assert (analysis.value("active_lenders"), analysis.value("yearly_debt_cost")) == (lenders, debts)


@pytest.mark.parametrize("balance", [0, 5000_00])
def test_an_idle_foreign_account_lends_the_case_neither_its_currency_nor_its_balance(balance):
    accounts = CaseAccount("foreign", "Foreign", currency="USD"), CaseAccount("trading", "Trading")
    spans = [CoveredSpan("foreign", day(0), day(363), balance, balance)]
    analysis = analyse(books(trading_year(), accounts=accounts, spans=spans))
    assert analysis.currency == "AUD"
    assert (analysis.value("average_daily_balance") is None) == bool(balance)
