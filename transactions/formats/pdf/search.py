"""Searching for the reading of an account's tables that leads from its opening balance to its closing balance.

Tables are read independently, so the search keeps the cheapest way to reach each running total. It changes no figure,
and drops no row that has a date of its own, so a statement that was altered stays untied.
"""

import heapq
import re
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

from transactions.formats.pdf.headers import Section
from transactions.formats.pdf.lines import Cell, PdfLine
from transactions.formats.pdf.stated_balances import StatedBalance
from transactions.formats.pdf.table_readings import Row, TableReader, TableReading
from transactions.formats.pdf.tables import PdfTable, TableLine

# Each reading that is tried is another chance of a tie by accident, so the search is kept narrow.
_BEAM = 400
_MOST_SURPRISE = 11
_MENDED_PATHS = 12
_MOST_PAIRED = 12
_CLOSE_CALL = 0.5
_STRAINED = 1.5
_PROVING_MATCHES = 3
_CHARGE = re.compile(r"(?i)\b(interest|fees?|charges?)\b")
_NO_CHARGE = re.compile(r"(?i)year|ytd|\b20\d\d\b|waived|saved|rate|balance|minimum")


@dataclass
class AccountReading:
    """One account's rows. `owed` is for a card or loan, whose plain balances are debts.

    `surprise` is how much more its tables cost than their likeliest readings. `may_be_mirrored` means that the
    balances tie about as well with every sign turned round.
    """

    tables: list[TableReading]
    cost: float
    owed: bool
    opening: StatedBalance | None = None
    closing: StatedBalance | None = None
    ties: bool = False
    surprise: float = 0
    may_be_mirrored: bool = False
    left_out: list[PdfTable] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows if row.amount is not None]

    @property
    def breaks(self) -> int:
        return sum(table.breaks for table in self.tables)

    @property
    def has_opening(self) -> bool:
        """Whether it starts on the account's own opening balance, and not one from the page before."""
        return self.opening is not None and not self.opening.is_carried

    @property
    def has_closing(self) -> bool:
        return self.closing is not None and not self.closing.is_carried

    @property
    def is_chained(self) -> bool:
        """Whether running balances lead from each row to the next, and leave no row in doubt."""
        read = [table for table in self.tables if table.money]
        return (
            any(table.matches for table in read)
            and all(t.balance is not None and not t.breaks and (t.matches or len(t.rows) < 2) for t in read)
            and not any(row.other for row in self.rows)
        )


class StatementClues(NamedTuple):
    """What the pages say about one account. `owed_cost` is what it costs to read it as a card or loan, and is negative
    where it seems to be one. `loose_lines` have figures, but are in no table."""

    tables: list[PdfTable]
    openings: list[StatedBalance]
    closings: list[StatedBalance]
    carried: list[StatedBalance]
    loose_lines: list[PdfLine]
    owed_cost: float


class _Path(NamedTuple):
    cost: float
    reading: TableReading | None
    before: "_Path | None"

    def readings(self) -> list[TableReading]:
        found, path = [], self
        while path.reading and path.before:
            found.append(path.reading)
            path = path.before
        return found[::-1]


def best_reading(clues: StatementClues) -> AccountReading:
    """The cheapest reading that ties, or else the cheapest."""
    readers = [TableReader(table, _neighbours(clues, at)) for at, table in enumerate(clues.tables)]
    likely = clues.owed_cost < 0
    best = _search(readers, clues, likely, every=False)
    if not best.ties or best.breaks or best.cost + _CLOSE_CALL > abs(clues.owed_cost):
        found = [_search(readers, clues, owed, every=True) for owed in (likely, not likely)]
        found[1].cost += abs(clues.owed_cost)
        best, other = sorted(found, key=lambda reading: (not reading.ties, reading.cost))
        is_mirror = [row.amount for row in best.rows] == [-(row.amount or 0) for row in other.rows]
        # Only tables that read cleanly may overrule what the statement's labels say it is.
        is_forced = best.owed != likely and any(table.money and table.cost >= _STRAINED for table in best.tables)
        best.may_be_mirrored = (
            is_mirror and best.ties == other.ties and (is_forced or other.cost - best.cost < _CLOSE_CALL)
        )
    best.left_out = [
        r.table for r, chosen in zip(readers, best.tables, strict=False) if r.is_convincing and not chosen.money
    ]
    return best


def _neighbours(clues: StatementClues, at: int) -> list[Cell]:
    """The balances that a table may carry on from: those stated, and the nearest in the tables on either side."""
    table = clues.tables[at]
    carried = [balance for balance in clues.carried if table.first - 30 < balance.line < table.last + 5]
    cells = [balance.figure for balance in (*clues.openings, *carried)]
    before = [line for other in clues.tables[max(at - 2, 0) : at] for line in other.lines if len(line.figures) > 1]
    after = [line for other in clues.tables[at + 1 : at + 2] for line in other.lines if len(line.figures) > 1]
    own = [line for line in table.lines[:1] if len(line.figures) == 1]
    return cells + [line.figures[max(line.figures)] for line in (*before[-1:], *after[:1], *own)]


def _search(readers: list[TableReader], clues: StatementClues, owed: bool, *, every: bool) -> AccountReading:
    options = [reader.readings(owed=owed, every=every) for reader in readers]
    likeliest = [min(readings, key=lambda reading: reading.cost) for readings in options]
    least = sum(reading.cost for reading in likeliest)
    targets: dict[int, tuple[float, StatedBalance, StatedBalance]] = {}
    for opening in clues.openings:
        for closing in clues.closings:
            net = closing.figure.signed(owed=owed) - opening.figure.signed(owed=owed)
            cost = 0.25 * (2 - opening.is_sure - closing.is_sure)
            if opening.figure is not closing.figure and (net not in targets or cost < targets[net][0]):
                targets[net] = cost, opening, closing

    total = sum(reading.total for reading in likeliest)
    tied = [(least, likeliest, total)] if total in targets else []
    if not tied and every and targets:
        paths = _paths(options)
        tied = [(paths[net].cost, paths[net].readings(), net) for net in targets if net in paths]
        for net, path in heapq.nsmallest(_MENDED_PATHS, paths.items(), key=lambda item: item[1].cost):
            tied += _mended(path, net, set(targets), clues.loose_lines)
    has_rows = any(reader.is_convincing for reader in readers)
    tied = [
        (cost + targets[net][0], readings, net)
        for cost, readings, net in tied
        if not has_rows or any(row.amount for reading in readings for row in reading.rows)
    ]
    if tied:
        cost, readings, net = min(tied, key=lambda found: found[0])
        surprise = sum(
            chosen.cost - usual.cost for chosen, usual in zip(readings, likeliest, strict=False) if chosen.money
        )
        return AccountReading(readings, cost, owed, *targets[net][1:], ties=True, surprise=surprise)
    openings, closings = ([b for b in balances if b.is_sure] for balances in (clues.openings, clues.closings))
    if any(reading.matches >= _PROVING_MATCHES for reading in likeliest):
        # Running balances take in every row, so a table without them lists some of those rows again.
        likeliest = [r if r.balance is not None or r.table.continues else TableReading(r.table, 0) for r in likeliest]
    return AccountReading(likeliest, least, owed, next(iter(openings), None), next(iter(closings), None))


def _paths(options: list[list[TableReading]]) -> dict[int, _Path]:
    """The cheapest choice of readings that gives each total."""
    paths = {0: _Path(0, None, None)}
    for readings in options:
        limit = min(path.cost for path in paths.values()) + min(r.cost for r in readings) + _MOST_SURPRISE
        longer: dict[int, _Path] = {}
        for reading in readings:
            for total, path in paths.items():
                cost, reached = path.cost + reading.cost, total + reading.total
                if cost <= limit and (reached not in longer or cost < longer[reached].cost):
                    longer[reached] = _Path(cost, reading, path)
        paths = dict(heapq.nsmallest(_BEAM, longer.items(), key=lambda item: item[1].cost))
    return paths


def _mended(
    path: _Path, total: int, targets: set[int], loose: list[PdfLine]
) -> list[tuple[float, list[TableReading], int]]:
    """The ties that come of reading one or two undated lines the other way."""
    readings = path.readings()
    changes = [(row, other) for reading in readings for row in reading.rows for other in row.other]
    # Cards and some accounts list their interest and fees apart, with no date.
    charges = {line.figures[0].cents: line for line in reversed(loose) if _is_charge(line)}
    charges |= {line.figures[0].cents: line for line in loose if _is_charge(line) and "total" not in line.text.lower()}
    for line in charges.values():
        row = Row(TableLine(line, [], None, {0: line.figures[0]}), None, None)
        is_earned = re.search(r"(?i)interest (paid|earned|credit)", line.text)
        changes.append((row, line.figures[0].cents * (1 if is_earned else -1)))
    pairs = combinations(changes, 2) if len(changes) <= _MOST_PAIRED else ()
    for chosen in (*combinations(changes, 1), *pairs):
        net = total + sum((other or 0) - (row.amount or 0) for row, other in chosen)
        if net in targets and len({row.source for row, _ in chosen}) == len(chosen):
            return [
                (
                    path.cost + 1.2 * len(chosen),
                    _changed(readings, {row.source: other for row, other in chosen}),
                    net,
                )
            ]
    return []


def _is_charge(line: PdfLine) -> bool:
    label = line.cells[0].text
    return bool(
        line.figures[0].has_cents and line.figures[0].cents and _CHARGE.search(label) and not _NO_CHARGE.search(label)
    )


def _changed(readings: list[TableReading], amounts: dict[TableLine, int | None]) -> list[TableReading]:
    changed = [
        replace(reading, rows=[row._replace(amount=amounts.pop(row.source, row.amount)) for row in reading.rows])
        for reading in readings
    ]
    for line, amount in amounts.items():
        table = PdfTable(None, Section(), continues=False, lines=[line], is_undated_charge=True)
        changed.append(TableReading(table, 0, (0,), None, [Row(line, amount, None)]))
    return changed
