"""Finds the lender's own loans on a borrower's statements, and the instalments that were not paid."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

from lending.cashflow.analysis import DAYS_TO_FIRST_REPAYMENT, Analysis
from lending.cashflow.books import CREDIT, DEBIT
from lending.cashflow.commitments import TOLERANCE
from lending.cashflow.flows import FLOW, Flow, among
from lending.cashflow.loans import Loan
from lending.cashflow.missing_data import spoken
from lending.cashflow.repayment_dates import due_dates
from lending.monitoring.evidence import Sign, last_days
from ml.enrichment.text import normalise_names
from ml.enrichment.vocabulary import Kind

# A payment may wait out a long weekend, and then take a day or two to arrive.
GRACE = timedelta(days=5)
PAYOUT_WITHIN = timedelta(days=7)
EXACT = 0.005
_DATE, _PAID, _PAYER = pl.col("date"), -pl.col("amount"), pl.col("payer")


class OwnLoan(NamedTuple):
    """A loan of ours. One that was approved without an offer has no recorded payout or first repayment."""

    key: str
    loan: Loan
    approved_on: date
    settled_on: date | None = None
    first_repayment_on: date | None = None


class OwnRows(NamedTuple):
    """`payments` has each loan's debits by its key, bounced or not. `ids` are all the rows of our loans.

    `payouts` has the day on which each loan arrived, where the statements show it.
    """

    payments: dict[str, pl.DataFrame]
    payouts: dict[str, date]
    ids: list[int]


def find_own_rows(rows: pl.DataFrame, loans: Sequence[OwnLoan], names: Sequence[str]) -> OwnRows:
    """We are known by one of our `names`, or else as the payee who began to take the instalment after the approval."""
    named = pl.lit(False)
    for name in filter(None, normalise_names(list(names)) if names else []):
        named |= pl.format(" {} ", _PAYER).str.contains(f" {name} ", literal=True)
    taken: list[int] = []
    payments = {}
    for own in loans:
        others = [other.loan.instalment for other in loans if other.key != own.key]
        payments[own.key] = _payments(rows.filter(DEBIT, ~among(taken)), own, named, others)
        taken += payments[own.key]["id"].to_list()
    payouts = {}
    for own in loans:
        for row, day in _advance(rows.filter(~among(taken)), own, payments[own.key]).select("id", "date").rows():
            taken.append(row)
            payouts[own.key] = day
    return OwnRows(payments, payouts, [*taken, *rows.filter(named)["id"]])


def _near(instalment: int, tolerance: float) -> pl.Expr:
    return (_PAID - instalment).abs() <= tolerance * instalment


def _payments(debits: pl.DataFrame, own: OwnLoan, named: pl.Expr, other_instalments: list[int]) -> pl.DataFrame:
    instalment, is_since = own.loan.instalment, _DATE.ge(own.settled_on or own.approved_on)
    alike = _near(instalment, TOLERANCE)
    # A sum that is only close is taken for ours where we know that one is due, and it is paid to a lender.
    is_debt = pl.col("role").eq("debt_service") & pl.col("kind").ne(Kind.DEBT_COLLECTOR) & bool(own.settled_on)
    for other in other_instalments:
        debits = debits.filter(~_near(other, TOLERANCE) | ((_PAID - instalment).abs() <= (_PAID - other).abs()))
    if len(ours := debits.filter(named, is_since)):
        return ours.sort("date")
    payees = debits.filter(alike).group_by("payer")
    counts = payees.agg(is_new=is_since.all(), exact=_near(instalment, EXACT).sum(), debts=is_debt.sum())
    likely = counts.filter("is_new", pl.col("exact") + pl.col("debts") > 0).sort("exact", "debts", "payer")
    payee = _PAYER.is_in(likely["payer"].tail(1).implode())
    is_only_ours = debits.filter(payee, ~is_since).is_empty()  # So any amount paid to it is a repayment.
    return debits.filter(payee, is_since, alike | is_only_ours).sort("date")


def _advance(rows: pl.DataFrame, own: OwnLoan, payments: pl.DataFrame) -> pl.DataFrame:
    """The credit that paid the loan out. It may be less the fees, or less a debt that the loan refinanced."""
    loan, day = own.loan, own.settled_on or own.approved_on
    received = rows.filter(CREDIT, FLOW.ne(Flow.RE_CREDIT), _DATE.ge(day - PAYOUT_WITHIN))
    received = received.filter(_DATE.le(day + PAYOUT_WITHIN)) if own.settled_on else received.filter(_DATE.ge(day))
    from_us = _PAYER.is_in(payments["payer"].implode())
    paid_to = rows.filter(DEBIT, _DATE.ge(day), ~among(payments["id"].to_list()))["payer"]
    whole = pl.col("amount").is_in([loan.amount, loan.amount - loan.fees]) & ~_PAYER.is_in(paid_to.implode())
    return received.filter(from_us | whole).sort(~from_us, ~whole, "date").head(1)


def bounced_repayments(payments: pl.DataFrame, analysis: Analysis) -> list[Sign]:
    ours = set(payments["id"])
    return [
        Sign.of(f"A repayment to us bounced on {spoken(event.date)}.", analysis.rows.filter(among(event.rows)))
        for event in analysis.dishonours
        if event.debit in ours
    ]


def missed_repayments(own: OwnLoan, found: OwnRows, analysis: Analysis) -> list[Sign] | None:
    """A sign for each instalment that fell due on a day that the statements cover, and is still not paid.

    None if nobody knows when they fall due, because no settlement was recorded, and no payout or repayment is seen.
    """
    payments, paid_out_on = found.payments[own.key], found.payouts.get(own.key)
    at_latest = paid_out_on + timedelta(days=DAYS_TO_FIRST_REPAYMENT) if paid_out_on else None
    first = own.first_repayment_on or next(iter(payments["date"]), at_latest)
    if first is None:
        return None
    unpaid = due_dates(own.loan, first)
    for day in _days_paid(payments.filter(FLOW.ne(Flow.RETURNED_DEBIT)), own.loan):
        del unpaid[max(bisect_right(unpaid, day) - 1, 0)]  # It pays the latest that is due, or else the next.
    coverage, accounts = analysis.coverage, set(payments["account"].tail(1))
    end = min((last_days(analysis.books)[account] for account in accounts), default=coverage.end)
    gaps = [gap for gap in coverage.gaps if gap.account in accounts or not accounts]
    due = (day for day in unpaid if coverage.start <= day <= end - GRACE)
    return [_missed(own, day, payments) for day in due if not any(gap.start - GRACE <= day <= gap.end for gap in gaps)]


def _days_paid(payments: pl.DataFrame, loan: Loan) -> list[date]:
    """The day on which each whole instalment had been paid. Part payments add up, and a double one counts twice."""
    share = _PAID / max(loan.instalment, 1)
    whole = pl.when((share - share.round()).abs() <= TOLERANCE * share.round()).then(share.round()).otherwise(share)
    total = (whole.cum_sum() + TOLERANCE).floor().clip(upper_bound=loan.instalment_count).cast(pl.Int64)
    counts = payments.select("date", total.diff().fill_null(total))
    return [day for day, count in counts.rows() for _ in range(count)]


def _missed(own: OwnLoan, day: date, payments: pl.DataFrame) -> Sign:
    """Its rows are the payments on either side. If there are none at all, all that are missed share one key."""
    if payments.is_empty():
        words = f"No repayment to us can be found, so none for {spoken(day)}. It may be paid from another account."
        return Sign(words, keys=(f"unseen:{own.key}",))
    around = [*payments.filter(_DATE.lt(day))["id"].tail(1), *payments.filter(_DATE.ge(day))["id"].head(1)]
    return Sign(f"The repayment due on {spoken(day)} was not paid.", tuple(around), (f"due:{own.key}:{day}",))
