"""A person's corrections to what was read from a PDF or a picture, laid over the reading. The file never changes."""

import datetime
from dataclasses import replace
from typing import Literal, NamedTuple

import polars as pl

from transactions.formats.finalise import StatedPeriod, describe_breaks, finalise_reading
from transactions.formats.reading import ROW_SCHEMA, AccountSummary, Options, Reading


class RowValues(NamedTuple):
    date: datetime.date
    description: str
    amount: int
    balance: int | None


class RowCorrection(NamedTuple):
    """An added row has no `was`, and a removed one has no `now`. `account` is an index of the reading's accounts."""

    line: int
    page: int
    account: int
    was: RowValues | None
    now: RowValues | None


class BalanceCorrection(NamedTuple):
    """An account's opening or closing balance, which is None where none was read."""

    account: int
    end: Literal["opening", "closing"]
    was: int | None
    now: int | None


def is_of(summary: AccountSummary) -> pl.Expr:
    return pl.col("account").eq_missing(summary.account) & pl.col("currency").eq_missing(summary.currency)


def apply_corrections(reading: Reading, corrections: list[RowCorrection], balances: list[BalanceCorrection]) -> Reading:
    """The reading with those rows and balances, checked again. It stays in doubt if it was."""
    rows = {row["line"]: row for row in reading.rows.to_dicts()}
    for correction in corrections:
        owner = reading.accounts[correction.account]
        added = {"line": correction.line, "account": owner.account, "currency": owner.currency, "bank": owner.bank}
        if correction.now:
            rows[correction.line] = rows.get(correction.line, added) | correction.now._asdict()
        else:
            rows.pop(correction.line, None)
    frame = pl.DataFrame(list(rows.values()), schema=ROW_SCHEMA).sort("date", maintain_order=True)
    stale = describe_breaks(reading.breaks) if reading.breaks else ""
    periods = []
    for at, as_read in enumerate(reading.accounts):
        ends = {one.end: one.now for one in balances if one.account == at}
        summary = replace(
            as_read, opening=ends.get("opening", as_read.opening), closing=ends.get("closing", as_read.closing)
        )
        own = frame.filter(is_of(summary))
        closing_line = next((one.line for one in reading.breaks if one.found == as_read.closing), None)
        periods.append(
            StatedPeriod(summary, int(own["amount"].sum()), closing_line=closing_line or max(rows, default=1))
        )
    corrected = replace(reading, rows=frame, warnings=[warning for warning in reading.warnings if warning != stale])
    if finalise_reading(corrected, periods, Options()).reconciled:
        corrected.warnings.append("Its balances tie as a person has corrected it. Other warnings are of it as read.")
    return corrected


def total_of(reading: Reading, summary: AccountSummary) -> int:
    return int(reading.rows.filter(is_of(summary))["amount"].sum())
