"""Finding the transactions in a PDF's lines. One may span lines and pages, and several may share a printed date."""

import re
from dataclasses import dataclass, field

from core.text import fold_words
from transactions.formats.pdf.layout import PdfCells, PdfColumn, columns_by_alignment, find_header, split_line
from transactions.formats.pdf.pages import PdfLine
from transactions.formats.phrases import is_carried, mentions_total, summary_kind
from transactions.formats.reading import Skip
from transactions.formats.tabular.headings import MONEY_FIELDS

_MONEY_IN = re.compile(r"\b(deposits?|credits?|additions|money in|paid in|incoming|refunds)\b")
_MONEY_OUT = re.compile(
    r"\b(withdrawals?|debits?|subtractions|money out|paid out|outgoing|purchases|checks|cheques|fees"
    r"|charges|payments)\b"
)
_NOT_TRANSACTIONS = re.compile(r"\b(daily (ending |ledger )?balances?|pending|upcoming|scheduled)\b")


@dataclass
class PdfEntry:
    """One transaction. `table` counts the headers and totals before it. `section` is the sign that its heading
    implies."""

    line: int
    date: str
    description: str
    figures: dict[str, str]
    table: int
    section: int | None


@dataclass
class PdfEntries:
    """`unread` has the numbers of dated lines for which no amount was found."""

    entries: list[PdfEntry] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)


def find_entries(lines: list[PdfLine], *, by_header: bool = True) -> PdfEntries:
    """The entries under the table's headers. With no header, or told to use none, columns come from their alignment."""
    pairs = zip(lines, [*lines[1:], None], strict=True) if by_header else ()
    headers = {line.number: find_header(line, below) for line, below in pairs}
    has_header = any(header and header.columns for header in headers.values())
    parser = _EntryParser(None if has_header else columns_by_alignment(lines))
    next_line = 0
    for line in lines:
        if line.number < next_line:
            continue
        if has_header and (header := headers[line.number]):
            parser.start_table(header.columns, line)
            next_line = line.number + header.line_count
        else:
            parser.take(line)
    parser.finish()
    return parser.result


class _EntryParser:
    def __init__(self, columns: list[PdfColumn] | None) -> None:
        self.result = PdfEntries()
        self.columns = columns
        self.table = 0
        self.section: int | None = None
        self.ignored_from = 0  # The line of a heading, such as "Daily balances", under which no money moves.
        self.date: str | None = None
        self.open_line: PdfLine | None = None  # A dated line whose amount has not come yet.
        self.pending_text: list[str] = []
        self.previous: PdfLine | None = None
        self.margin: float | None = None  # Where descriptions start.
        # Wrapped text between two amounts, with the entry below it: it belongs to one or the other.
        self.between: list[tuple[int, str]] = []
        self.amount_comes_last = 0
        self.undated: list[PdfEntry] = []

    def start_table(self, columns: list[PdfColumn], line: PdfLine) -> None:
        if self.ignored_from and line.number > self.ignored_from + 3:
            self.ignored_from = 0
        if columns != self.columns:
            self.margin = None
        self.columns = columns
        self.table += 1

    def take(self, line: PdfLine) -> None:
        cells = split_line(line, self.columns) if self.columns else PdfCells(words=line.words)
        has_amount = any(name in cells.figures for name in MONEY_FIELDS)
        aligned = (
            bool(cells.words) and self.margin is not None and abs(cells.words[0].left - self.margin) < 2 * line.height
        )
        kind = summary_kind(cells.text) or (
            cells.figures and fold_words(cells.text) in ("total", "totals") and not cells.date and "total"
        )
        if cells.figures and (kind or (not cells.date and not aligned and mentions_total(cells.text))):
            self._close()
            is_final = kind == "closing balance" and not is_carried(cells.text)
            self.date = None if is_final else cells.date or self.date
            self.table += kind != "opening balance"
            self.result.skipped.append(Skip(line.number, kind or "total"))
        elif cells.date and not self.ignored_from:
            self._close()
            self.date = cells.date
            self.margin = cells.words[0].left if cells.words else self.margin
            if has_amount:
                self._add(line, cells)
            else:
                self.open_line, self.pending_text, self.previous = line, [cells.text], line
        elif (
            has_amount
            and self.date
            and not self.ignored_from
            and (aligned or self.open_line or (not cells.words and self.pending_text))
        ):
            self._add(line, cells)
        elif has_amount:
            if self.columns and self.result.entries:
                self.result.skipped.append(Skip(line.number, "not in the table of transactions"))
        elif self._marks_credit(line):
            self.result.entries[-1].figures["amount"] += " CR"
        elif aligned and self._follows(line):
            self.pending_text.append(cells.text)
            self.previous = line
            if "balance" in cells.figures and self.result.entries and not self.open_line:
                self.result.entries[-1].figures.setdefault("balance", cells.figures["balance"])
        else:
            self._heading(line)

    def _marks_credit(self, line: PdfLine) -> bool:
        """Whether the line ends in a CR that stands under the amount of the entry just above."""
        last, entries = self.previous, self.result.entries
        if not (
            last and entries and entries[-1].line == last.number == line.number - 1 and line.words[-1].text == "CR"
        ):
            return False
        return last.words[-1].text == entries[-1].figures.get("amount") and line.words[-1].right > last.words[-1].left

    def _follows(self, line: PdfLine) -> bool:
        last = self.previous
        if last and line.page != last.page:
            return self.open_line is not None
        return last is not None and line.top - last.top < 2.6 * line.height

    def _heading(self, line: PdfLine) -> None:
        words = fold_words(line.text)
        if len(words.split()) > 7:
            return
        money_in, money_out = _MONEY_IN.search(words), _MONEY_OUT.search(words.replace("payments and", ""))
        if _NOT_TRANSACTIONS.match(words):
            self.ignored_from = line.number
        elif money_in or money_out or "transactions" in words:
            self.ignored_from = 0
            self.section = None if bool(money_in) == bool(money_out) else 1 if money_in else -1

    def _add(self, line: PdfLine, cells: PdfCells) -> None:
        description = cells.text
        if self.open_line:
            self.amount_comes_last += 1
            description = " ".join([*self.pending_text, description])
        elif self.pending_text:
            self.between.append((len(self.result.entries), " ".join(self.pending_text)))
        number = (self.open_line or line).number
        self.result.entries.append(
            PdfEntry(number, self.date or "", description.strip(), cells.figures, self.table, self.section)
        )
        if not cells.date and not self.open_line:
            self.undated.append(self.result.entries[-1])
        self.open_line, self.pending_text, self.previous = None, [], line

    def _close(self) -> None:
        """End the current entry. Leftover text continues the last description, or is skipped if it has its own date."""
        if self.open_line:
            if any(self.pending_text):
                self.result.skipped.append(Skip(self.open_line.number, "no amount"))
                self.result.unread.append(self.open_line.number)
        elif self.pending_text and self.result.entries:
            self.result.entries[-1].description += " " + " ".join(self.pending_text)
        self.open_line, self.pending_text, self.previous = None, [], None

    def finish(self) -> None:
        self._close()
        entries = self.result.entries
        for at, text in self.between:
            if self.amount_comes_last or not at:
                entries[at].description = f"{text} {entries[at].description}"
            else:
                entries[at - 1].description += f" {text}"
        # If every undated entry reads like a total, they are totals. Otherwise one may be a shop called Total.
        if all(mentions_total(" ".join(entry.description.split()[:2])) for entry in self.undated):
            totals = {entry.line for entry in self.undated}
            self.result.entries = [entry for entry in entries if entry.line not in totals]
            self.result.skipped += (Skip(line, "total") for line in totals)
