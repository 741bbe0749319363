"""Giving a PDF's amounts their signs. Each convention that banks use is tried against the stated balances."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import polars as pl

from transactions.formats.amounts import DecimalMark, parse_amount, split_amount, unreadable_amount
from transactions.formats.balances import count_reconciled
from transactions.formats.pdf.entries import PdfEntry
from transactions.formats.pdf.facts import PdfFacts, StatedBalance

_CANDIDATE_BALANCES = 12


class Balance(NamedTuple):
    line: int
    cents: int


@dataclass(frozen=True)
class SignedAmounts:
    """Amounts and balances under one sign convention. `owed` is for a card or loan, whose unmarked figures are
    debts."""

    amounts: list[int]
    balances: list[int | None]
    owed: bool = False
    opening: Balance | None = None
    closing: Balance | None = None

    @property
    def reconciles(self) -> bool:
        return bool(self.opening and self.closing and self.opening.cents + sum(self.amounts) == self.closing.cents)

    def score(self) -> int:
        columns = {"amount": self.amounts, "balance": self.balances}
        return count_reconciled(pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.Int64)))

    def first(self, count: int) -> "SignedAmounts":
        return replace(self, amounts=self.amounts[:count], balances=self.balances[:count])

    def continues_from(self, count: int, closing: int) -> bool:
        """Whether the rows after the first `count` carry on from that balance, and so are the same account's."""
        later = zip(self.balances[count:], accumulate(self.amounts[count:]), strict=True)
        return next((balance == closing + total for balance, total in later if balance is not None), False)


def choose_signs(entries: list[PdfEntry], facts: PdfFacts, mark: DecimalMark, *, after_line: int = 0) -> SignedAmounts:
    """The signs that lead from a stated opening balance to a closing one, or else that fit the most running balances.

    The result may cover only the first entries, since tables of examples, rewards or other accounts can follow.
    """
    openings = [figure for figure in facts.openings if figure.line > after_line][:_CANDIDATE_BALANCES]
    closings = [figure for figure in reversed(facts.closings) if figure.line > after_line]

    def stated(figures: list[StatedBalance], owed: bool) -> list[Balance]:
        readable = (figure for figure in figures if parse_amount(figure.text, mark) is not None)
        return [Balance(figure.line, _cents(figure.text, mark, figure.line, owed=owed)) for figure in readable]

    candidates = list(_candidates(entries, mark, facts.is_card))
    starts = {owed: stated(openings, owed) for owed in (False, True)}
    # Balances carried between pages reconcile too, so only a final balance may end the account early.
    finals = [figure for figure in closings if not figure.is_carried]
    ends = {
        (owed, is_whole): {
            balance.cents: balance for balance in reversed(stated(closings if is_whole else finals, owed))
        }
        for owed, is_whole in product((False, True), repeat=2)
    }
    totals = [[0, *accumulate(candidate.amounts)] for candidate in candidates]
    counts = [
        len(entries),
        *(at for at in range(len(entries) - 1, 0, -1) if entries[at].table != entries[at - 1].table),
    ]
    for count, (candidate, running) in product(counts, zip(candidates, totals, strict=True)):
        for opening in starts[candidate.owed]:
            closing = ends[candidate.owed, count == len(entries)].get(opening.cents + running[count])
            if closing and not candidate.continues_from(count, closing.cents):
                return replace(candidate.first(count), opening=opening, closing=closing)
    best = max(candidates, key=SignedAmounts.score)
    return replace(
        best, opening=next(iter(starts[best.owed]), None), closing=next(iter(stated(closings, best.owed)), None)
    )


def _cents(text: str, mark: DecimalMark, line: int, *, owed: bool = False) -> int:
    """On a card, a plain figure is money spent or owed, and any mark but DR means the opposite."""
    cents, found = parse_amount(text, mark), split_amount(text)
    if cents is None or found is None:
        raise unreadable_amount(text, mark, line)
    if not owed:
        return cents
    return -abs(cents) if found[1].marker in ("", "DR") else abs(cents)


def _candidates(entries: list[PdfEntry], mark: DecimalMark, is_card: bool) -> Iterator[SignedAmounts]:
    """The entries under each sign convention, the likeliest for this kind of statement first."""

    def figures(name: str, *, owed: bool = False) -> list[int | None]:
        return [_cents(e.figures[name], mark, e.line, owed=owed) if name in e.figures else None for e in entries]

    pairs = [(out or 0, into or 0) for out, into in zip(figures("debit"), figures("credit"), strict=True)]

    def net(amounts: list[int | None]) -> list[int]:
        return [abs(into) - abs(out) if a is None else a for a, (out, into) in zip(amounts, pairs, strict=True)]

    written, balances = net(figures("amount")), figures("balance")
    as_spending = net(figures("amount", owed=True))
    by_section = [
        entry.section * abs(amount) if entry.section and "amount" in entry.figures else amount
        for entry, amount in zip(entries, written, strict=True)
    ]
    is_unsigned = min(written, default=0) >= 0
    if is_unsigned and any(entry.section == -1 for entry in entries):
        ordinary = [by_section, written, as_spending]
    elif is_unsigned and max(as_spending, default=0) > 0:
        ordinary = [as_spending, written, by_section]
    else:
        ordinary = [written, by_section, as_spending]
    held = [SignedAmounts(amounts, balances) for amounts in ordinary]
    owed = [
        SignedAmounts(amounts, figures("balance", owed=True), owed=True)
        for amounts in (as_spending, written, by_section)
    ]
    yield from owed + held if is_card else held + owed

    if any(out < 0 for out, _ in pairs):
        yield SignedAmounts([into - out for out, into in pairs], balances)  # An odd sign among the debits is a refund.
    if entries and None not in balances:
        moves = [-1 if (after or 0) < (before or 0) else 1 for before, after in pairwise(balances)]
        for signs in ([1, *moves], [-1, *moves]):
            yield SignedAmounts([sign * abs(amount) for sign, amount in zip(signs, written, strict=True)], balances)
