from dataclasses import replace

import pytest

from core.errors import InputError
from lending.cashflow.loans import Adjustments, Loan, Request
from lending.scoring.backtest import CaseRecord, backtest
from lending.scoring.calculation import CaseCalculation
from lending.scoring.features import compute_features
from lending.scoring.policy import EARLIER_DEFAULTS, Policy
from lending.scoring.rules import PolicyRule, parse_condition
from lending.scoring.scorecard import DEFAULT_SCORECARD
from tests.lending.cashflow.sketches import books, guess, repayments, row, trading_year

WEEKS = range(0, 364, 7)
DRAWS_THE_PROFIT = [row(day, -1500, "PERSONAL", "Transfer to R Wren", tag="owner") for day in WEEKS]
LOAN = Loan(24_000_00, 24, 0)


def calculated(rows=(), *rules, owners=(), kinds=(), details=None, **settings):
    """A business with 78,000 a year of profit, which asks for a loan that costs 12,000 a year."""
    request = Request(LOAN, adjustments=Adjustments(position_kinds=kinds), owners=owners)
    policy = Policy(rules=tuple(PolicyRule(*rule) for rule in rules), **settings)
    return CaseCalculation(books(trading_year() + list(rows)), request, policy, details=details or {})


def test_an_owner_who_draws_the_profit_is_approved_with_a_flag_that_a_rule_can_refer_on():
    case = calculated(DRAWS_THE_PROFIT)
    assert case.analysis.value("yearly_surplus") == 78_000_00 * 365 // 364 - 45_000_00
    assert (case.analysis.value("drawings"), case.analysis.value("cover_after_drawings")) == (78_000_00, 0)
    assert (case.assessment.recommendation, len(case.assessment.flags)) == ("approve", 1)
    assert not calculated().assessment.flags
    refer = ("passes_on_one_cover = 1", "refer")
    assert [calculated(rows, refer).assessment.recommendation for rows in (DRAWS_THE_PROFIT, [])] == [
        "refer",
        "approve",
    ]
    assert calculated(DRAWS_THE_PROFIT, **EARLIER_DEFAULTS).assessment.recommendation == "decline"


def test_bills_cash_and_bets_come_on_top_of_the_allowance_but_shopping_does_not():
    rent = [row(day, -100, "PERSONAL", "Home rent", channel="direct_debit") for day in WEEKS]
    shopping = [row(day, -100, "PERSONAL", "Groceries", channel="card") for day in WEEKS]
    rows = [*rent, *shopping, row(9, -300, "CASH_WITHDRAWAL"), row(9, -20, "GAMBLING")]
    assert calculated(rows).analysis.value("yearly_surplus") == (78_000_00 - 5520_00) * 365 // 364 - 45_000_00


@pytest.mark.parametrize(("weekly", "allowances"), [(900, 1), (50, 2)])
def test_each_owner_needs_an_allowance_unless_they_are_on_real_wages(weekly, allowances):
    wages = [row(day, -weekly, "WAGES", "PAYROLL WREN R") for day in WEEKS]
    analysis = calculated(wages, owners=("Rosa Wren", "Tom Wren")).analysis
    assert analysis.value("living_allowance") == allowances * 45_000_00


def test_only_short_loans_stack_and_a_stated_kind_overrules_the_guess():
    lenders = ("toyota finance", "acme equipment", "coast home loan", "prospa")
    loans = [one for name in lenders for one in repayments(name, 10, WEEKS)]
    case = calculated(loans)
    assert {one.lender: one.kind for one in case.analysis.positions} == dict(
        zip(lenders, ("equipment", "equipment", "property", "unsecured"), strict=True)
    )
    assert (case.analysis.value("active_lenders"), case.analysis.flags) == (4, [])
    assert case.assessment.recommendation == "approve"
    assert calculated(loans, **EARLIER_DEFAULTS).assessment.recommendation == "decline"
    assert calculated(loans, kinds=tuple((name, "advance") for name in lenders)).assessment.recommendation == "decline"


@pytest.mark.parametrize(
    ("when", "then", "recommendation"),
    [
        ("monthly_revenue < 100,000", "decline", "decline"),
        ("monthly_revenue < 10,000", "decline", "approve"),
        ('amount >= 24000 and state is "NSW"', "refer", "refer"),
        ("tax_arrears = 0", "flag", "approve"),
        ('industry is "Mining"', "decline", "refer"),
        ('industry is "Mining" and amount > 50000', "decline", "approve"),
        ('industry is "Mining" or grade is "A"', "decline", "decline"),
        ("industry is missing", "decline", "decline"),
        ("days_old > 9", "decline", "refer"),
    ],
)
def test_a_rule_acts_on_whole_units_and_refers_where_it_cannot_be_tested(when, then, recommendation):
    case = calculated((), (when, then), details={"state": "NSW"})
    assert case.assessment.recommendation == recommendation
    features = compute_features(case.assessment.history)
    tried = backtest([CaseRecord(case.assessment.facts, features)], case.policy, DEFAULT_SCORECARD)
    assert (tried.recommendations[0], tried.scores[0]) == (recommendation, case.assessment.score)
    assert CaseCalculation.deserialize(*case.serialize()).assessment.reasons == case.assessment.reasons


@pytest.mark.parametrize(("when", "message"), [("monthly_revenu < 1", "Did you mean"), ("industry > 3", "is text")])
def test_an_unknown_name_or_wrong_type_is_refused(when, message):
    with pytest.raises(InputError, match=message):
        parse_condition(when)


def test_the_applicant_reads_a_rules_reason_and_a_remedy_obeys_the_rule():
    case = calculated((), ("amount > 20000", "decline", "We lend less to new customers."), ("amount > 1", "flag", "x"))
    assert case.assessment.weaknesses == ["We lend less to new customers."]
    assert [(remedy.change, remedy.value) for remedy in case.remedies] == [("amount", 20_000_00)]


@pytest.mark.parametrize(
    ("dollars", "chances", "when"),
    [
        (3000, {"INCOME_INVOICE": 0.7, "OTHER": 0.3}, "true_revenue < 262000"),
        (-900, {"PERSONAL": 0.7, "GAMBLING": 0.3}, "gambling > 500"),
        (-900, {"TRANSFER_OUT": 0.7, "PERSONAL": 0.3}, "cover_after_drawings < 6.48"),
    ],
)
def test_it_is_not_safe_to_stop_while_an_unreviewed_row_could_turn_a_rule(dollars, chances, when):
    unsure = row(9, dollars, next(iter(chances)), chances=chances, counterparty="maybe", kind="processor")
    case = calculated([unsure], (when, "decline"))
    assert (case.assessment.recommendation, case.certainty.safe_to_stop) == ("approve", False)
    assert replace(case, policy=Policy()).certainty.safe_to_stop
    assert calculated([unsure | {"source": "person"}], (when, "decline")).certainty.safe_to_stop


def test_private_spending_that_may_be_a_bet_widens_the_range_of_cover():
    def cover_range(other):
        unsure = guess(9, -6000, "PERSONAL") | {"probabilities": f'{{"PERSONAL": 0.5, "{other}": 0.5}}'}
        return calculated([unsure]).ranges["debt_service_cover"]

    assert (cover_range("TRANSFER_OUT"), cover_range("GAMBLING")) == ((2.76, 2.76), (2.26, 2.76))
