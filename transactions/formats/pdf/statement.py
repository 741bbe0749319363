"""A statement from a PDF. It is accepted when its balances tie, and otherwise shown for a person to confirm."""

from contextlib import suppress
from datetime import date

import polars as pl

from transactions.formats.amounts import proven_mark
from transactions.formats.assembly import StatementFacts, complete
from transactions.formats.balances import POSTING_DAYS
from transactions.formats.dates import Order, meanings, read_dates, unreadable_date
from transactions.formats.pdf.entries import PdfEntry, Walk, gather
from transactions.formats.pdf.facts import Facts
from transactions.formats.pdf.layout import lacks_year, with_year
from transactions.formats.pdf.pages import PdfLine, read_lines
from transactions.formats.pdf.signs import Signing, best_signing
from transactions.formats.reading import ROW_SCHEMA, AccountSummary, Options, ReadError, Reading, Skip

Part = tuple[list[PdfEntry], Signing]

_COLUMNS = ("line", "date", "description", "amount", "balance", "account", "currency")


def read(data: bytes, options: Options) -> Reading:
    lines, edits = read_lines(data)
    facts = Facts(lines)
    walk, parts = _best_walk(lines, facts)
    first = parts[0][1]
    if not walk.entries and not first.is_proven:
        raise ReadError("No table of transactions was found in the PDF. Ask the customer for a CSV or OFX file.")

    reading = Reading("pdf", pl.DataFrame(), walk.skipped, edited=bool(edits))
    count = sum(len(entries) for entries, _ in parts)
    dates, order = _dates(walk.entries[:count], facts, options, reading)
    _take_second_dates(walk.entries[:count], dates, order)
    currency = facts.currency()
    rows: list[tuple[object, ...]] = []
    statements = []
    for entries, signing in parts:
        statement = _statement(entries, signing, facts, order, currency)
        statements.append(statement)
        rows += (
            (entry.line, dates[entry.line], entry.description, amount, balance, statement.summary.account, currency)
            for entry, amount, balance in zip(entries, signing.amounts, signing.balances, strict=True)
        )
    reading.rows = pl.DataFrame(rows, schema={name: ROW_SCHEMA[name] for name in _COLUMNS}, orient="row")
    reading.skipped += (Skip(entry.line, "after the closing balance") for entry in walk.entries[count:])
    complete(reading, statements, options)

    if first.opening and first.closing and not first.is_proven:
        reading.doubt("The rows read do not lead from the opening to the closing balance. Check them against the PDF.")
    elif not first.is_proven and (not reading.reconciled or walk.unread):
        reading.doubt("The balances do not prove that every row was read. Check the rows against the PDF.")
    if count < len(walk.entries):
        reading.doubt(f"Rows from line {walk.entries[count].line} follow the closing balance, and were not read.")
    if edits:
        reading.warnings.append(f"The PDF may have been edited: {'; '.join(edits)}.")
    return reading


def _best_walk(lines: list[PdfLine], facts: Facts) -> tuple[Walk, list[Part]]:
    """Stray words can pass for a header, so a reading that ignores headers is taken if only its balances tie."""
    walk = gather(lines)
    parts = _accounts(walk.entries, facts)
    if not parts[0][1].is_proven and facts.openings and facts.closings:
        with suppress(ReadError):
            aligned = gather(lines, by_header=False)
            others = _accounts(aligned.entries, facts)
            if others[0][1].is_proven and len(others[0][0]) >= max(len(walk.entries), 1):
                return aligned, others
    return walk, parts


def _accounts(entries: list[PdfEntry], facts: Facts) -> list[Part]:
    """The first account's entries, then those of each later account that its own balances prove."""
    figures = pl.Series([text for entry in entries for text in entry.figures.values()], dtype=pl.String)
    mark = proven_mark([figures]) or "."
    parts: list[Part] = []
    while entries or not parts:
        signing = best_signing(entries, facts, mark, after_line=parts[-1][0][-1].line if parts else 0)
        if parts and not signing.is_proven:
            break
        parts.append((entries[: len(signing.amounts)], signing))
        entries = entries[len(signing.amounts) :]
    return parts


def _statement(
    entries: list[PdfEntry], signing: Signing, facts: Facts, order: Order, currency: str | None
) -> StatementFacts:
    first, last = (entries[0].line, entries[-1].line) if entries else (1, 1)
    periods = [period for line in (first, last) if (period := facts.period(line, order))]
    opening, closing = signing.opening, signing.closing
    summary = AccountSummary(
        account=facts.account(first),
        currency=currency,
        start=periods[0][0] if periods else None,
        end=periods[-1][1] if periods else None,
        opening=opening.cents if opening else None,
        closing=closing.cents if closing else None,
    )
    return StatementFacts(summary, sum(signing.amounts), opening.line if opening else 1, closing.line if closing else 1)


def _dates(entries: list[PdfEntry], facts: Facts, options: Options, reading: Reading) -> tuple[dict[int, date], Order]:
    """Each entry's date by its line. One with no year takes the year that puts it nearest to its statement's period."""
    texts = [with_year(entry.date) if lacks_year(entry.date) else entry.date for entry in entries]
    column = read_dates(pl.Series(texts, dtype=pl.String), options, witnesses=tuple(facts.dates))
    reading.date_order = column.day_month_order
    if column.rivals:
        reading.doubt(column.doubt)
    order = column.order or read_dates(pl.Series(facts.dates, dtype=pl.String), options).order or options.usual_order
    dates = {}
    for entry, day in zip(entries, column.dates, strict=True):
        if lacks_year(entry.date):
            day = _nearest(entry.date, facts.middle(entry.line, order), order)
        if day is None:
            raise unreadable_date(entry.date, column.order, entry.line)
        dates[entry.line] = day
    return dates, order


def _nearest(text: str, near: date, order: Order) -> date | None:
    """What a date means, in the year that puts it closest to `near` if it has none."""
    spellings = [with_year(text, near.year + step) for step in (-1, 0, 1)] if lacks_year(text) else [text]
    days = filter(None, (meanings(spelling).under(order) for spelling in spellings))
    return min(days, key=lambda day: abs(day - near), default=None)


def _take_second_dates(entries: list[PdfEntry], dates: dict[int, date], order: Order) -> None:
    """Where every description starts with a nearby date, that is a column with no heading. The earlier date counts."""
    found = []
    for entry in entries:
        *words, rest = entry.description.split(maxsplit=len(entry.date.split())) or [""]
        day = _nearest(" ".join(words), dates[entry.line], order)
        if day is None or abs(day - dates[entry.line]).days > POSTING_DAYS:
            return
        found.append((entry, day, rest))
    for entry, day, rest in found:
        entry.description, dates[entry.line] = rest, min(day, dates[entry.line])
