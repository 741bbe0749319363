"""Reading a statement from a PDF. Unless its balances reconcile, a person must confirm the result."""

from contextlib import suppress
from datetime import date

import polars as pl

from transactions.formats.amounts import detect_decimal_mark
from transactions.formats.balances import POSTING_DAYS
from transactions.formats.dates import Order, date_candidates, read_dates, unreadable_date
from transactions.formats.finalise import StatedPeriod, finalise_reading
from transactions.formats.pdf.entries import PdfEntries, PdfEntry, find_entries
from transactions.formats.pdf.facts import PdfFacts
from transactions.formats.pdf.layout import lacks_year, with_year
from transactions.formats.pdf.pages import PdfLine, read_lines
from transactions.formats.pdf.signs import SignedAmounts, choose_signs
from transactions.formats.reading import ROW_SCHEMA, AccountSummary, Options, ReadError, Reading, Skip

AccountEntries = tuple[list[PdfEntry], SignedAmounts]

_COLUMNS = ("line", "date", "description", "amount", "balance", "account", "currency")


def read(data: bytes, options: Options) -> Reading:
    lines, edits = read_lines(data)
    facts = PdfFacts(lines)
    found, parts = _best_entries(lines, facts)
    first = parts[0][1]
    if not found.entries and not first.reconciles:
        raise ReadError("No table of transactions was found in the PDF. Ask the customer for a CSV or OFX file.")

    reading = Reading("pdf", pl.DataFrame(), found.skipped, edited=bool(edits))
    count = sum(len(entries) for entries, _ in parts)
    dates, order = _dates(found.entries[:count], facts, options, reading)
    _strip_second_dates(found.entries[:count], dates, order)
    currency = facts.currency()
    rows: list[tuple[object, ...]] = []
    statements = []
    for entries, signed in parts:
        statement = _statement(entries, signed, facts, order, currency)
        statements.append(statement)
        rows += (
            (entry.line, dates[entry.line], entry.description, amount, balance, statement.summary.account, currency)
            for entry, amount, balance in zip(entries, signed.amounts, signed.balances, strict=True)
        )
    reading.rows = pl.DataFrame(rows, schema={name: ROW_SCHEMA[name] for name in _COLUMNS}, orient="row")
    reading.skipped += (Skip(entry.line, "after the closing balance") for entry in found.entries[count:])
    finalise_reading(reading, statements, options)

    if first.opening and first.closing and not first.reconciles:
        reading.doubt("The rows read do not lead from the opening to the closing balance. Check them against the PDF.")
    elif not first.reconciles and (not reading.reconciled or found.unread):
        reading.doubt("The balances do not prove that every row was read. Check the rows against the PDF.")
    if count < len(found.entries):
        reading.doubt(f"Rows from line {found.entries[count].line} follow the closing balance, and were not read.")
    if edits:
        reading.warnings.append(f"The PDF may have been edited: {'; '.join(edits)}.")
    return reading


def _best_entries(lines: list[PdfLine], facts: PdfFacts) -> tuple[PdfEntries, list[AccountEntries]]:
    """Find entries under headers. Stray words can pass for a header, so use alignment if only that reconciles."""
    found = find_entries(lines)
    parts = _accounts(found.entries, facts)
    if not parts[0][1].reconciles and facts.openings and facts.closings:
        with suppress(ReadError):
            aligned = find_entries(lines, by_header=False)
            others = _accounts(aligned.entries, facts)
            if others[0][1].reconciles and len(others[0][0]) >= max(len(found.entries), 1):
                return aligned, others
    return found, parts


def _accounts(entries: list[PdfEntry], facts: PdfFacts) -> list[AccountEntries]:
    """Split the entries by account. An account after the first counts only if its own balances reconcile."""
    figures = pl.Series([text for entry in entries for text in entry.figures.values()], dtype=pl.String)
    mark = detect_decimal_mark([figures]) or "."
    parts: list[AccountEntries] = []
    while entries or not parts:
        signed = choose_signs(entries, facts, mark, after_line=parts[-1][0][-1].line if parts else 0)
        if parts and not signed.reconciles:
            break
        parts.append((entries[: len(signed.amounts)], signed))
        entries = entries[len(signed.amounts) :]
    return parts


def _statement(
    entries: list[PdfEntry], signed: SignedAmounts, facts: PdfFacts, order: Order, currency: str | None
) -> StatedPeriod:
    first, last = (entries[0].line, entries[-1].line) if entries else (1, 1)
    periods = [period for line in (first, last) if (period := facts.period(line, order))]
    opening, closing = signed.opening, signed.closing
    summary = AccountSummary(
        account=facts.account(first),
        currency=currency,
        start=periods[0][0] if periods else None,
        end=periods[-1][1] if periods else None,
        opening=opening.cents if opening else None,
        closing=closing.cents if closing else None,
    )
    return StatedPeriod(summary, sum(signed.amounts), opening.line if opening else 1, closing.line if closing else 1)


def _dates(
    entries: list[PdfEntry], facts: PdfFacts, options: Options, reading: Reading
) -> tuple[dict[int, date], Order]:
    """Each entry's date by its line. One with no year takes the year that puts it nearest to its statement's period."""
    texts = [with_year(entry.date) if lacks_year(entry.date) else entry.date for entry in entries]
    column = read_dates(pl.Series(texts, dtype=pl.String), options, other_dates=tuple(facts.dates))
    reading.date_order = column.day_month_order
    if column.alternatives:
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
    days = filter(None, (date_candidates(spelling).under(order) for spelling in spellings))
    return min(days, key=lambda day: abs(day - near), default=None)


def _strip_second_dates(entries: list[PdfEntry], dates: dict[int, date], order: Order) -> None:
    """If every description starts with a nearby date, that is a column with no heading. Keep the earlier date."""
    found = []
    for entry in entries:
        *words, rest = entry.description.split(maxsplit=len(entry.date.split())) or [""]
        day = _nearest(" ".join(words), dates[entry.line], order)
        if day is None or abs(day - dates[entry.line]).days > POSTING_DAYS:
            return
        found.append((entry, day, rest))
    for entry, day, rest in found:
        entry.description, dates[entry.line] = rest, min(day, dates[entry.line])
