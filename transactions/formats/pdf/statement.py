"""A statement from a PDF. It is accepted when its balances tie, and otherwise shown for a person to confirm."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate, pairwise, product

import polars as pl

from transactions.formats.amounts import Mark, parse_amount, proven_mark, split_amount, unreadable_amount
from transactions.formats.assembly import Statement, complete
from transactions.formats.balances import count_ties
from transactions.formats.dates import DateColumn, Order, meanings, read_dates, unreadable_date
from transactions.formats.pdf.entries import Entry, gather
from transactions.formats.pdf.facts import Facts, Stated
from transactions.formats.pdf.layout import lacks_year, with_year
from transactions.formats.pdf.pages import read_lines
from transactions.formats.reading import AccountSummary, Options, ReadError, Reading, Skip

_CANDIDATE_BALANCES = 12


@dataclass(frozen=True)
class _Signing:
    """One way to read the signs. `count` is how many entries, from the first, lead from `opening` to `closing`."""

    amounts: list[int]
    balances: list[int | None]
    owed: bool = False
    count: int = 0
    opening: tuple[int, int] | None = None
    closing: tuple[int, int] | None = None

    def ties(self) -> int:
        return count_ties(pl.DataFrame({"amount": self.amounts, "balance": self.balances}, schema=_FIGURES))


_FIGURES = {"amount": pl.Int64, "balance": pl.Int64}


def read(data: bytes, options: Options) -> Reading:
    lines, edits = read_lines(data)
    facts, walk = Facts(lines), gather(lines)
    mark = proven_mark([pl.Series([text for e in walk.entries for text in e.figures.values()], dtype=pl.String)]) or "."
    signing = _best_signing(walk.entries, facts, mark)
    if not walk.entries and not (signing.opening and signing.closing and signing.opening[1] == signing.closing[1]):
        raise ReadError(
            "No table of transactions was found in the PDF. Ask the customer for the statement as CSV or OFX."
        )
    entries = walk.entries[: signing.count]

    reading = Reading("pdf", pl.DataFrame(), walk.skipped, edited=bool(edits))
    reading.skipped += (Skip(entry.line, "after the closing balance") for entry in walk.entries[signing.count :])
    dates, order = _dates(entries, facts, options, reading)
    start, end = facts.period(order) or (None, None)
    (opening_line, opening), (closing_line, closing) = signing.opening or (1, None), signing.closing or (1, None)
    summary = AccountSummary(
        None, next(iter(facts.accounts), None), None, None, facts.currency(), start, end, opening, closing
    )
    reading.rows = pl.DataFrame(
        {
            "line": [entry.line for entry in entries],
            "date": pl.Series(dates, dtype=pl.Date),
            "description": pl.Series([entry.description for entry in entries], dtype=pl.String),
            "amount": pl.Series(signing.amounts[: signing.count], dtype=pl.Int64),
            "balance": pl.Series(signing.balances[: signing.count], dtype=pl.Int64),
        }
    ).with_columns(account=pl.lit(summary.account, pl.String), currency=pl.lit(summary.currency, pl.String))
    total = sum(signing.amounts[: signing.count])
    complete(reading, [Statement(summary, total, opening_line, closing_line)], options)

    if opening is not None and closing is not None:
        if opening + total != closing:
            reading.doubt(
                "The rows read from the PDF do not lead from its opening to its closing balance. Check them against it."
            )
    elif not reading.reconciled or walk.unread:
        reading.doubt("The PDF's balances do not prove that every row was read. Check the rows against it.")
    if signing.count < len(walk.entries):
        reading.doubt(
            f"Rows from line {walk.entries[signing.count].line} follow the closing balance, and were not read. "
            "They may be another account's."
        )
    if edits:
        reading.warnings.append(f"The PDF may have been edited: {'; '.join(edits)}.")
    return reading


def _cents(text: str, mark: Mark, line: int, *, owed: bool = False) -> int:
    """On a card, a plain figure is money spent or owed, and any mark but DR means the opposite."""
    cents, found = parse_amount(text, mark), split_amount(text)
    if cents is None or found is None:
        raise unreadable_amount(text, mark, line)
    return cents if not owed else -abs(cents) if found[1].marker in ("", "DR") else abs(cents)


def _signings(entries: list[Entry], mark: Mark, is_card: bool) -> Iterator[_Signing]:
    """The ways that banks show direction, the likeliest for this kind of statement first."""

    def figures(name: str, *, owed: bool = False) -> list[int | None]:
        return [_cents(e.figures[name], mark, e.line, owed=owed) if name in e.figures else None for e in entries]

    paired = [
        abs(credit or 0) - abs(debit or 0) for debit, credit in zip(figures("debit"), figures("credit"), strict=True)
    ]

    def net(amounts: list[int | None]) -> list[int]:
        return [pair if amount is None else amount for amount, pair in zip(amounts, paired, strict=True)]

    written, balances = net(figures("amount")), figures("balance")
    as_spending = net(figures("amount", owed=True))
    by_section = [
        e.section * abs(a) if e.section and "amount" in e.figures else a for e, a in zip(entries, written, strict=True)
    ]
    as_card = _Signing(as_spending, figures("balance", owed=True), owed=True)
    is_sectioned = min(written, default=0) >= 0 and any(entry.section == -1 for entry in entries)
    ordinary = [by_section, written, as_spending] if is_sectioned else [written, by_section, as_spending]
    yield from [as_card] * is_card
    yield from (_Signing(amounts, balances) for amounts in ordinary)
    yield from [as_card] * (not is_card)
    yield replace(as_card, amounts=written)
    yield replace(as_card, amounts=by_section)
    if any("debit" in entry.figures for entry in entries):
        refunds = [
            -(debit or 0) + (credit or 0) for debit, credit in zip(figures("debit"), figures("credit"), strict=True)
        ]
        yield _Signing(refunds, balances)
    for first in (1, -1) if entries and None not in balances else ():
        moves = [(after or 0) - (before or 0) for before, after in pairwise(balances)]
        signs = [first, *(-1 if move < 0 else 1 for move in moves)]
        yield _Signing([sign * abs(amount) for sign, amount in zip(signs, written, strict=True)], balances)


def _best_signing(entries: list[Entry], facts: Facts, mark: Mark) -> _Signing:
    """The signing that leads from a stated opening balance to a stated closing one, else the one with most ties."""
    openings = facts.balances("opening balance")[:_CANDIDATE_BALANCES]
    closings = facts.balances("closing balance")[::-1]
    closings = closings[:_CANDIDATE_BALANCES] + closings[_CANDIDATE_BALANCES:][-2:]

    def stated(figures: list[Stated], owed: bool) -> list[tuple[int, int]]:
        readable = (figure for figure in figures if parse_amount(figure.text, mark) is not None)
        return [(figure.line, _cents(figure.text, mark, figure.line, owed=owed)) for figure in readable]

    signings = list(_signings(entries, mark, facts.is_card))
    # Tables of examples, rewards or other accounts may follow the real one.
    ends = [at for at in range(len(entries), 0, -1) if at == len(entries) or entries[at].table != entries[at - 1].table]
    totals = [[0, *accumulate(signing.amounts)] for signing in signings]
    for count, (signing, running) in product(ends or [0], zip(signings, totals, strict=True)):
        # A page's own balances tie too, so a part of the rows must match the statement's first and last.
        whole = count == len(entries)
        last = closings if whole else [c for c in closings if "forward" not in facts.lines[c.line - 1].text.lower()]
        for opening, closing in product(stated(openings, signing.owed), stated(last, signing.owed)):
            if opening[1] + running[count] == closing[1] and (whole or not _runs_on(signing, count, closing[1])):
                return replace(signing, count=count, opening=opening, closing=closing)
    best = max(signings, key=_Signing.ties)
    opening, closing = (next(iter(stated(figures, best.owed)), None) for figures in (openings, closings))
    return replace(best, count=len(entries), opening=opening, closing=closing)


def _runs_on(signing: _Signing, count: int, closing: int) -> bool:
    """Whether the rows after the first `count` carry on from that closing balance, and so are the same account's."""
    for balance, total in zip(signing.balances[count:], accumulate(signing.amounts[count:]), strict=True):
        if balance is not None:
            return balance == closing + total
    return False


def _dates(entries: list[Entry], facts: Facts, options: Options, reading: Reading) -> tuple[list[date], Order]:
    texts = [with_year(entry.date) if lacks_year(entry.date) else entry.date for entry in entries]
    column: DateColumn = read_dates(pl.Series(texts, dtype=pl.String), options, witnesses=tuple(facts.dates))
    reading.date_order = column.day_month_order
    if column.rivals:
        reading.doubt(column.doubt)
    stated_order = read_dates(pl.Series(facts.dates, dtype=pl.String), options).order
    order = column.order or stated_order or options.usual_order
    middle = facts.middle(order) if any(lacks_year(entry.date) for entry in entries) else None
    dates = []
    for entry, day in zip(entries, column.dates, strict=True):
        if middle and lacks_year(entry.date):
            nearby = (meanings(with_year(entry.date, middle.year + step)).under(order) for step in (-1, 0, 1))
            day = min(filter(None, nearby), key=lambda found: abs(found - middle), default=None)
        if day is None:
            raise unreadable_date(entry.date, column.order, entry.line)
        dates.append(day)
    return dates, order
