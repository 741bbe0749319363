"""What the statements lack, and what to ask the customer for."""

from collections.abc import Iterator
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from lending.cashflow.books import CREDIT, DEBIT, Books
from lending.cashflow.coverage import AccountCoverage
from lending.cashflow.debt_positions import Position
from lending.cashflow.flows import FLOW, Flow, among
from lending.cashflow.loans import Request, Standards
from ml.behaviour.cadences import MONTHLY

DAYS_A_MONTH = 365 / 12
# A file that states no period starts at its first row, so six months of statements can come up a few days short.
DAYS_OF_GRACE = 7


class MissingKind(StrEnum):
    NO_ROWS = "no_rows"
    CURRENCIES = "currencies"
    NO_DEBITS = "no_debits"
    NO_REVENUE = "no_revenue"
    SHORT = "short"
    GAP = "gap"
    REPAYMENTS_UNSEEN = "repayments_unseen"
    STALE = "stale"
    NO_BALANCES = "no_balances"


class MissingData(NamedTuple):
    lack: MissingKind
    reason: str
    ask_for: str


def spoken(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def find_missing_data(
    books: Books,
    rows: pl.DataFrame,
    coverage: AccountCoverage,
    positions: list[Position],
    request: Request,
    standards: Standards,
) -> list[MissingData]:
    """The gravest first, since a figure shows only the first reason that it is not known."""
    recent = f"Statements of every business account for the last {standards.least_months} months or more"
    if rows.is_empty():
        return [MissingData(MissingKind.NO_ROWS, "There are no transactions.", recent)]
    return [
        *_in_rows(books, rows, coverage),
        *_in_coverage(books, coverage, request, standards, recent),
        *_in_positions(rows, coverage, positions),
    ]


def _in_rows(books: Books, rows: pl.DataFrame, coverage: AccountCoverage) -> Iterator[MissingData]:
    used = {*rows["account"].unique(), *(balances.name for balances in coverage.by_account if balances.abs().sum())}
    currencies = sorted({account.currency for account in books.accounts if account.key in used})
    if len(currencies) > 1:
        yield MissingData(
            MissingKind.CURRENCIES,
            f"The accounts are in {' and '.join(currencies)}, and different currencies are never added.",
            "Which currency the business trades in, so that the case can use those accounts alone",
        )
    spends, earns = rows.select(
        (DEBIT & ~FLOW.is_in([Flow.TRANSFER_OUT, Flow.OTHER_DEBIT])).any(),
        (CREDIT & FLOW.eq(Flow.REVENUE)).any().alias("earns"),
    ).row(0)
    if not spends:
        yield MissingData(
            MissingKind.NO_DEBITS,
            "The statements show money coming in and no spending.",
            "Full statements with money out as well as in, for every account that pays the bills",
        )
    if not earns:
        yield MissingData(
            MissingKind.NO_REVENUE,
            "No credit counts as revenue.",
            "Statements of the account that the business's customers pay into",
        )


def _in_coverage(
    books: Books, coverage: AccountCoverage, request: Request, standards: Standards, recent: str
) -> Iterator[MissingData]:
    names = {account.key: account.name for account in books.accounts}
    if coverage.length + DAYS_OF_GRACE < standards.least_months * DAYS_A_MONTH:
        reason = f"The statements cover {coverage.length} days, which is under {standards.least_months} months."
        yield MissingData(MissingKind.SHORT, reason, recent)
    for gap in coverage.gaps:
        days = f"{names[gap.account]} from {spoken(gap.start)} to {spoken(gap.end)}"
        yield MissingData(MissingKind.GAP, f"No statement covers {days}.", f"Statements of {days}")
    if request.applied_on and (age := (request.applied_on - coverage.end).days) > standards.most_days_old:
        yield MissingData(
            MissingKind.STALE,
            f"The statements end {age} days before the application.",
            f"Statements from {spoken(coverage.end)} to {spoken(request.applied_on)}",
        )
    for key in coverage.without_balances:
        yield MissingData(
            MissingKind.NO_BALANCES,
            f"The statements of {names[key]} show no balances.",
            f"Statements of {names[key]} with a running balance",
        )


def _in_positions(rows: pl.DataFrame, coverage: AccountCoverage, positions: list[Position]) -> Iterator[MissingData]:
    """Repayments that stop where their account's statements do have not been seen to end."""
    wait = timedelta(days=MONTHLY.longest_wait)
    late_gaps = [gap for gap in coverage.gaps if gap.end >= coverage.end - wait]
    for position in positions:
        if position.active or (last := position.last_repaid_on) is None:
            continue
        hiding = {gap.account for gap in late_gaps if last < gap.start <= last + wait}
        if hiding and hiding.intersection(rows.filter(among(position.rows))["account"]):
            lender = position.lender.title()
            yield MissingData(
                MissingKind.REPAYMENTS_UNSEEN,
                f"The repayments to {lender} run up to a gap in the statements, and may not have ended.",
                f"Statements that show the latest repayments to {lender}",
            )
