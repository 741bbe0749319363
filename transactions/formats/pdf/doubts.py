"""The reasons for a person to confirm what was read of an account."""

from datetime import date
from itertools import pairwise

from transactions.formats.pdf.accounts import AccountPart
from transactions.formats.pdf.search import AccountReading
from transactions.formats.pdf.statement_details import StatementDetails
from transactions.formats.pdf.tables import PdfTable
from transactions.formats.pdf.totals import meets_totals, stated_totals, total_doubts

_GREAT_SURPRISE = 8
_MANY_ROWS = 5
_QUIET_DAYS = 5
_LATER_PAGES = "The rows stop before the statement does, so later pages seem to be missing."
_EARLIER_PAGES = "The rows start after the statement does, so earlier pages seem to be missing."


def reading_doubts(part: AccountPart, details: StatementDetails, *, is_broken: bool, is_last: bool) -> list[str]:
    found = part.reading
    own = [line for line in details.outside if part.start <= line.number and (is_last or line.number <= part.end)]
    totals = stated_totals(own, details.lines)
    if found.ties:
        doubts = total_doubts(found, totals, own)
    else:
        doubts = _proof_doubts(found, details, is_broken=is_broken, meets_totals=meets_totals(found, totals))
    if found.may_be_mirrored:
        doubts.append("The statement does not show whether its balance is held or owed. Check the signs of the rows.")
    if found.surprise > _GREAT_SURPRISE:
        doubts.append("The balances tie only if the page's own headings are set aside. Check the rows against it.")
    if _adds_unnamed_columns(found):
        doubts.append("The balances tie only if two figures on a line are added. Check the rows against the pages.")
    if missed := _missed_tables(found):
        doubts.append(f"The rows from line {missed[0].first} do not fit the balances, and were not read.")
    return doubts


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


def page_number_doubts(first: AccountReading, last: AccountReading, details: StatementDetails) -> list[str]:
    """Some pages may tie by themselves. But between an opening and a closing balance, a missing page held no rows."""
    if first.has_opening and last.has_closing:
        return []
    return [_EARLIER_PAGES] * (details.first_page < 1) + [_LATER_PAGES] * (details.last_page > details.page_count)


def period_doubts(first: AccountReading, last: AccountReading, days: list[date]) -> list[str]:
    """Pages seem to be missing where no balance marks an end of the period, and the rows stop well short of it.

    `days` are the period's first, the rows' in order, and the period's last.
    """
    before, *between, after = ((later - day).days for day, later in pairwise(days))
    if len(between) < _MANY_ROWS:
        return []
    usual = max(_QUIET_DAYS, 2 * max(between))
    starts_late, ends_early = before > usual and not first.has_opening, after > usual and not last.has_closing
    return [_EARLIER_PAGES] * starts_late + [_LATER_PAGES] * ends_early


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
        return [_LATER_PAGES]
    if found.opening and closing:
        return ["The rows read do not lead from the opening to the closing balance. Check them against the pages."]
    if not is_broken and (meets_totals or (found.is_chained and not ends_early and rows[-1].balance is not None)):
        return []
    return ["The balances do not prove that every row was read. Check the rows against the pages."]
