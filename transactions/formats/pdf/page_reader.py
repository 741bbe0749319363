"""Reading a statement from its pages' words. Unless its own figures prove the rows, a person must confirm them."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from transactions.formats.dates import Order
from transactions.formats.finalise import StatedPeriod, finalise_reading
from transactions.formats.pdf.accounts import AccountPart, name_accounts, read_accounts
from transactions.formats.pdf.entries import PdfEntry, find_entries
from transactions.formats.pdf.entry_dates import choose_order, count_outside_period, entry_days
from transactions.formats.pdf.facts import PdfFacts
from transactions.formats.pdf.holders import find_holders
from transactions.formats.pdf.lines import PdfLine, read_lines
from transactions.formats.pdf.page import Page
from transactions.formats.pdf.search import AccountReading
from transactions.formats.pdf.table_finder import find_tables
from transactions.formats.pdf.tables import PdfTable
from transactions.formats.pdf.totals import meets_totals, stated_totals, total_doubts
from transactions.formats.reading import ROW_SCHEMA, AccountSummary, NoStatementFound, Options, Reading, Skip
from transactions.formats.source import Place, SourceDocument

_COLUMNS = ("line", "date", "other_date", "description", "amount", "balance", "account", "currency")
_GREAT_SURPRISE = 8
_MANY_ROWS = 5


@dataclass
class PageReading:
    """A statement, with the lines and tables that it was read from."""

    reading: Reading
    lines: list[PdfLine]
    accounts: list[AccountReading]
    facts: PdfFacts

    @property
    def faults(self) -> int:
        """How many things do not tie, for choosing between two readings of the same pages."""
        untied = sum(not account.ties and bool(account.opening and account.closing) for account in self.accounts)
        breaks = sum(account.breaks for account in self.accounts) + len(self.reading.breaks)
        return untied + breaks + self.reading.in_doubt


def read_pages(pages: list[Page], format_name: str, options: Options) -> PageReading:
    lines, tables = find_tables(read_lines(pages))
    facts = PdfFacts(lines, tables, len(pages))
    parts = read_accounts(tables, facts)
    parts = [part for part in parts if part.reading.rows] or [part for part in parts if part.reading.ties][:1]
    if not parts:
        raise NoStatementFound("No table of transactions was found. Ask the customer for a CSV or OFX file.")

    reading = Reading(format_name, pl.DataFrame())
    entries, unread = zip(*(find_entries(part.reading, lines) for part in parts), strict=True)
    everything = [entry for own in entries for entry in own]
    order = choose_order(everything, facts, options, reading)
    days, other_days = zip(*(entry_days(own, facts, order) for own in entries), strict=True)
    periods = [_period(part, facts, order) for part in parts]
    spans = [
        period or (min(own, default=date.min), max(own, default=date.min))
        for period, own in zip(periods, days, strict=True)
    ]
    names = name_accounts(parts, [(start.toordinal(), end.toordinal()) for start, end in spans], facts)

    rows = [
        (
            entry.line,
            day,
            other_day,
            entry.description,
            entry.amount,
            entry.balance,
            name,
            part.currency or options.currency,
        )
        for part, name, *own in zip(parts, names, entries, days, other_days, strict=True)
        for entry, day, other_day in zip(*own, strict=True)
    ]
    reading.rows = pl.DataFrame(rows, schema={name: ROW_SCHEMA[name] for name in _COLUMNS}, orient="row")
    reading.skipped = _skipped(tables, parts, everything, [line for own in unread for line in own])
    statements = list(map(_statement, parts, names, periods))
    finalise_reading(reading, statements, options)

    for part, own, own_days, own_unread in zip(parts, entries, days, unread, strict=True):
        reading.doubt(
            *_doubts(
                part,
                facts,
                is_broken=bool(reading.breaks) or any(not part.first_row < line < part.end for line in own_unread),
                is_last=part is parts[-1],
            )
        )
        if count := count_outside_period(own, own_days, facts, order):
            reading.doubt(f"{count:,} of the rows are dated outside the statement's period. Check their dates.")
    reading.warnings = list(dict.fromkeys(reading.warnings))
    reading.holders, reading.address = find_holders(facts)
    stated = [line for statement in statements for line in (statement.opening_line, statement.closing_line)]
    places = _places(pages, lines, everything, [*stated, *(skip.line for skip in reading.skipped)])
    reading.source = SourceDocument(len(pages), places)
    return PageReading(reading, lines, [part.reading for part in parts], facts)


def _period(part: AccountPart, facts: PdfFacts, order: Order) -> tuple[date, date] | None:
    periods = [period for line in (part.first_row, part.end) if (period := facts.period(line, order))]
    return (min(start for start, _ in periods), max(end for _, end in periods)) if periods else None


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


def _doubts(part: AccountPart, facts: PdfFacts, *, is_broken: bool, is_last: bool) -> list[str]:
    found = part.reading
    own = [line for line in facts.outside if part.start <= line.number and (is_last or line.number <= part.end)]
    totals = stated_totals(own, facts.lines)
    doubts = total_doubts(found, totals, own) if found.ties else []
    doubts += _proof_doubts(found, facts, is_broken=is_broken, meets_totals=meets_totals(found, totals))
    if found.may_be_mirrored:
        doubts.append("The statement does not show whether its balance is held or owed. Check the signs of the rows.")
    if found.surprise > _GREAT_SURPRISE:
        doubts.append("The balances tie only if the page's own headings are set aside. Check the rows against it.")
    if missed := _missed_tables(found):
        doubts.append(f"The rows from line {missed[0].first} do not fit the balances, and were not read.")
    return doubts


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


def _proof_doubts(found: AccountReading, facts: PdfFacts, *, is_broken: bool, meets_totals: bool) -> list[str]:
    """Where the rows do not tie, say why the running balances or the totals are not proof enough either."""
    if found.ties:
        return []
    rows = found.rows
    balances = {rows[0].balance, rows[-1].balance} - {None}
    is_chained = bool(balances) and not found.breaks and all(t.matches or len(t.rows) < 2 for t in found.tables)
    is_chained &= any(t.matches for t in found.tables) and all(t.balance is not None for t in found.tables if t.money)
    is_chained &= not any(row.other for row in rows)
    ends_early = found.closing is not None and found.closing.figure.signed(owed=found.owed) not in balances
    if (
        is_chained and ends_early and found.closing and found.closing.line < rows[-1].source.line.number
    ) or facts.last_page > facts.page_count:
        return ["The rows stop before the statement does, so later pages seem to be missing."]
    if found.opening and found.closing:
        return ["The rows read do not lead from the opening to the closing balance. Check them against the pages."]
    if (meets_totals and not is_broken) or (
        is_chained and not ends_early and not is_broken and rows[-1].balance is not None
    ):
        return []
    return ["The balances do not prove that every row was read. Check the rows against the pages."]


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
