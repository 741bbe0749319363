from dataclasses import replace
from datetime import timedelta
from decimal import ROUND_HALF_EVEN, Decimal

import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.figures import DEFINITIONS
from lending.cashflow.loans import Adjustments, Commitment, Loan, Request, Standards
from tests.lending.cashflow.sketches import MONDAY, books, guess, repayments, trading_year

OURS = Commitment("case:1", Loan(26_000_00, 12, 0, frequency="weekly"), MONDAY + timedelta(days=300))


def analysed(*rows, **request):
    return analyse(books(trading_year() + list(rows)), Request(**request), Standards(living_allowance=0))


@pytest.mark.parametrize(
    ("frequency", "a_year", "count"),
    [("daily", 261, 391), ("weekly", 52, 78), ("fortnightly", 26, 39), ("monthly", 12, 18)],
)
def test_a_schedule_repays_the_amount_and_fees_with_interest(frequency, a_year, count):
    loan = Loan(50_000_00, 18, 14.5, fees=1_250_00, frequency=frequency)
    growth = 1 + Decimal("0.145") / a_year
    present_value_of_one = sum(growth**-period for period in range(1, count + 1))
    instalment = int((51_250_00 / present_value_of_one).to_integral_value(ROUND_HALF_EVEN))
    *equal, last = schedule = list(loan.schedule())
    assert (len(schedule), {line.payment for line in equal}, last.balance) == (count, {instalment}, 0)
    assert abs(last.payment - instalment) < count
    balance = Decimal(51_250_00)
    for line in schedule:
        interest = (balance * Decimal("0.145") / a_year).to_integral_value(ROUND_HALF_EVEN)
        balance += interest - line.payment
        assert (line.interest, line.balance) == (interest, balance)
    assert loan.total_cost == 51_250_00 + sum(line.interest for line in schedule)
    assert loan.yearly_cost == a_year * instalment


def test_a_tiny_loan_is_never_overpaid():
    assert Loan(2_00, 12, 0, frequency="daily").total_cost == 2_00


def test_fees_lower_the_cover_and_the_largest_loan():
    free, dear = (analysed(loan=Loan(100_000_00, 24, 0, fees)) for fees in (0, 90_000_00))
    assert (free.value("debt_service_cover"), dear.value("debt_service_cover")) == (1.56, 0.82)
    assert free.value("largest_affordable_loan") - dear.value("largest_affordable_loan") == 90_000_00


def test_our_own_loan_is_a_debt_before_it_reaches_the_statements():
    assert analysed(commitments=(OURS,)).value("yearly_debt_cost") == 26_000_00
    paid_out = Adjustments(refinanced=(OURS.key,))
    assert analysed(commitments=(OURS,), adjustments=paid_out).value("yearly_debt_cost") == 0


def test_our_own_loan_counts_once_when_its_repayments_show():
    seen = repayments("wattle finance", 502, range(308, 364, 7))
    assert analysed(*seen, commitments=(OURS,)).value("yearly_debt_cost") == 52 * 502_00
    twins = analysed(*seen, commitments=(OURS, OURS._replace(key="case:2")))
    assert twins.value("yearly_debt_cost") == 52 * 502_00 + 26_000_00


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(repayments("moula", 500, range(7, 364, 7)), id="began earlier"),
        pytest.param(repayments("moula", 400, range(308, 364, 7)), id="another size"),
        pytest.param(repayments("moula", 500, range(301, 364, 14)), id="another frequency"),
    ],
)
def test_another_lenders_repayments_are_not_taken_for_ours(other):
    assert analysed(*other, commitments=(OURS,)).unseen_commitments == [OURS]


def test_the_rows_behind_existing_debts_are_the_repayments_that_count():
    advance = guess(300, 20_000, "FUNDING", "moula", counterparty="moula", kind="lender")
    rows = [advance, *repayments("moula", 500, range(307, 364, 7)), *repayments("prospa", 90, range(7, 364, 7))]
    analysis = analysed(*rows, adjustments=replace(Adjustments(), refinanced=("prospa",)))
    assert analysis.rows.filter(DEFINITIONS["yearly_debt_cost"].rows)["amount"].to_list() == [-500_00] * 9
