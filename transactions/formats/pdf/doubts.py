"""The reasons for a person to confirm what was read of an account."""

from collections.abc import Iterable
from datetime import date
from itertools import chain, pairwise
from typing import NamedTuple

from transactions.formats.pdf.accounts import AccountPart
from transactions.formats.pdf.lines import PdfLine
from transactions.formats.pdf.search import AccountReading
from transactions.formats.pdf.statement_details import StatementDetails
from transactions.formats.pdf.tables import PdfTable
from transactions.formats.pdf.totals import StatedTotal, meets_totals, shortfall_doubts, stated_totals, total_doubts

_GREAT_SURPRISE = 8
_MANY_ROWS = 5
_QUIET_DAYS = 5
LATER_PAGES = "The rows stop before the statement does, so later pages seem to be missing."
EARLIER_PAGES = "The rows start after the statement does, so earlier pages seem to be missing."


class PartTotals(NamedTuple):
    """An account's lines that are in no table, and the totals that they state."""

    lines: list[PdfLine]
    stated: set[StatedTotal]


def find_totals(part: AccountPart, details: StatementDetails, *, is_last: bool) -> PartTotals:
    lines = [line for line in details.outside if part.start <= line.number and (is_last or line.number <= part.end)]
    return PartTotals(lines, stated_totals(lines, details.lines))


def reading_doubts(
    found: AccountReading, totals: PartTotals, details: StatementDetails, *, is_broken: bool
) -> list[str]:
    if found.ties:
        doubts = total_doubts(found, totals.stated, totals.lines)
    else:
        doubts = _proof_doubts(found, details, is_broken=is_broken, meets_totals=meets_totals(found, totals.stated))
        doubts = doubts or shortfall_doubts(found, totals.lines, details.lines)
    if found.may_be_mirrored:
        doubts.append("The statement does not show whether its balance is held or owed. Check the signs of the rows.")
    if found.surprise > _GREAT_SURPRISE:
        doubts.append("The balances tie only if the page's own headings are set aside. Check the rows against it.")
    if _adds_unnamed_columns(found):
        doubts.append("The balances tie only if two figures on a line are added. Check the rows against the pages.")
    if missed := _missed_tables(found):
        doubts.append(f"The rows from line {missed[0].first} do not fit the balances, and were not read.")
    return doubts


def proved_period(
    found: AccountReading, totals: PartTotals, period: tuple[date, date] | None, days: list[date]
) -> tuple[date, date] | None:
    """Rows may have been cut from an end that no balance or total proves, so the period stops at the rows there."""
    if not (period and days) or (found.opening and found.closing) or meets_totals(found, totals.stated):
        return period
    return period[0] if found.opening else min(days), period[1] if found.closing else max(days)


def unread_account_doubts(accounts: list[AccountReading], details: StatementDetails) -> list[str]:
    """An opening balance that no account starts on, with many amounts below it that are in no table."""
    known = {balance.figure.cents for one in accounts for balance in (one.opening, one.closing) if balance}
    known |= {abs(row.balance or 0) for one in accounts for row in one.rows}
    last_row = max((row.source.line.number for one in accounts for row in one.rows), default=0)
    for opening in details.openings:
        if opening.is_sure and opening.line > last_row and opening.figure.cents not in known:
            below = [line for line in details.outside if line.number > opening.line]
            amounts = sum(any(cell.has_cents and not cell.loose for cell in line.figures) for line in below)
            if min(amounts, sum(line.cells[0].kind == "date" for line in below)) > _MANY_ROWS:
                return [f"Another account seems to start on line {opening.line}, and its rows were not read."]
    return []


def missing_page_doubts(
    accounts: list[AccountReading],
    details: StatementDetails,
    periods: list[tuple[date, date] | None],
    days: Iterable[list[date]],
) -> list[str]:
    """Some pages may tie by themselves, so only an opening and a closing balance show that none with rows is missing.

    Without them, pages are missing if their numbers say so, or if the rows stop well short of the stated period.
    """
    has_opening, has_closing = accounts[0].has_opening, accounts[-1].has_closing
    if has_opening and has_closing:
        return []
    lacks_start, lacks_end = details.first_page < 1, details.last_page > details.page_count
    ordered, ends = sorted(chain(*days)), sorted(chain(*filter(None, periods)))
    if all(periods) and len(ordered) > _MANY_ROWS:
        usual = max(_QUIET_DAYS, *(2 * (later - day).days for day, later in pairwise(ordered)))
        lacks_start |= not has_opening and (ordered[0] - ends[0]).days > usual
        lacks_end |= not has_closing and (ends[-1] - ordered[-1]).days > usual
    return [EARLIER_PAGES] * lacks_start + [LATER_PAGES] * lacks_end


def _adds_unnamed_columns(found: AccountReading) -> bool:
    return any(
        sum(bool(cell.cents) for at, cell in row.source.figures.items() if at in table.money) > 1
        for table in found.tables
        if len(table.money) > 1 and not table.table.is_named
        for row in table.rows
        if row.amount is not None
    )


def _missed_tables(found: AccountReading) -> list[PdfTable]:
    """The tables left out that may be another account's. A short list of fees or cheques, or one that only repeats
    rows that were read, is not."""
    read = {abs(row.amount or 0) for row in found.rows} | {0}
    headers = [reading.table.header for reading in found.tables if reading.money]
    shapes = [header.fields for header in headers if header]
    new = {
        table: sum(
            read.isdisjoint(cell.cents for cell in row.figures.values() if cell.cents)
            for row in table.lines
            if row.figures and not row.summary
        )
        for table in found.left_out
    }
    return [
        table
        for table, count in new.items()
        if count
        and (
            sum(new.values()) >= _MANY_ROWS
            or "balance" in table.fields
            or (table.header and table.header.fields in shapes)
        )
    ]


def _proof_doubts(
    found: AccountReading, details: StatementDetails, *, is_broken: bool, meets_totals: bool
) -> list[str]:
    """Where the rows do not tie, say why the running balances or the totals are not proof enough either."""
    rows, closing = found.rows, found.closing
    ends_early = closing and closing.figure.signed(owed=found.owed) not in (rows[0].balance, rows[-1].balance)
    is_promised = closing and closing.line < rows[-1].source.line.number
    if (found.is_chained and ends_early and is_promised) or details.last_page > details.page_count:
        return [LATER_PAGES]
    if found.opening and closing:
        return ["The rows read do not lead from the opening to the closing balance. Check them against the pages."]
    if not is_broken and (meets_totals or (found.is_chained and not ends_early and rows[-1].balance is not None)):
        return []
    return ["The balances do not prove that every row was read. Check the rows against the pages."]
