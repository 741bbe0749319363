import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.loans import Adjustments, Loan, Request, Standards
from tests.lending.cashflow.sketches import books, guess, repayments, row, trading_year

WEEKDAYS = [day for day in range(200, 364) if day % 7 < 5]


def analysed(*rows, **request):
    return analyse(
        books(trading_year() + [one for some in rows for one in some]),
        Request(**request),
        Standards(deduct_all_drawings=True),
    )


@pytest.mark.parametrize(
    ("days", "cadence", "a_year"),
    [
        (WEEKDAYS, "each business day", 261),
        (range(301, 364, 7), "weekly", 52),
        (range(2, 364, 14), "fortnightly", 26),
        (range(10, 364, 30), "monthly", 12),
    ],
)
def test_a_position_costs_its_current_instalment_for_a_whole_year(days, cadence, a_year):
    [position] = analysed(repayments("quick cash", 100, days)).positions
    assert (position.instalments[0].cadence.name, position.yearly_cost) == (cadence, a_year * 100_00)


def test_a_loan_that_was_paid_off_is_not_active():
    analysis = analysed(repayments("old loan", 100, range(0, 330, 7)), repayments("new loan", 50, range(300, 364, 7)))
    assert (analysis.value("active_lenders"), analysis.flags) == (1, [])


def test_two_running_loans_are_stacking():
    analysis = analysed(repayments("first", 100, range(0, 364, 7)), repayments("second", 20, WEEKDAYS))
    assert [flag.key for flag in analysis.flags] == ["stacking"]


def test_loans_side_by_side_add_up_and_a_repriced_one_does_not():
    both = analysed(repayments("bank", 100, range(0, 364, 7)), repayments("bank", 900, range(10, 364, 30)))
    repriced = analysed(repayments("bank", 100, range(0, 343, 7)), repayments("bank", 130, range(343, 364, 7)))
    assert (both.value("active_lenders"), both.value("yearly_debt_cost")) == (1, 5200_00 + 10_800_00)
    assert repriced.value("yearly_debt_cost") == 52 * 130_00


def test_an_advance_joins_its_repayments_under_a_longer_name():
    advance = [guess(100, 9000, "FUNDING", counterparty="quick cash advance", kind="lender")]
    [position] = analysed(advance, repayments("quick cash", 100, range(107, 364, 7))).positions
    assert (position.lender, position.advance) == ("quick cash", 9000_00)


def test_a_supplier_mistaken_once_for_a_lender_is_not_one():
    assert analysed([guess(360, -99, "LOAN_REPAYMENT", counterparty="wholesaler")]).positions == []


def test_cover_is_after_tax_and_drawings_and_over_the_proposed_loan_too():
    rows = [row(90, -8000, "TAX"), row(91, -20_000, "PERSONAL")], repayments("bank", 250, range(0, 364, 7))
    analysis = analysed(*rows, loan=Loan(24_000_00, 24, 0))
    assert analysis.value("yearly_surplus") == 50_000_00 * 365 // 364
    assert analysis.value("debt_service_cover") == 2.0

    changes = Adjustments(drawings_added_back=0.5, one_offs=(104,), refinanced=("bank",))
    adjusted = analysed(*rows, loan=Loan(24_000_00, 24, 0), adjustments=changes)
    assert (adjusted.value("yearly_surplus"), adjusted.value("yearly_debt_cost")) == (68_000_00 * 365 // 364, 0)
    assert adjusted.value("profit") == analysis.value("profit")


def test_the_largest_affordable_loan_just_meets_the_floor():
    debts = repayments("bank", 250, range(0, 364, 7))
    largest = analysed(debts, loan=Loan(1, 36, 14.5)).value("largest_affordable_loan")
    assert analysed(debts, loan=Loan(largest, 36, 14.5)).value("debt_service_cover") == 1.25
    assert analysed(debts, loan=Loan(largest + 5_00, 36, 14.5)).value("debt_service_cover") == 1.24


def test_a_repayment_follows_the_annuity_formula():
    assert Loan(100_000_00, 360, 6).monthly_repayment == 599_55


@pytest.mark.parametrize(
    ("days", "now", "in_version_1"), [([20, 202], 2, 0), ([150], 1, 0), ([20], 0, 0), ([350], 12, 12)]
)
def test_half_yearly_and_yearly_loans_are_still_running(days, now, in_version_1):
    rows = trading_year() + repayments("rural bank", 1000, days)
    costs = [analyse(books(rows, version=version)).value("yearly_debt_cost") for version in (2, 1)]
    assert costs == [now * 1000_00, in_version_1 * 1000_00]


def test_drawing_bounced_repayments_again_does_not_make_a_weekly_loan_daily():
    weeks = range(0, 364, 7)
    bounced = [guess(day, 100, "OTHER", "Dishonoured quick cash", tag="returned_payment") for day in weeks]
    drawn = repayments("quick cash", 100, [*weeks, *(day + 3 for day in weeks)])
    assert analysed(drawn, bounced).value("yearly_debt_cost") == 52 * 100_00


def test_invoice_finance_costs_only_its_fees_and_is_flagged():
    days = range(5, 350, 10)
    advances = [guess(day, 9000 + day, "FUNDING", counterparty="fundco", kind="lender") for day in days]
    repaid = [one for day in days for one in repayments("fundco", 9200 + day, [day + 9])]
    analysis = analysed(advances, repaid)
    assert analysis.value("yearly_debt_cost") == pytest.approx(200_00 * len(days), rel=0.01)
    assert [flag.key for flag in analysis.flags] == ["invoice_finance"]
