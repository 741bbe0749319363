"""What is left to repay on a loan is not an overdraft."""

import json
from itertools import accumulate

import pytest

from lending.cases.assessments import calculate_case
from lending.cases.json_reports import full_report
from lending.scoring.calculation import CaseCalculation
from tests.factories import import_rows
from tests.lending.cases.deciding import days_ago

BALANCES = ("average_daily_balance", "lowest_balance", "negative_days")
LOAN = [(2100, "Loan Repayment"), (-480, "Interest Charged")] * 12
OVERDRAFT = [(2100, "TYRO SETTLEMENT 4410"), (-480, "Interest Charged")] * 12


def add_account(case, moves, *, name="Second", opening=-900_000):
    balances = list(accumulate((amount for amount, _ in moves), initial=opening))[1:]
    rows = [(days_ago(360 - 15 * at), *move, balances[at]) for at, move in enumerate(moves)]
    return import_rows(case.customer, rows, account=name)[0].account


def balance_figures(calculation):
    return [calculation.analysis.value(key) for key in BALANCES]


def test_a_loans_balance_is_left_out_and_the_case_says_so(case, analyst, client):
    before = balance_figures(calculate_case(case))
    add_account(case, LOAN)

    assert balance_figures(calculate_case(case)) == before
    client.force_login(analyst)
    assert "all accounts but loans" in client.get(case.get_absolute_url()).text
    assert "Second is taken to be a loan account" in client.get(f"{case.get_absolute_url()}memo/").text


@pytest.mark.parametrize(
    ("moves", "options"),
    [(OVERDRAFT, {}), (LOAN, {"name": "Business Overdraft"}), (LOAN, {"opening": -1000})],
    ids=["it trades", "it is named so", "it goes into credit"],
)
def test_an_overdraft_still_counts(case, moves, options):
    before = balance_figures(calculate_case(case))
    add_account(case, moves, **options)

    assert balance_figures(calculate_case(case)) != before


@pytest.mark.parametrize(("moves", "stated", "counts"), [(LOAN, "trading", True), (OVERDRAFT, "loan", False)])
def test_a_stated_type_overrules_the_guess(case, moves, stated, counts):
    account = add_account(case, moves)
    case.customer.accounts.filter(pk=account.pk).update(type=stated)

    assert (calculate_case(case).analysis.value("negative_days") > 300) == counts


def test_a_decision_replays_with_the_loan_accounts_that_it_had(case):
    add_account(case, LOAN)
    calculation = calculate_case(case)
    inputs, rows = calculation.serialize()
    earlier = json.dumps({key: value for key, value in json.loads(inputs).items() if key != "loans"})

    assert full_report(CaseCalculation.deserialize(inputs, rows)) == full_report(calculation)
    assert CaseCalculation.deserialize(earlier, rows).analysis.value("negative_days") > 300
