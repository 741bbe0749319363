"""Reading a statement from its pages' words. Unless its own figures prove the rows, a person must confirm them."""

from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from transactions.formats.corrections import is_of
from transactions.formats.dates import Order
from transactions.formats.finalise import StatedPeriod, finalise_reading
from transactions.formats.pdf.accounts import AccountPart, name_accounts, read_accounts
from transactions.formats.pdf.doubts import (
    EARLIER_PAGES,
    LATER_PAGES,
    find_totals,
    missing_page_doubts,
    proved_period,
    reading_doubts,
    unread_account_doubts,
)
from transactions.formats.pdf.entries import PdfEntry, find_entries
from transactions.formats.pdf.entry_dates import choose_order, count_outside_period, entry_days
from transactions.formats.pdf.holders import find_holders
from transactions.formats.pdf.lines import PdfLine, lacks_year, read_lines
from transactions.formats.pdf.other_documents import check_other_documents
from transactions.formats.pdf.page import Page
from transactions.formats.pdf.search import AccountReading
from transactions.formats.pdf.statement_details import StatementDetails
from transactions.formats.pdf.table_finder import find_tables
from transactions.formats.pdf.tables import PdfTable
from transactions.formats.reading import (
    ROW_SCHEMA,
    AccountSummary,
    NoStatementFound,
    Options,
    Reading,
    RowsNotFound,
    Skip,
)
from transactions.formats.source_document import Place, SourceDocument

_COLUMNS = ("line", "date", "other_date", "description", "amount", "balance", "account", "currency")
_DAYS_OUT_OF_ORDER = 3


@dataclass
class PageReading:
    """A statement, with the lines and tables that it was read from."""

    reading: Reading
    lines: list[PdfLine]
    accounts: list[AccountReading]
    details: StatementDetails

    @property
    def faults(self) -> int:
        """How many things do not tie, for choosing between two readings of the same pages."""
        untied = sum(not account.ties and bool(account.opening and account.closing) for account in self.accounts)
        breaks = sum(account.breaks for account in self.accounts) + len(self.reading.breaks)
        return untied + breaks + self.reading.in_doubt


def read_pages(pages: list[Page], format_name: str, options: Options) -> PageReading:
    lines, tables = find_tables(read_lines(pages))
    details = StatementDetails(lines, tables, len(pages))
    parts = read_accounts(tables, details)
    parts = [part for part in parts if part.reading.rows] or [part for part in parts if part.reading.ties][:1]
    if not parts:
        has_balances = all(any(one.is_sure for one in side) for side in (details.openings, details.closings))
        refusal = RowsNotFound if has_balances else NoStatementFound
        raise refusal("No table of transactions was found. Ask the customer for a CSV or OFX file.")

    reading = Reading(format_name, pl.DataFrame())
    reading.doubt(*check_other_documents(details, parts))
    entries, unread = zip(*(find_entries(part.reading, lines) for part in parts), strict=True)
    everything = [entry for own in entries for entry in own]
    order = choose_order(everything, details, options, reading)
    days, other_days = zip(*(entry_days(own, details, order) for own in entries), strict=True)
    periods = [_period(part, details, order) for part in parts]
    names = name_accounts(parts, list(map(_own_days, parts, periods, days)), details)

    currencies = [part.currency or options.currency for part in parts]
    rows = [
        (entry.line, day, other_day, entry.description, entry.amount, entry.balance, name, currency)
        for name, currency, *own in zip(names, currencies, entries, days, other_days, strict=True)
        for entry, day, other_day in zip(*own, strict=True)
    ]
    reading.rows = pl.DataFrame(rows, schema={name: ROW_SCHEMA[name] for name in _COLUMNS}, orient="row")
    reading.skipped = _skipped(tables, parts, everything, [line for own in unread for line in own])
    totals = [find_totals(part, details, is_last=part is parts[-1]) for part in parts]
    statements = [
        _statement(part, name, proved_period(part.reading, own_totals, period, own_days))
        for part, name, own_totals, period, own_days in zip(parts, names, totals, periods, days, strict=True)
    ]
    finalise_reading(reading, statements, options)

    for part, own, own_days, own_unread, own_totals in zip(parts, entries, days, unread, totals, strict=True):
        is_broken = bool(reading.breaks) or any(not part.first_row < line < part.end for line in own_unread)
        reading.doubt(*reading_doubts(part.reading, own_totals, details, is_broken=is_broken))
        if count := count_outside_period(own, own_days, details, order):
            reading.doubt(f"{count:,} of the rows are dated outside the statement's period. Check their dates.")
    if misdated := next((entry for entry in everything if entry.shows_another_date), None):
        reading.doubt(f"Line {misdated.line} shows another date than the one that it was given. Check the rows' dates.")
    if not details.states_year() and any(lacks_year(text) for entry in everything for _, text in entry.dates):
        reading.doubt("The statement states no period, so the year of its rows is a guess. Check their dates.")
    accounts = [part.reading for part in parts]
    reading.doubt(*missing_page_doubts(accounts, details, periods, days), *unread_account_doubts(accounts, details))
    _leave_out_missing_days(reading)
    reading.warnings = list(dict.fromkeys(reading.warnings))
    reading.holders, reading.address = find_holders(details)
    stated = [line for statement in statements for line in (statement.opening_line, statement.closing_line)]
    places = _places(pages, lines, everything, [*stated, *(skip.line for skip in reading.skipped)])
    reading.source = SourceDocument(len(pages), places)
    return PageReading(reading, lines, accounts, details)


def _leave_out_missing_days(reading: Reading) -> None:
    """The days of missing pages are not covered, so that they show as a gap and not as days with no trade."""
    lacks_start, lacks_end = EARLIER_PAGES in reading.warnings, LATER_PAGES in reading.warnings
    for at, summary in enumerate(reading.accounts if lacks_start or lacks_end else ()):
        if days := sorted(reading.rows.filter(is_of(summary))["date"]):
            start, end = days[0] if lacks_start else summary.start, days[-1] if lacks_end else summary.end
            reading.accounts[at] = replace(summary, start=start, end=end)


def _period(part: AccountPart, details: StatementDetails, order: Order) -> tuple[date, date] | None:
    periods = [period for line in (part.first_row, part.end) if (period := details.period(line, order))]
    return (min(start for start, _ in periods), max(end for _, end in periods)) if periods else None


def _own_days(part: AccountPart, period: tuple[date, date] | None, days: list[date]) -> tuple[int, int]:
    """The first and last day, as ordinals, that no other part of the same account could also cover.

    A part with no opening or closing balance of its own may be only some of a statement's pages."""
    is_whole = part.reading.has_opening and part.reading.has_closing
    first, last = period if period and is_whole else (min(days, default=date.min), max(days, default=date.min))
    margin = 0 if is_whole else _DAYS_OUT_OF_ORDER
    return first.toordinal() + margin, last.toordinal() - margin


def _statement(part: AccountPart, name: str | None, period: tuple[date, date] | None) -> StatedPeriod:
    found = part.reading
    opening, closing = found.opening, found.closing
    summary = AccountSummary(
        account=name,
        currency=part.currency,
        start=period[0] if period else None,
        end=period[1] if period else None,
        opening=opening.figure.signed(owed=found.owed) if opening else None,
        closing=closing.figure.signed(owed=found.owed) if closing else None,
    )
    total = sum(row.amount or 0 for row in found.rows)
    return StatedPeriod(summary, total, opening.line if opening else 1, closing.line if closing else 1)


def _skipped(
    tables: list[PdfTable], parts: list[AccountPart], entries: list[PdfEntry], unread: list[int]
) -> list[Skip]:
    used = {line for entry in entries for line in entry.lines}
    ends = {table: part.reading.closing for part in parts for table in part.reading.left_out}
    skipped = [Skip(line, "no amount") for line in unread]
    for table in tables:
        closing = ends.get(table)
        reason = "after the closing balance" if closing and closing.line < table.first else "not a transaction"
        skipped += (
            Skip(row.line.number, row.summary.kind if row.summary else reason)
            for row in table.lines
            if (row.figures or row.summary) and row.line not in used
        )
    return skipped


def _places(pages: list[Page], lines: list[PdfLine], entries: list[PdfEntry], others: list[int]) -> dict[int, Place]:
    """A row that runs over a page is marked on the page where it starts."""
    groups = {number: [lines[number - 1]] for number in others}
    for entry in entries:
        groups[entry.line] = [line for line in entry.lines if line.page == lines[entry.line - 1].page]
    return {
        number: pages[group[0].page - 1].place(
            [cell.words[at] for line in group for cell, at in ((line.cells[0], 0), (line.cells[-1], -1))]
        )
        for number, group in sorted(groups.items())
    }
