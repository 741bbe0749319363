"""Gathering the lines that may be transactions into tables. A table is on one page, under one title.

Nothing here decides what a figure means. Tables that hold no transactions are kept too, for the search to leave out.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from transactions.formats.dates import date_candidates
from transactions.formats.pdf.headers import FIGURE_FIELDS, Header, Section, find_headers, section_of
from transactions.formats.pdf.lines import Cell, PdfLine, lacks_year, with_year
from transactions.formats.pdf.stated import LineSummary, summary_of

_WORD = re.compile(r"[^\W\d]{3}")
_RANGE = re.compile(r"(?i)to|through|thru|[-\u2013]")
_MOST_SECTIONS = 5


@dataclass(slots=True, eq=False)
class TableLine:
    """`dates` is empty where the line has none of its own. `figures` is keyed by the index of the table's column."""

    line: PdfLine
    dates: list[Cell]
    summary: LineSummary | None
    figures: dict[int, Cell] = field(default_factory=dict)


@dataclass(eq=False)
class PdfTable:
    """`fields` says what each column of figures seems to hold: by its heading if `is_named`, or else by its shape.

    `continues` marks a table that goes on from the last, in the same columns, and may carry its date down.
    """

    header: Header | None
    section: Section
    continues: bool
    lines: list[TableLine] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    is_named: bool = False
    is_side_by_side: bool = False
    is_undated_charge: bool = False

    @property
    def first(self) -> int:
        return self.lines[0].line.number

    @property
    def last(self) -> int:
        return self.lines[-1].line.number

    @property
    def is_aside(self) -> bool:
        """Whether its title or headings say that it moves no money."""
        return self.section.is_aside or bool(self.header and self.header.is_aside and self.is_named)

    @cached_property
    def has_rows(self) -> bool:
        """Whether it has a date, and a figure that is no total or balance."""
        plain = [line for line in self.lines if not line.summary]
        return any(line.figures for line in plain) and (self.continues or any(line.dates for line in plain))


def find_tables(page_lines: list[PdfLine]) -> tuple[list[PdfLine], list[PdfTable]]:
    """The lines, numbered, and their tables. Rows that stand side by side become a line each."""
    headers = find_headers(page_lines)
    builder = _TableBuilder()
    lines: list[PdfLine] = []
    for whole in page_lines:
        header = headers.get(whole)
        parts = [whole] if header else _side_by_side(whole, builder.header)
        for line in parts:
            lines.append(line)
            line.number = len(lines)
            if header:
                builder.start(header, line)
            else:
                builder.take(line, is_part=len(parts) > 1)
    tables = [table for table in builder.tables if _find_columns(table)]
    previous = None
    for table in tables:
        table.continues &= previous is not None and _has_columns_of(table, previous)
        previous = table if table.has_rows else previous
    return lines, [part for table in tables for part in _split_where_dates_restart(table)]


def _has_columns_of(table: PdfTable, previous: PdfTable) -> bool:
    edges = [cell.right for line in previous.lines for cell in line.figures.values()]
    lasts = (line.line.figures[-1] for line in table.lines if line.figures and not line.summary)
    return table.is_named or all(any(abs(cell.right - edge) < 20 for edge in edges) for cell in lasts)


def _side_by_side(line: PdfLine, header: Header | None) -> list[PdfLine]:
    if len(line.figures) < 2 or sum(cell.kind == "date" for cell in line.cells) < 2:
        return [line]
    starts_with_date = line.cells[0].kind == "date"
    parts: list[list[Cell]] = [[]]
    for cell in line.cells:
        if _is_whole_row(parts[-1]) and (cell.kind == "date" or not starts_with_date):
            parts.append([])
        parts[-1].append(cell)
    if len(parts) > 1 and not _is_whole_row(parts[-1]):
        parts[-2:] = [parts[-2] + parts[-1]]
    is_bare = not any(cell.kind == "text" and _WORD.search(cell.text) for cell in parts[0])
    has_value_date = header and len(header.named("date")) > 1 and not header.repeats
    is_split = len(parts) > 1 and ((header and header.repeats) or (is_bare and not has_value_date))
    return [PdfLine.of(line.page, cells) for cells in parts] if is_split else [line]


def _is_whole_row(cells: list[Cell]) -> bool:
    return any(cell.kind == "date" for cell in cells) and any(cell.has_cents for cell in cells)


class _TableBuilder:
    def __init__(self) -> None:
        self.tables: list[PdfTable] = []
        self.table: PdfTable | None = None
        self.header: Header | None = None
        self.section, self.section_line = Section(), 0
        self.margin: float | None = None  # Where descriptions start.
        self.dates_left: float | None = None
        self.dated_page = 0  # The page of the last row, while its date may still carry down.

    def start(self, header: Header, line: PdfLine) -> None:
        if header is self.header:
            return
        old, self.header, self.table = self.header, header, None
        is_repeat = (
            old
            and old.lines[0].page < line.page
            and [c.field for c in old.columns] == [c.field for c in header.columns]
        )
        shift = header.columns[0].left - old.columns[0].left if old else 0
        self.margin = self.margin + shift if is_repeat and self.margin is not None else None
        self.dates_left = self.dates_left + shift if is_repeat and self.dates_left is not None else None
        if not is_repeat and line.number > self.section_line + 4:
            self.section = Section()

    def take(self, line: PdfLine, *, is_part: bool) -> None:
        if self.table and self.table.lines[-1].line.page != line.page:
            self.table = None
        summary = summary_of(line)
        if dates := self._dates(line, is_part):
            texts = [cell for cell in line.cells if cell.kind == "text" and _WORD.search(cell.text)]
            if not summary and not is_part:
                self.dates_left = dates[0].left
                self.margin = texts[0].left if texts else self.margin
            self._add(line, dates, summary).is_side_by_side |= is_part
            self.dated_page = line.page
        elif self._continues(line, summary):
            self._add(line, [], summary)
        else:
            self._interrupt(line, summary)
        if summary and summary.is_start and not dates and self.table and not any(row.dates for row in self.table.lines):
            self.dated_page, self.table.continues = 0, False
        if summary and summary.is_final and self.table:
            self.table, self.dated_page = None, 0

    def _add(self, line: PdfLine, dates: list[Cell], summary: LineSummary | None) -> PdfTable:
        if not self.table:
            self.table = PdfTable(self.header, self.section, continues=self.dated_page > 0)
            self.tables.append(self.table)
        self.table.lines.append(TableLine(line, dates, summary))
        if self.dated_page and line.figures and not summary:
            self.dated_page = line.page
        return self.table

    def _dates(self, line: PdfLine, is_part: bool) -> list[Cell]:
        """The line's own dates, as against any that its description mentions."""
        cells = line.cells
        at = next((at for at, cell in enumerate(cells) if cell.kind == "date"), None)
        if at is None:
            return []
        date, has_figure = cells[at], any(not cell.loose for cell in line.figures)
        if not has_figure and any(
            _RANGE.fullmatch(word.text) for cell in cells[at + 1 : at + 2] for word in cell.words[:1]
        ):
            return []
        columns = self.header.named("date") if self.header else []
        headed = [
            cell for cell in cells if cell.kind == "date" and any(cell.overlaps(c.left - 4, c.right) for c in columns)
        ]
        in_column = bool(headed) or (self.dates_left is not None and abs(date.left - self.dates_left) < 2 * line.size)
        if not in_column and not is_part:
            in_description = self.table and self.margin is not None and date.left > self.margin - line.size
            after_words = any(cell.has_cents or _WORD.search(cell.text) for cell in cells[:at])
            is_labelled = after_words and (self.header is not None or not has_figure or cells[at - 1].kind == "figure")
            if in_description or is_labelled or (not has_figure and self.dates_left is not None):
                return []
        beside = [date, *(cell for cell in cells[at + 1 : at + 2] if cell.kind == "date")]
        return headed if len(headed) > 1 or (headed and headed[0] is not date) else beside

    def _continues(self, line: PdfLine, summary: LineSummary | None) -> bool:
        """Whether an undated line is more of a description, or a row that shares the date above."""
        if not self.table and not self.dated_page:
            return False
        texts = [cell for cell in line.cells if cell.kind != "figure" or cell.loose]
        gap = line.gap_below(self.table.lines[-1].line) if self.table else 0
        if self.margin is None:
            if not self.table or gap > 3.5 or (section_of(line.text) and not line.figures and gap > 1.6):
                return False
            if texts and self.table.lines[-1].line.figures and texts[0].left < (self.dates_left or 0) + line.size:
                return False
            if texts and not summary and _WORD.search(texts[0].text):
                self.margin = texts[0].left
            return True
        is_aligned = any(-line.size < cell.left - self.margin < 2 * line.size for cell in texts[:2])
        if texts and texts[0].left < self.margin - line.size and len(texts[0].words) > 2:
            return False
        if any(not cell.loose for cell in line.figures):
            return (is_aligned or (not texts and self.table is not None)) and gap < 7
        if not self.table:
            return is_aligned and self.dated_page < line.page and section_of(line.text) is None
        is_set_apart = gap > 1.7 and (
            gap > 3 or line.cells[0].words[0].font != self.table.lines[-1].line.words[-1].font
        )
        if (is_set_apart or not is_aligned) and gap > 1.25 and section_of(line.text):
            return False
        is_in_date_column = not _WORD.search(line.text)  # Such as a year or a time of day.
        return gap < 4 if is_aligned else gap < 2 and (line.cells[0].left > self.margin or is_in_date_column)

    def _interrupt(self, line: PdfLine, summary: LineSummary | None) -> None:
        if self.table and summary and summary.is_final and line.gap_below(self.table.lines[-1].line) < 4:
            self.dated_page = 0
        self.dated_page *= not (summary and summary.is_start)
        self.table = None
        titles = (section_of(cell.text) for cell in line.cells[:2] if cell.kind == "text")
        if not summary and (section := next(filter(lambda found: found is not None, titles), None)) is not None:
            self.section, self.section_line = section, line.number
            self.dated_page *= self.dated_page < line.page


def _find_columns(table: PdfTable) -> bool:
    """Sort the table's figures into columns. Returns whether it is worth keeping."""
    rows = [row for row in table.lines if row.line.figures]
    if table.is_side_by_side or (table.header and table.header.repeats and all(len(r.line.figures) < 3 for r in rows)):
        for row in rows:
            row.figures = dict(enumerate([cell for cell in row.line.figures if cell.has_cents][-1:]))
        table.fields, table.is_named, table.is_side_by_side = ["amount"], table.header is not None, True
        return True
    plain = [row for row in rows if not row.summary or row.summary.may_be_row] or rows
    cells = [cell for row in plain for cell in row.line.figures if not cell.loose]
    headings = table.header.named(*FIGURE_FIELDS) if table.header else []
    cells += [
        cell
        for row in plain
        for cell in row.line.figures
        if cell.loose and any(cell.overlaps(h.left, h.right) for h in headings) and _may_be_money(cell, row)
    ]
    cells = cells or [cell for row in plain if row.dates for cell in row.line.figures if cell.has_cents]
    spans = _spans(cells)
    for row in rows:
        for cell in row.line.figures:
            if not cell.loose or _may_be_money(cell, row):
                overlaps = [min(right, cell.right) - max(left, cell.left) for left, right in spans]
                if overlaps and max(overlaps) > 0:
                    row.figures[overlaps.index(max(overlaps))] = cell
    _name_columns(table, spans)
    return bool(spans) or any(row.dates for row in table.lines)


def _may_be_money(cell: Cell, row: TableLine) -> bool:
    """A bare number is money if it is grouped in thousands, or if it is on a row's first line and not too long."""
    return cell.has_cents or not cell.text.isdigit() or (bool(row.dates) and len(cell.text) < 7)


def _spans(cells: list[Cell]) -> list[tuple[float, float]]:
    """The columns of some figures, as the stretch that all of a column's figures share."""
    spans: list[tuple[float, float]] = []
    for cell in sorted(cells, key=lambda cell: cell.right):
        if spans and cell.left < spans[-1][1]:
            spans[-1] = (max(spans[-1][0], cell.left), spans[-1][1])
        else:
            spans.append((cell.left, cell.right))
    return spans


def _name_columns(table: PdfTable, spans: list[tuple[float, float]]) -> None:
    rows = [row for row in table.lines if row.figures and not row.summary]
    if table.header:
        headings = table.header.named(*FIGURE_FIELDS)
        under = [table.header.over(*span) for span in spans]
        if len(spans) == len(headings) and all(column in headings for column in under):
            under = headings
        # Of several amounts, the last is in the account's currency.
        amounts = table.header.named("amount")
        table.fields = [c.field if c in headings and c not in amounts[:-1] else "other" for c in under]
        if "amount" not in table.fields and any(column in amounts for column in under):
            table.fields[max(at for at, column in enumerate(under) if column in amounts)] = "amount"
        table.is_named = any(name != "other" for name in table.fields)
        if table.is_named:
            return
    used = sorted({at for row in rows if row.dates for at in row.figures} or {at for row in rows for at in row.figures})
    if not any(len(row.figures) > 1 for row in rows):
        used = sorted(
            {at for row in rows for at in row.figures if at >= used[0] or spans[used[0]][0] - spans[at][1] < 90}
        )
    used = used[-3:]
    share_lines = any(len(row.figures.keys() & used) > 1 for row in rows)
    names: tuple[list[str], ...] = (
        [],
        ["amount"],
        ["amount", "balance"] if share_lines else ["debit", "credit"],
        ["debit", "credit", "balance"],
    )
    guesses = dict(zip(used, names[len(used)], strict=True))
    table.fields = [guesses.get(at, "other") for at in range(len(spans))]


def _split_where_dates_restart(table: PdfTable) -> list[PdfTable]:
    """One column of unsigned amounts may be several sections with no titles, each in date order."""
    if (
        table.fields != ["amount"]
        or table.is_side_by_side
        or any(c.marker for r in table.lines for c in r.figures.values())
    ):
        return [table]
    dated = [(at, row.dates[0].text) for at, row in enumerate(table.lines) if row.dates]
    cuts = [at for (_, before), (at, after) in pairwise(dated) if _is_earlier(after, before)]
    cuts += [at + 1 for at, row in enumerate(table.lines[:-1]) if row.summary and row.summary.kind == "total"]
    if len(cuts) >= _MOST_SECTIONS:
        return [table]
    return [
        PdfTable(
            table.header,
            table.section,
            table.continues and not start,
            table.lines[start:end],
            table.fields,
            table.is_named,
        )
        for start, end in pairwise(sorted({0, *cuts, len(table.lines)}))
    ]


def _is_earlier(text: str, other: str) -> bool:
    one, two = (date_candidates(with_year(date) if lacks_year(date) else date) for date in (text, other))
    return all(a < b for a, b in zip(one[:2], two[:2], strict=True) if a and b)
