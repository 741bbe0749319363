"""Giving each row that was read its date and its description, which may span lines and pages."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from transactions.formats.pdf.lines import Cell, PdfLine
from transactions.formats.pdf.search import AccountReading
from transactions.formats.pdf.table_readings import TableReading
from transactions.formats.pdf.tables import PdfTable, TableLine

_YEAR_OR_TIME = re.compile(r"(?i)20\d\d|\d\d?:\d\d(:\d\d)? ?([ap]m)?")
_INTEREST = re.compile(r"(?i)interest charge")
_FURTHEST_TEXT = 2.6


class RowDate(NamedTuple):
    """`rank` is lower the more its heading sounds like the transaction's own date."""

    rank: int
    text: str


@dataclass
class PdfEntry:
    """One transaction. `dates` is empty for a charge that is listed apart."""

    line: int
    dates: list[RowDate]
    amount: int
    balance: int | None
    lines: list[PdfLine]
    texts: list[str]

    @property
    def description(self) -> str:
        return " ".join(filter(None, self.texts))

    @property
    def shows_another_date(self) -> bool:
        """Whether it took its date from elsewhere, though its own line has a different one that stands apart."""
        line = next(line for line in self.lines if line.number == self.line)
        printed = [cell for cell in line.cells if cell.kind == "date"]
        is_carried = {date.text for date in self.dates}.isdisjoint(cell.text for cell in printed)
        return is_carried and any(_stands_apart(cell, line) for cell in printed)


def find_entries(reading: AccountReading, lines: list[PdfLine]) -> tuple[list[PdfEntry], list[int]]:
    """The entries, and the numbers of the dated lines for which no amount was found."""
    builder = _EntryBuilder()
    for table in reading.tables:
        if table.money or not table.table.fields:
            builder.take(table, lines)
    builder.close(None)
    return builder.entries, builder.unread


class _EntryBuilder:
    def __init__(self) -> None:
        self.entries: list[PdfEntry] = []
        self.unread: list[int] = []
        self.dates: list[RowDate] = []
        self.opened: TableLine | None = None  # A dated line whose amount has not come yet.
        self.pending: list[tuple[PdfLine, str]] = []
        self.amount_comes_last = self.has_money = False

    def take(self, reading: TableReading, lines: list[PdfLine]) -> None:
        table = reading.table
        rows = {row.source: row for row in reading.rows if row.amount is not None}
        if not table.continues:
            self.close(None)
        self.has_money = bool(reading.money)
        if table.is_undated_charge:
            self.dates = []
        above, first = lines[table.first - 2], table.lines[0].line
        if (
            0 < first.gap_below(above) < 0.95
            and not above.figures
            and not (table.header and above in table.header.lines)
        ):
            self.pending.append((above, above.text))
        for line in table.lines:
            row = rows.get(line)
            if line.summary and not row:
                self.dates = _dates(line, table) or self.dates
                continue
            text = _text(line, reading, is_row=row is not None)
            if line.dates:
                self.close(line.line)
                self.dates, self.opened = _dates(line, table), line
            elif row and not self.opened:
                self.close(line.line, is_undated=True)
            self.pending.append((line.line, text))
            if row and row.amount is not None:
                self.amount_comes_last |= bool(self.opened and self.opened is not line and _text(self.opened, reading))
                own, texts = zip(*self.pending, strict=True)
                is_heading = self.opened and len(self.opened.line.cells) == 1 and self.opened is not line
                start = line if is_heading or not self.opened else self.opened
                own = own[1:] if is_heading else own
                is_charge = not self.opened and reading.balance is None and _INTEREST.match(text)
                self.entries.append(
                    PdfEntry(
                        start.line.number, [] if is_charge else self.dates, row.amount, row.balance, [*own], [*texts]
                    )
                )
                self.opened, self.pending = None, []

    def close(self, following: PdfLine | None, *, is_undated: bool = False) -> None:
        """Share the text since the last amount between that row and the next, at the widest gap between its lines."""
        if self.opened:
            if self.has_money and not self.opened.figures and len(self.opened.line.cells) > 1:
                self.unread.append(self.opened.line.number)
            self.opened, self.pending = None, []
        if not self.pending or not self.entries:
            self.pending = self.pending if following else []
            return
        entry = self.entries[-1]
        chain = [entry.lines[-1], *(line for line, _ in self.pending), *filter(None, [following])]
        gaps = [lower.gap_below(upper) for upper, lower in pairwise(chain)]
        count = 0 if is_undated and self.amount_comes_last else len(self.pending)
        if following and max(gaps) > 1.15 * min(gaps) and (is_undated or gaps[-1] < min(1.6, 0.87 * max(gaps))):
            count = gaps.index(max(gaps))
        near = next((at for at, gap in enumerate(gaps[:count]) if gap > _FURTHEST_TEXT), count)
        entry.lines += [line for line, _ in self.pending[:near]]
        entry.texts += [text for _, text in self.pending[:near]]
        self.pending = self.pending[count:]


def _stands_apart(cell: Cell, line: PdfLine) -> bool:
    """Whether it is in a column of its own, as a date that begins a description is not."""
    return sum(other.overlaps(cell.left - line.size, cell.right + line.size) for other in line.cells) == 1


def _dates(line: TableLine, table: PdfTable) -> list[RowDate]:
    columns = (
        [table.header.over(cell.left, cell.right) for cell in line.dates] if table.header and line.dates[1:] else []
    )
    if len({column for column in columns if column.field == "date"}) < len(line.dates):
        return [RowDate(0, cell.text) for cell in line.dates]
    dates = (RowDate(column.rank, cell.text) for cell, column in zip(line.dates, columns, strict=True))
    return sorted(dates, key=lambda date: date.rank)


def _text(line: TableLine, reading: TableReading, *, is_row: bool = False) -> str:
    """The line less its dates and the figures that were read from it."""
    columns = (*reading.money, reading.balance) if is_row else (reading.balance,)
    used = [*line.dates, *(cell for at, cell in line.figures.items() if at in columns)] if line.figures else line.dates
    date, header = reading.table.first_date, reading.table.header
    # Codes for the printer stand in the page's margin.
    edge = min(date.left, header.columns[0].left) - line.line.size if date and header else 0
    cells = [cell for cell in line.line.cells if cell not in used and (not edge or cell.right > edge)]
    if cells and date and cells[0].left < date.right + line.line.size and _YEAR_OR_TIME.fullmatch(cells[0].text):
        cells = cells[1:]
    return " ".join([cell.text for cell in cells])
