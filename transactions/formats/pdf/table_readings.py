"""The ways in which one table can be read, each with a cost that says how unlikely it is.

A reading gives each column a role, and each money column a rule for its signs. It costs more the more it goes
against the table's headings, its title, its descriptions and its running balances. Costs have no unit: 1 is a small
surprise, and 5 is a plain contradiction of what the page says.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, islice, product
from math import prod
from typing import NamedTuple

from transactions.formats.pdf.lines import Cell
from transactions.formats.pdf.tables import PdfTable, TableLine
from transactions.formats.phrases import CARD_PAYMENT, direction_of
from transactions.formats.tabular.headings import MONEY_FIELDS

# What it costs to give a column a role, by what the column seems to hold.
_ROLE_COSTS = {
    "debit": {"money": 0, "balance": 6, "nothing": 5},
    "credit": {"money": 0, "balance": 6, "nothing": 5},
    "amount": {"money": 0, "balance": 4, "nothing": 4},
    "balance": {"money": 6, "balance": 0, "nothing": 9},
    "other": {"money": 2, "balance": 2, "nothing": 0},
}
_GUESSED_SHARE = 0.4
_BROKEN_BALANCES = 8
_MOST_COLUMNS = 5
_MOST_READINGS = 8
_MOST_STEP_CHOICES = 256

_INCOMING = re.compile(
    rf"{CARD_PAYMENT}|\b(deposit|salary|refund|direct credit|(transfer|tfr|payment) from|payment received"
    rf"|credit interest"
    r"|interest (paid|earned|credit))\b"
)
_OUTGOING = re.compile(
    r"(?i)\b(withdrawal|purchase|fee|direct debit|(transfer|tfr|payment) to|interest charged?|debit interest)\b"
)
_NOTE = re.compile(r"(?i)\b(rate|incl(\.|udes?|uded|uding)|foreign currency|exchange|waived)\b")


class Row(NamedTuple):
    """`amount` is None for a line that is read as no transaction. `other` is what it could be instead."""

    source: TableLine
    amount: int | None
    balance: int | None
    other: tuple[int | None, ...] = ()


@dataclass(eq=False)
class TableReading:
    """`money` has the columns that hold amounts, and is empty where the whole table is left out."""

    table: PdfTable
    cost: float
    money: tuple[int, ...] = ()
    balance: int | None = None
    rows: list[Row] = field(default_factory=list)
    matches: int = 0
    breaks: int = 0

    @cached_property
    def total(self) -> int:
        return sum(row.amount or 0 for row in self.rows)


class _Signs(NamedTuple):
    """One column's amounts under one rule. If `by_balance`, the running balance may turn any of them round."""

    cost: float
    amounts: dict[TableLine, int]
    by_balance: bool = False


class TableReader:
    """`neighbours` has the balances that the table's first row may follow from."""

    def __init__(self, table: PdfTable, neighbours: list[Cell]) -> None:
        self.table, self.neighbours = table, neighbours
        self.lines = [line for line in table.lines if line.figures and (not line.summary or line.summary.may_be_row)]
        self.dated = sum(bool(line.dates) and not line.summary for line in table.lines)

    @cached_property
    def is_convincing(self) -> bool:
        """Whether the table looks so much like transactions that leaving it out needs a person's word."""
        table = self.table
        if table.is_aside or not table.has_rows or table.is_side_by_side or {*table.fields}.isdisjoint(MONEY_FIELDS):
            return False
        rows = (line for line in table.lines if line.dates or (self.dated > 1 and line.figures and not line.summary))
        described = sum(any(cell.kind == "text" for cell in line.line.cells) for line in rows)
        has_own_header = table.is_named and table.header and 0 < table.first - table.header.lines[-1].number <= 3
        return bool(has_own_header or (table.section.sign and self.dated) or described >= 3)

    def readings(self, *, owed: bool, every: bool) -> list[TableReading]:
        """The likeliest reading and the choice to leave the table out or, with `every`, all that are worth trying."""
        if not self.table.has_rows and not any(line.dates for line in self.lines):
            return [TableReading(self.table, 0)]
        fields = self.table.fields
        money = tuple(at for at, name in enumerate(fields) if name in MONEY_FIELDS)
        balance = next((at for at in reversed(range(len(fields))) if fields[at] == "balance"), None)
        found = list(self._read(money, balance, owed, every=False)) if money else []
        is_proved = found and found[0].matches >= max(3, 3 * found[0].breaks)
        is_proved = is_proved and (self.table.is_named or not found[0].breaks)
        if every and not is_proved:
            found += (reading for roles in self._roles(money) for reading in self._read(*roles, owed, every=True))
        is_wanted = self.table.has_rows and not self.table.is_aside
        for reading in found:
            reading.cost += 0 if is_wanted else 3 if self.table.is_aside else 1
        by_total = {reading.total: reading for reading in sorted(found, key=lambda reading: reading.cost)[::-1]}
        best = sorted(by_total.values(), key=lambda reading: reading.cost)[:_MOST_READINGS]
        leaving_out = 5 if self.is_convincing else 1.5 if is_wanted and money else 0
        return [*best, TableReading(self.table, leaving_out + (best[0].cost if best and leaving_out else 0))]

    def _roles(self, usual: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], int | None]]:
        columns = range(len(self.table.fields))[-_MOST_COLUMNS:]
        for money in dict.fromkeys([*filter(None, [usual]), *combinations(columns, 1), *combinations(columns, 2)]):
            yield from ((money, balance) for balance in (None, *columns) if balance not in money)

    def _read(self, money: tuple[int, ...], balance: int | None, owed: bool, *, every: bool) -> Iterator[TableReading]:
        cost = (1 if self.table.is_named else _GUESSED_SHARE) * sum(
            _ROLE_COSTS[name]["money" if at in money else "balance" if at == balance else "nothing"]
            for at, name in enumerate(self.table.fields)
        )
        rules = [self._sign_rules(at, owed, balance is not None)[: 4 if every else 1] for at in money]
        has_undated = every and any(not line.dates for line in self.lines)
        for signs in islice(product(*rules), 16):
            for with_undated in (True, False) if has_undated else (True,):
                rows = self._rows(signs, balance, owed, with_undated)
                if any(row.amount is not None or row.other for row in rows):
                    reading = TableReading(
                        self.table, cost + sum(s.cost for s in signs) + (not with_undated), money, balance, rows
                    )
                    yield self._checked(reading, owed)

    def _sign_rules(self, column: int, owed: bool, has_balance: bool) -> list[_Signs]:
        """Each rule for a column's signs, the likeliest first."""
        cells = {line: line.figures[column] for line in self.lines if column in line.figures}
        name = self.table.fields[column]
        written = {line: cell.signed() for line, cell in cells.items()}
        negative = sum(amount < 0 for amount in written.values())
        if name in ("debit", "credit"):
            # With no headings, either column may come first, so only the balances can say which is money in.
            side, weight = (-1 if name == "debit" else 1), 6 if self.table.is_named else 0 if has_balance else 1
            rules = [_Signs(0, {line: side * cell.cents for line, cell in cells.items()})]
            if 0 < negative < len(cells):  # The odd ones out are reversals.
                turn = side if 2 * negative <= len(cells) else -side
                rules.append(_Signs(0.5, {line: turn * amount for line, amount in written.items()}))
                if turn == -1 and not self.table.is_named:  # With no heading, it may be a column of signed amounts.
                    rules.append(_Signs(0.5, written))
            elif negative and side == 1:
                rules.append(_Signs(1, written))
            return [*rules, _Signs(weight, {line: -side * cell.cents for line, cell in cells.items()})]

        markers = {cell.marker for cell in cells.values()}
        # Where only credits are marked, a plain figure is money out.
        is_spending = owed or markers in ({"", "CR"}, {"", "+"})
        spending = {
            line: cell.cents if cell.marker == "+" and not owed else cell.signed(owed=True)
            for line, cell in cells.items()
        }
        is_uniform = min(negative, len(cells) - negative) <= 0.15 * len(cells)
        side = self.table.section.sign if is_uniform else 0
        unusual = 0.3 if side or markers == {""} else 1
        rules = [_Signs(unusual * is_spending, written), _Signs(unusual * (not is_spending), spending)]
        if markers == {""}:
            worded = {line: (self._worded[line] or side or -1) * cell.cents for line, cell in cells.items()}
            cost = 0 if all(self._worded[line] for line in cells) and not side else 1.5
            rules.insert(0, _Signs(0, worded, by_balance=True) if has_balance else _Signs(cost, worded))
        elif len(markers) > 1:
            rules += [_Signs(3, {line: sign * cell.cents for line, cell in cells.items()}) for sign in (-1, 1)]
        rules = [
            rule if rule.by_balance else rule._replace(cost=rule.cost + self._surprise(rule.amounts, side))
            for rule in rules
        ]
        return sorted(rules, key=lambda rule: (rule.cost, not rule.by_balance))

    def _surprise(self, amounts: dict[TableLine, int], side: int) -> float:
        """How far some signs go against the section's title or, where it has none, the rows' own words."""
        if side:
            return 2 * sum(amount * side < 0 for amount in amounts.values()) / max(len(amounts), 1)
        votes = [amount * self._worded[line] for line, amount in amounts.items()]
        against, agreeing = sum(vote < 0 for vote in votes), sum(vote > 0 for vote in votes)
        return 4 * max(against - agreeing, 0) / (against + agreeing + 2)

    @cached_property
    def _worded(self) -> dict[TableLine, int]:
        """The direction that each row's words suggest, or 0."""
        directions, text = {}, ""
        for line in self.table.lines:
            text = line.line.text if line.dates else f"{text} {line.line.text}"
            if line.figures:
                marks = (direction_of(c.text) for c in line.line.cells if c.kind == "text" and len(c.text) < 11)
                directions[line] = next(filter(None, marks), 0) or (
                    1 if _INCOMING.search(text) else -bool(_OUTGOING.search(text))
                )
                text = ""
        return directions

    def _rows(self, signs: tuple[_Signs, ...], balance: int | None, owed: bool, with_undated: bool) -> list[Row]:
        rows: list[Row] = []
        awaits_amount = False
        for line in self.table.lines:
            awaits_amount = awaits_amount or bool(line.dates and not line.summary)
            if not line.figures:
                continue
            amounts = [rule.amounts[line] for rule in signs if line in rule.amounts]
            stated = line.figures[balance].signed(owed=owed) if balance in line.figures else None
            if not amounts:
                is_days_balance = not line.summary or "balance" in line.line.text.lower()
                if stated is not None and rows and rows[-1].balance is None and is_days_balance:
                    rows[-1] = rows[-1]._replace(balance=stated)
                continue
            amount = sum(amounts)
            turned = (-amount,) if any(rule.by_balance and line in rule.amounts for rule in signs) else ()
            is_expected = awaits_amount and not line.dates
            is_row = awaits_amount or (with_undated and self.table.carries_dates and not self._is_note(line))
            # A shop may be named like a summary, but no summary has a date, an amount and a balance that differ.
            has_own_balance = (
                bool(line.dates) and stated is not None and abs(stated) != abs(amount) and len(amounts) == 1
            )
            if not has_own_balance and (not is_row or (line.summary and not is_expected)):
                rows.append(Row(line, None, stated, (amount, *turned)))
            else:
                is_sure = has_own_balance or (awaits_amount and not line.summary)
                rows.append(Row(line, amount, stated, turned if is_sure else (*turned, None)))
                awaits_amount = False
        return rows

    def _is_note(self, line: TableLine) -> bool:
        """Whether an undated line seems to say more about the row above, as a foreign amount or a rate does, or
        to total the columns."""
        if len(line.figures) == len(line.line.cells) and {self.table.fields[at] for at in line.figures} == {
            "debit",
            "credit",
        }:
            return True
        currencies = {cell.currency for cell in line.figures.values()}
        return bool(_NOTE.search(line.line.text)) or not currencies <= self._currencies

    @cached_property
    def _currencies(self) -> set[str | None]:
        return {None, *(cell.currency for line in self.lines if line.dates for cell in line.figures.values())}

    def _checked(self, reading: TableReading, owed: bool) -> TableReading:
        """Follow the running balance, oldest or newest first, and let it settle the rows that are in doubt."""
        if all(row.balance is None for row in reading.rows):
            return reading
        starts = {cell.signed(owed=owed) for cell in self.neighbours}
        rows, matches, breaks = _follow_balances(reading.rows, starts)
        if breaks or not matches:
            turned, turned_matches, turned_breaks = _follow_balances(reading.rows[::-1], starts)
            if (turned_breaks, -turned_matches) < (breaks, -matches):
                rows, matches, breaks = turned[::-1], turned_matches, turned_breaks
        reading.rows, reading.matches, reading.breaks = rows, matches, breaks
        reading.cost += _BROKEN_BALANCES * breaks / (matches + breaks) if matches or breaks else 0.5
        return reading


def _follow_balances(rows: list[Row], starts: set[int]) -> tuple[list[Row], int, int]:
    """The rows as their balances have them, and how many balances do and do not follow from the one before."""
    settled: list[Row] = []
    step: list[Row] = []
    matches = breaks = 0
    is_first = True
    for row in rows:
        step.append(row)
        if row.balance is None:
            continue
        choices = [(each.amount, *each.other) for each in step]
        tries = product(*choices) if prod(map(len, choices)) <= _MOST_STEP_CHOICES else [[c[0] for c in choices]]
        for amounts in tries:
            if row.balance - sum(filter(None, amounts)) in starts:
                step = [Row(each.source, amount, each.balance) for each, amount in zip(step, amounts, strict=True)]
                matches += 1
                break
        else:
            breaks += not is_first
        settled += step
        step, starts, is_first = [], {row.balance}, False
    return settled + step, matches, breaks
