"""Revenue that a lender would want verified before relying on it.

A false credit can be worded exactly as a customer's payment is, so no category tells the two apart. What can is who
paid, when, how much, and where the money went next. A sign is a reason to ask for the invoice, and never proof.
"""

from datetime import timedelta

import polars as pl

from lending.cashflow.books import DEBIT
from lending.cashflow.coverage import AccountCoverage
from lending.cashflow.flows import FLOW, Flow, among
from lending.cashflow.months import MONTH
from ml.enrichment.vocabulary import Channel, Kind, Tag

# A credit under this share of a month's revenue is not worth a request to the applicant.
LEAST_SHARE = 0.05
ONE_OFF_SHARE = 0.5
RECENT_DAYS = 120
DAYS_TO_KNOW_PAYERS = 45
TIMES_USUAL = 3
# A payee who is paid in this many months is part of the trade, as is cash that is banked in as many.
MONTHS_OF_A_HABIT = 5
DAYS_TO_PASS_ON = 3
LEAST_PASSED_ON = 0.9
PAID_BACK = (0.5, 2)
ROUND_TO = 100_00
# Where this share of a business's receipts are round, one more says nothing.
MOSTLY_ROUND = 0.2

SIGNS = {
    "owner": "Paid by an owner",
    "circular": "From a party that is paid about as much back",
    "cash": "Cash far above the usual takings",
    "passed_on": "Went straight back out",
    "new_payer": "Large or round, from a new payer shortly before applying",
    "one_off": "Very large or round, from a passing payer",
}
TO_VERIFY = pl.col("sign").is_not_null()

_AMOUNT, _DATE = pl.col("amount"), pl.col("date")
_REVENUE = FLOW.eq(Flow.REVENUE)
_CASH = pl.col("channel").is_in([Channel.CASH, Channel.ATM])
_SETTLED = pl.col("kind").is_in([Kind.PROCESSOR, Kind.PLATFORM, Kind.INVOICING]) | pl.col("channel").eq(
    Channel.SETTLEMENT
)
_HABITUAL = MONTH.n_unique().over("payer") >= MONTHS_OF_A_HABIT


def with_signs(rows: pl.DataFrame, coverage: AccountCoverage) -> pl.DataFrame:
    """Adds `sign`: the first of `SIGNS` that a revenue row shows, or null. Processors' settlements show none."""
    monthly = int(rows.filter(_REVENUE)["amount"].sum()) * 365 / 12 / coverage.length
    least = monthly * LEAST_SHARE
    direct = rows.filter(_REVENUE & ~_SETTLED)
    spent = rows.filter(DEBIT & ~FLOW.is_in([Flow.TRANSFER_OUT, Flow.RETURNED_DEBIT]))
    paid_back = -pl.col("paid") / _AMOUNT.sum().over("payer")
    lately = coverage.start + timedelta(days=max(coverage.length - RECENT_DAYS, DAYS_TO_KNOW_PAYERS))
    is_round = _AMOUNT % ROUND_TO == 0
    oddly_round = is_round & (is_round.filter(~_CASH).mean() < MOSTLY_ROUND)
    large = TIMES_USUAL * _AMOUNT.filter(lately >= _DATE).quantile(0.9).fill_null(0) < _AMOUNT
    usual_cash = pl.when(MONTH.filter(_CASH).n_unique() >= MONTHS_OF_A_HABIT).then(_AMOUNT.filter(_CASH).median())
    signs = {
        "owner": pl.col("tag") == Tag.OWNER,
        "circular": ~_CASH & paid_back.is_between(*PAID_BACK),
        "cash": _CASH & (TIMES_USUAL * usual_cash.fill_null(0) < _AMOUNT),
        "passed_on": ~_HABITUAL & among(_passed_on(direct.filter(least <= _AMOUNT), spent)),
        "new_payer": ~_CASH & (_DATE.min().over("payer") > lately) & (large | oddly_round),
        "one_off": ~_CASH & ~_HABITUAL & (oddly_round | (large & (monthly * ONE_OFF_SHARE <= _AMOUNT))),
    }
    found = (
        direct.join(spent.group_by("payer").agg(paid=_AMOUNT.sum()), on="payer", how="left")
        .with_columns(sign=pl.coalesce(pl.when(shown).then(pl.lit(sign)) for sign, shown in signs.items()))
        .filter(least <= _AMOUNT)
        .select("id", "sign")
        .unique("id")
    )
    return rows.join(found, on="id", how="left", maintain_order="left").with_columns(
        sign=pl.when(_REVENUE).then("sign")
    )


def _passed_on(credits_: pl.DataFrame, spent: pl.DataFrame) -> list[int]:
    """Credits of which nearly all left within days, as cash or to somebody who is not usually paid."""
    unusual = spent.filter(_CASH | ~_HABITUAL, ~FLOW.is_in([Flow.TAX, Flow.DEBT_SERVICE])).select("date", out=-_AMOUNT)
    waits = pl.DataFrame({"wait": [timedelta(days=days) for days in range(DAYS_TO_PASS_ON + 1)]})
    days = credits_.select("id", "amount", "date").join(waits, how="cross").with_columns(_DATE + pl.col("wait"))
    return (
        days.join(unusual, on="date").filter((pl.col("out") / _AMOUNT).is_between(LEAST_PASSED_ON, 1))["id"].to_list()
    )
