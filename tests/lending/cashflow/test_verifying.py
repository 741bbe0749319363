from dataclasses import replace

import polars as pl
import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.loans import Loan, Request
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Policy
from tests.lending.cashflow.sketches import books, row, trading_year


def paid(day, dollars, payer, **more):
    return row(day, dollars, "INCOME_INVOICE", f"{payer} inv", counterparty=payer, **more)


def cash(day, dollars):
    return row(day, dollars, "INCOME_CASH", "Cash deposit", channel="cash")


def spent(day, dollars, payee):
    return row(day, -dollars, "SUPPLIERS", payee, counterparty=payee)


TRADE = trading_year() + [paid(7 * week + 2, 611.5 + week, f"client {week % 4}") for week in range(52)]
WEEKLY_CASH = [cash(7 * week, 4000 + week) for week in range(52)]


@pytest.mark.parametrize(
    ("rows", "signs"),
    [
        ([paid(340, 9123.45, "stranger")], ["new_payer"]),
        ([paid(100, 3000, "stranger")], ["one_off"]),
        ([paid(100, 15_123.45, "stranger")], ["one_off"]),
        ([paid(100, 4123.45, "stranger"), spent(102, 4000, "somebody")], ["passed_on"]),
        ([paid(100, 4123.45, "friend"), spent(150, 3900, "friend")], ["circular"]),
        ([paid(100, 4123.45, "j wren", tag="owner")], ["owner"]),
        ([cash(100, 9500)], ["cash"]),
        ([*WEEKLY_CASH, cash(100, 19_500)], ["cash"]),
        (WEEKLY_CASH, []),
        ([paid(340, 1500.45, "stranger")], []),
        ([paid(340, 9123.45, "client 1")], []),
        ([paid(340, 20_000, "new tills", kind="processor")], []),
        ([paid(103, 3611.45, "stranger")], []),  # The usual supplier is paid about as much the next day.
        ([paid(7 * week, 5000, f"house {week}") for week in range(52)], []),  # A builder's usual stage payments.
    ],
)
def test_only_revenue_that_is_out_of_character_needs_verifying(rows, signs):
    assert analyse(books(TRADE + rows)).rows["sign"].drop_nulls().to_list() == signs


def asking(dollars):
    padded = books([*TRADE, paid(330, 25_000, "stranger"), paid(345, 25_000, "stranger")])
    return CaseCalculation(padded, Request(Loan(dollars * 100, 12, 0)), Policy(living_allowance=0))


def test_an_approval_that_hangs_on_such_revenue_is_held_and_never_safe_until_cleared():
    calculation = asking(110_000)
    [hold] = calculation.assessment.holds
    assert hold.reason == "Revenue of AUD 50,000 needs verifying: without it, the numbers say to decline."
    assert (calculation.assessment.on_the_numbers, calculation.assessment.recommendation) == ("approve", "refer")
    assert (calculation.analysis.value("debt_service_cover"), calculation.assessment.verified.cover) == (1.46, 1.01)
    assert not calculation.certainty.safe_to_stop
    cleared = replace(calculation, cleared=(hold.key,))
    assert (cleared.assessment.recommendation, cleared.certainty.safe_to_stop) == ("approve", True)
    older = cleared.books.rows.with_columns(amount=pl.when(pl.col("id") == 110).then(9000_00).otherwise("amount"))
    older = older.with_columns(tag=pl.when(pl.col("id") == 110).then(pl.lit("owner")).otherwise("tag"))
    assert replace(cleared, books=replace(cleared.books, rows=older)).assessment.has_revenue_hold


def test_revenue_that_the_approval_does_not_need_is_listed_but_holds_nothing():
    calculation = asking(30_000)
    assert calculation.analysis.to_verify == [("new_payer", 2, 50_000_00)]
    assert (calculation.assessment.recommendation, calculation.certainty.safe_to_stop) == ("approve", True)
