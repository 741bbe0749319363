from dataclasses import replace

import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.loans import Loan, Request
from lending.cashflow.uncertainty import estimate_uncertainty, find_ranges
from lending.scoring.assessment import Hold, assess
from lending.scoring.features import FEATURES
from lending.scoring.policy import Policy
from lending.scoring.remedies import find_remedies
from lending.scoring.review_priority import estimate_certainty, rank_questions
from lending.scoring.score_attribution import month_effects, row_effects
from lending.scoring.scorecard import DEFAULT_SCORECARD
from tests.lending.cashflow.sketches import books, guess, repayments, row, trading_year

POLICY = Policy(living_allowance=0)


def assessed(rows=(), *, dollars=60_000, term=24, base=None, **options):
    analysis = analyse(books((base or trading_year()) + list(rows)), Request(Loan(dollars * 100, term, 12)), POLICY)
    return analysis, assess(analysis, scorecard=DEFAULT_SCORECARD, policy=POLICY, **options)


def test_the_default_points_total_100_and_only_move_their_features_way():
    assert sum(max(curve.points) for curve in DEFAULT_SCORECARD.curves.values()) == 100
    for name, curve in DEFAULT_SCORECARD.curves.items():
        assert list(curve.points) == sorted(curve.points, reverse=FEATURES[name].direction < 0)


def test_a_healthy_case_is_approved_on_points_that_add_up_and_claim_no_probability():
    analysis, assessment = assessed()
    assert (assessment.recommendation, assessment.grade, assessment.default_probability) == ("approve", "A", None)
    assert sum(line.points for line in assessment.lines) == pytest.approx(assessment.score, abs=0.1)
    assert assessment.lines[0].value == pytest.approx(analysis.value("debt_service_cover"), abs=0.01)


def test_cover_under_the_floor_declines_whatever_the_points():
    _, assessment = assessed(dollars=115_000)
    assert assessment.score > POLICY.approve_from
    assert assessment.recommendation == "decline"
    assert assessment.weaknesses[0] == FEATURES["cover"].weakness


def test_too_many_lenders_decline():
    loans = [one for name in ("first", "second", "third") for one in repayments(name, 10, range(0, 364, 7))]
    assert "3 lenders" in assessed(loans)[1].reasons[0]


def test_a_hold_refers_until_it_is_cleared_and_is_never_a_weakness():
    holds = [Hold("alert:1", "A fraud alert is open.")]
    _, held = assessed(holds=holds)
    assert (held.recommendation, held.reasons[0]) == ("refer", holds[0].reason)
    assert holds[0].reason not in held.weaknesses
    assert assessed(holds=holds, cleared={"alert:1"})[1].recommendation == "approve"


@pytest.mark.parametrize(("dollars", "recommendation"), [(500, "approve"), (20_000, "refer")])
def test_only_a_material_missing_account_refers(dollars, recommendation):
    sent = guess(5, -dollars, "TRANSFER_OUT", "Transfer to xx7007", tag="own_transfer")
    assert assessed([sent])[1].recommendation == recommendation


def test_a_loan_too_new_to_show_its_repayments_refers():
    def after_advance(day):
        return assessed([guess(day, 20_000, "FUNDING", counterparty="quick cash", kind="lender")])[1].recommendation

    assert (after_advance(355), after_advance(100)) == ("refer", "approve")


def certainty(analysis, assessment):
    doubt = estimate_uncertainty(analysis)
    return estimate_certainty(analysis, assessment, doubt, find_ranges(analysis, doubt))


def test_a_case_that_lacks_something_is_referred_unscored():
    analysis, assessment = assessed(base=trading_year(weeks=10))
    assert (assessment.recommendation, assessment.score) == ("refer", None)
    assert not certainty(analysis, assessment).safe_to_stop


def test_each_remedy_passes_and_little_less_would():
    remedies = {remedy.change: remedy.value for remedy in find_remedies(*assessed(dollars=125_000))}
    assert set(remedies) == {"amount", "term", "profit"}
    passing = remedies["amount"] // 100
    assert [assessed(dollars=dollars)[1].recommendation for dollars in (passing, passing + 1000)] == [
        "approve",
        "decline",
    ]
    terms = remedies["term"], remedies["term"] - 1
    assert [assessed(dollars=125_000, term=term)[1].recommendation for term in terms] == ["approve", "decline"]


def test_review_starts_with_the_payer_who_could_change_the_answer_and_may_stop_after_them():
    unsure = row(9, 30_000, "INCOME_INVOICE", chances={"INCOME_INVOICE": 0.8, "FUNDING": 0.2}, counterparty="maybe")
    harmless = row(9, 90_000, "FUNDING", chances={"FUNDING": 0.5, "INCOME_INVOICE": 0.5}, counterparty="upside")
    analysis, assessment = assessed([harmless, unsure], dollars=125_000)
    doubt = estimate_uncertainty(analysis)
    questions = rank_questions(assessment, doubt)
    assert [(one.payer, one.chance_of_change) for one in questions] == [("maybe", 0.215), ("upside", 0)]
    assert certainty(analysis, assessment).chance_of_change == pytest.approx(0.12, abs=0.03)

    analysis, assessment = assessed([harmless, unsure | {"source": "person"}], dollars=125_000)
    after = certainty(analysis, assessment)
    assert (after.chance_of_change, after.safe_to_stop) == (0, False)
    assert after.wide == ("true_revenue", "profit", "debt_service_cover")

    assert certainty(*assessed([one | {"source": "person"} for one in (harmless, unsure)])).safe_to_stop


def test_a_credit_that_may_be_a_new_advance_is_asked_about_before_review_may_stop():
    chances = {"OTHER": 0.7, "FUNDING": 0.3}
    analysis, assessment = assessed([row(355, 900, "OTHER", chances=chances, counterparty="mum", tag="loan")])
    assert not certainty(analysis, assessment).safe_to_stop
    assert [question.payer for question in rank_questions(assessment, estimate_uncertainty(analysis))] == ["mum"]


def test_a_small_payee_who_may_be_one_lender_too_many_could_change_the_answer():
    debts = repayments("first", 10, range(0, 364, 7)) + repayments("second", 10, range(0, 364, 7))
    chances = {"SERVICES": 0.7, "LOAN_REPAYMENT": 0.3}
    small = [row(day, -10, "SERVICES", chances=chances, counterparty="third") for day in range(0, 364, 7)]
    assert certainty(*assessed(debts + small, dollars=10_000)).chance_of_change == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("weeks", [52, 80])
def test_the_months_points_add_up_to_the_score_and_blame_the_bad_month(weeks):
    fees = [guess(day, -5, "BANK_FEES", tag="dishonour_fee") for day in (240, 250, 260)]
    analysis, assessment = assessed(fees, base=trading_year(weeks=weeks))
    effects = month_effects(analysis, assessment)
    assert effects.typical + sum(month.points for month in effects.months) == pytest.approx(assessment.score, abs=0.05)
    assert min(effects.months, key=lambda month: month.points).first.month == 9


def test_the_row_that_cost_most_comes_first():
    analysis, assessment = assessed([row(100, -30_000, "GAMBLING")])
    [worst] = row_effects(analysis, assessment, most=1)
    assert worst.row == 104
    assert worst.points < -10


def test_the_policy_sets_the_floor():
    analysis, _ = assessed(dollars=115_000)
    lenient = replace(POLICY, cover_floor=1.1)
    assert assess(analysis, scorecard=DEFAULT_SCORECARD, policy=lenient).recommendation == "approve"
