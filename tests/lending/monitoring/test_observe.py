"""What is found on statements, without a database. The loan was decided on day 181, and paid out on day 185."""

from datetime import date, timedelta

import polars as pl
import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.books import ROW_SCHEMA, Books, CaseAccount, CoveredSpan
from lending.cashflow.loans import Loan
from lending.monitoring.observe import observe
from lending.monitoring.repayments import OwnLoan
from lending.monitoring.rules import DEFAULT_RULES, ReviewRule
from ml.categories import DEFAULT_CATEGORIES

ROLES = {category.code: category.role for category in DEFAULT_CATEGORIES}


def day(number):
    return date(2026, 1, 5) + timedelta(days=number)


OURS = OwnLoan("1", Loan(52_000_00, 12, 0, frequency="weekly"), day(182), day(185), day(192))


def row(number, dollars, payer, category, **more):
    blank = {"account": "main", "channel": "", "kind": "business", "tag": "", "source": "model"}
    return blank | dict(
        date=day(number), amount=dollars * 100, description=payer, counterparty=payer, category=category, **more
    )


def takings(first=0, last=300, dollars=5000):
    return [row(number, dollars, "tyro", "INCOME_CASH") for number in range(first, last, 7)]


def repayments(*, skip=(), payer="fernleaf", late=0):
    paid = [row(number + late, -1000, payer, "LOAN_REPAYMENT") for number in range(192, 298, 7) if number not in skip]
    return [row(185, 52_000, payer, "FUNDING", kind="lender"), *paid]


def see(rows, *, spans=(("main", 0, 300),), today=301, loan=OURS, **options):
    table = (
        pl.DataFrame(rows)
        .sort("date")
        .with_columns(id=pl.int_range(pl.len()), balance=None, probabilities=pl.lit("{}"))
    )
    accounts = tuple(CaseAccount(name, name) for name in {span[0] for span in spans})
    covered = tuple(CoveredSpan(name, day(first), day(last)) for name, first, last in spans)
    books = Books(table.select(list(ROW_SCHEMA)).cast(ROW_SCHEMA), accounts, covered, ROLES)
    return observe(analyse(books), known_to={"main": day(181)}, loan=loan, today=day(today), **options)


def met(seen):
    return [rule.name for rule in DEFAULT_RULES if rule.apply(seen).is_met]


@pytest.mark.parametrize("late", [-2, 0, 2])
def test_a_sound_borrower_meets_no_rule_and_our_loan_is_no_new_lender(late):
    old_loan = [row(number, -300, "moula", "LOAN_REPAYMENT", kind="lender") for number in range(3, 300, 7)]
    old_collector = [row(number, -50, "credit corp", "LOAN_REPAYMENT", kind="debt_collector") for number in (90, 250)]
    rubbish = row(250, -80, "city waste collections", "SERVICES")
    assert met(see([*takings(), *repayments(late=late), *old_loan, *old_collector, rubbish])) == []


@pytest.mark.parametrize(
    ("rows", "rule"),
    [
        ([row(250, 52_000, "prospa", "FUNDING", kind="lender")], "A new lender"),
        ([row(number, 9000, "moula", "FUNDING", kind="lender") for number in (20, 250)], "A new lender"),
        ([row(250, -90, "credit corp", "SUPPLIERS", kind="debt_collector")], "A debt collector"),
        ([row(number, -90, "marlin debt recovery", "LOAN_REPAYMENT") for number in (250, 257)], "A debt collector"),
        ([row(250, -15, "bank", "BANK_FEES", tag="dishonour_fee")], "Dishonours"),
    ],
)
def test_each_new_trouble_meets_its_own_rule_alone(rows, rule):
    assert met(see([*takings(), *repayments(), *rows])) == [rule]


def test_a_missed_repayment_is_not_hidden_by_a_like_payment_to_another_and_can_be_made_up():
    rows = [*takings(), *repayments(skip=[227]), row(227, -1000, "flour mill", "SUPPLIERS")]
    assert [sign.words for sign in see(rows).counts["missed_repayments"]] == [
        "The repayment due on 20 Aug 2026 was not paid."
    ]
    assert met(see([*rows, *(row(number, -500, "fernleaf", "LOAN_REPAYMENT") for number in (236, 243))])) == []


def test_a_bounced_repayment_is_ours_and_not_also_a_dishonour():
    returned = row(228, 1000, "fernleaf dishonour", "OTHER", tag="returned_payment")
    seen = see([*takings(), *repayments(), returned, row(230, -1000, "fernleaf", "LOAN_REPAYMENT")])
    assert (met(seen), seen.facts["missed_repayments"]) == (["Our repayment missed"], 0)


def test_days_that_no_statement_covers_miss_no_repayment_and_lose_no_revenue():
    rows = [one for one in (*takings(), *repayments()) if not day(220) <= one["date"] <= day(270)]
    seen = see(rows, spans=[("main", 0, 219), ("main", 271, 300)])
    assert (met(seen), "revenue_change" in seen.facts) == ([], False)


def test_repayments_that_are_never_seen_count_only_once_a_settlement_is_recorded():
    rule, seen = DEFAULT_RULES[4], see(takings())
    assert met(seen) == [rule.name]
    assert not rule.apply(seen, reviewed={"unseen:1"}).is_met
    assert met(see(takings(), loan=OwnLoan(*OURS[:3]))) == []


def test_our_name_finds_our_loan_whatever_the_instalment():
    rows = [*takings(), *(one | {"amount": one["amount"] * 11 // 10} for one in repayments())]
    assert met(see(rows)) == ["A new lender", "Our repayment missed"]
    assert met(see(rows, names=["Fernleaf Pty Ltd"])) == []


def test_two_of_our_loans_each_keep_their_own_repayments():
    other = OwnLoan("2", Loan(26_000_00, 12, 0, frequency="weekly"), day(182), day(185), day(192))
    theirs = [one | {"amount": one["amount"] // 2} for one in repayments()]
    rows = [*takings(), *repayments(skip=[227]), *theirs]
    assert see(rows, other_loans=[other]).facts["missed_repayments"] == 1
    assert met(see(rows, loan=other, other_loans=[OURS])) == []


def test_revenue_must_fall_below_the_usual_and_below_an_earlier_slow_season():
    fallen = [*takings(210, 300, 3000), *repayments()]
    assert met(see([*takings(0, 210), *fallen])) == ["Falling revenue"]
    assert met(see([*takings(0, 91, 2000), *takings(91, 210, 8000), *fallen])) == []


def test_a_savings_statement_does_not_make_up_for_the_trading_accounts():
    rows = [*takings(0, 182), row(290, -5, "bank", "BANK_FEES", account="savings")]
    seen = see(rows, spans=[("main", 0, 181), ("savings", 0, 300)])
    assert (met(seen), seen.statements_to) == (["Statements overdue"], day(181))


def test_evidence_comes_only_from_the_parts_of_a_rule_that_are_met():
    rows = [row(250, -90, "credit corp", "SUPPLIERS", kind="debt_collector"), row(251, -90, "tab", "GAMBLING")]
    finding = ReviewRule("Either", "new_collectors > 0 or new_gambling > 5").apply(see([*takings(), *rows]))
    assert [sign.words[:11] for sign in finding.signs] == ["Credit Corp"]


@pytest.mark.parametrize(("paid_out_on", "rules"), [(185, ["Our repayment missed"]), (260, []), (None, [])])
def test_a_loan_with_no_offer_is_missed_from_the_start_if_it_was_paid_out_and_never_repaid(paid_out_on, rules):
    payout = [row(paid_out_on, 52_000, "fernleaf", "FUNDING", kind="lender")] if paid_out_on else []
    assert met(see([*takings(), *payout], loan=OwnLoan("1", OURS.loan, day(182)))) == rules
