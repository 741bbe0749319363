"""Gathering the lines that may be transactions into tables.

Nothing here decides what a figure means. Tables that hold no transactions are kept too, for the search to leave out.
"""

import re
from itertools import pairwise, zip_longest

from transactions.formats.dates import date_candidates
from transactions.formats.pdf.columns import find_columns
from transactions.formats.pdf.headers import Header, Section, find_headers, section_of
from transactions.formats.pdf.lines import Cell, PdfLine, spelt_in_full
from transactions.formats.pdf.stated_balances import LineSummary, summary_of
from transactions.formats.pdf.tables import PdfTable, TableLine
from transactions.formats.phrases import mentions_total

_WORD = re.compile(r"[^\W\d]{3}")
_RANGE = re.compile(r"(?i)to|through|thru|[-\u2013]")
_MOST_SECTIONS = 5


def find_tables(page_lines: list[PdfLine]) -> tuple[list[PdfLine], list[PdfTable]]:
    """The lines, numbered, and their tables. Rows that stand side by side become a line each."""
    headers = find_headers(page_lines)
    builder = _TableBuilder()
    lines: list[PdfLine] = []
    for at, whole in enumerate(page_lines):
        header = headers.get(whole)
        if not header and not (builder.header and builder.header.dates):
            _take_date_from_below(whole, page_lines[at + 1 : at + 4], has_header=builder.header is not None)
        if not whole.cells:
            continue
        parts = [whole] if header else _side_by_side(whole, builder.header)
        for line in parts:
            lines.append(line)
            line.number = len(lines)
            if header:
                builder.start(header, line)
            else:
                builder.take(line, is_part=len(parts) > 1)
    tables = [table for table in builder.tables if find_columns(table)]
    previous = None
    for table in tables:
        _drop_dates_of_descriptions(table)
        table.continues &= previous is not None and _has_columns_of(table, previous)
        previous = table if table.has_rows else previous
    return lines, [part for table in tables for part in _split_where_dates_restart(table)]


def _drop_dates_of_descriptions(table: PdfTable) -> None:
    """A second date starts a description, unless it has a heading or most rows have one."""
    dated = [line for line in table.lines if line.dates and not line.summary]
    has_headings = table.header is not None and len(table.header.dates) > 1
    if not has_headings and sum(len(line.dates) > 1 for line in dated) < 0.7 * len(dated):
        for line in dated:
            del line.dates[1:]


def _has_columns_of(table: PdfTable, previous: PdfTable) -> bool:
    edges = [cell.right for line in previous.lines for cell in line.figures.values()]
    lasts = (line.line.figures[-1] for line in table.lines if line.figures and not line.summary)
    return table.is_named or all(any(abs(cell.right - edge) < 20 for edge in edges) for cell in lasts)


def _take_date_from_below(line: PdfLine, below: list[PdfLine], *, has_header: bool) -> None:
    """A table with no column of dates prints each under its row's description, perhaps beside the balance."""
    if all(cell.loose for cell in line.figures) or line.cells[0].kind != "text":
        return
    for other, following in zip_longest(below, below[1:]):
        first, gap = other.cells[0], other.gap_below(line)
        has_figure = not all(cell.loose for cell in other.figures)
        is_under = first.kind == "date" and abs(first.left - line.cells[0].left) < line.size
        is_bare = all(cell.kind != "text" or cell.text.lower().startswith("bal") for cell in other.cells)
        is_close = gap < 1.7 and (not following or 1.2 * gap < following.gap_below(other)) and not summary_of(line)
        if is_under and gap <= 4.5 and ((has_header and not has_figure) or (is_bare and is_close and other.figures)):
            line.cells.insert(0, other.cells.pop(0))
            other.text = other.text.removeprefix(first.text).lstrip()
            return
        if has_figure:
            return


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
    has_value_date = header and len(header.dates) > 1 and not header.repeats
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
        self.last: PdfLine | None = None  # The line above, if it is a table's or a header's.
        self.margin: float | None = None  # Where descriptions start.
        self.text_lefts: list[float] = []  # Where each phrase of the last dated line starts.
        self.dates_left: float | None = None
        self.part_dates_lefts: set[int] = set()  # Where the dates start, while rows stand side by side.
        self.dated_page = 0  # The page of the last row, while its date may still carry down.
        self.headings_page = 0  # The page on which other headings have come since that row.

    def start(self, header: Header, line: PdfLine) -> None:
        self.last = line
        if header is self.header:
            return
        old, self.header, self.table = self.header, header, None
        if old and old.lines[0].page < line.page and old.fields == header.fields:
            shift = header.columns[0].left - old.columns[0].left
            self.margin, self.dates_left = (
                self.margin and self.margin + shift,
                self.dates_left and self.dates_left + shift,
            )
        else:
            self.margin = self.dates_left = None
            self.section = self.section if line.number <= self.section_line + 5 else Section()

    def take(self, line: PdfLine, *, is_part: bool) -> None:
        if self.last and self.last.page != line.page:
            self.table = self.last = None
        summary = summary_of(line)
        if summary and (summary.is_start or summary.is_final) and not self.table:
            self.section = Section()
            if summary.is_start and not self.last and not self.dated_page:  # Another statement may be set otherwise.
                self.margin = self.dates_left = None
        if dates := self._dates(line, is_part or self._is_last_of_parts(line)):
            self.part_dates_lefts = self.part_dates_lefts | {round(dates[0].left)} if is_part else set()
            # A date in a letterhead, with words but no figure, says nothing of a table's columns.
            if not is_part and (self.last or (not summary and (line.figures or self.header or len(line.cells) == 1))):
                texts = [cell for cell in line.cells if cell.kind == "text" and _WORD.search(cell.text)]
                self.dates_left = dates[0].left
                self.text_lefts = [cell.left for cell in line.cells if cell.kind == "text" and not summary]
                is_kept = self.table and any(abs(cell.left - (self.margin or 0)) < 1 for cell in line.cells[1:3])
                self.margin = texts[0].left if texts and not summary and not is_kept else self.margin
            self._add(line, dates, summary).is_side_by_side |= is_part
            self.dated_page, self.headings_page = line.page, 0
        elif self._continues(line, summary):
            first = line.cells[0]
            first.loose |= first.kind == "figure" and abs(first.left - (self.margin or 0)) < line.size
            self._add(line, [], summary)
        else:
            self._interrupt(line, summary)
        if summary and summary.is_start and not dates and self.table and not any(row.dates for row in self.table.lines):
            self.dated_page, self.table.continues = 0, False
        if summary and summary.is_final and self.table:
            self.table, self.last, self.dated_page = None, None, 0

    def _is_last_of_parts(self, line: PdfLine) -> bool:
        """Whether it is a row such as an odd cheque, alone on its line below those that stand side by side."""
        if not (self.part_dates_lefts and self.last and _is_whole_row(line.cells)):
            return False
        lefts = (cell.left for cell in line.cells if cell.kind == "date")
        is_alike = [cell.kind for cell in line.cells] == [cell.kind for cell in self.last.cells]
        return is_alike and any(abs(left - above) < line.size for left in lefts for above in self.part_dates_lefts)

    def _add(self, line: PdfLine, dates: list[Cell], summary: LineSummary | None) -> PdfTable:
        if not self.table:
            self.table = PdfTable(self.header, self.section, continues=self.dated_page > 0)
            self.tables.append(self.table)
        self.table.lines.append(TableLine(line, dates, summary))
        self.last = line
        if self.dated_page and line.figures and not summary:
            self.dated_page = line.page
        return self.table

    def _dates(self, line: PdfLine, is_part: bool) -> list[Cell]:
        """The line's own dates, as against any that a description or a label mentions."""
        found = [cell for cell in line.cells if cell.kind == "date"]
        if not found:
            return []
        date, at = found[0], line.cells.index(found[0])
        before, after = line.cells[:at], line.cells[at + 1 : at + 2]
        has_figure = any(not cell.loose for cell in line.figures)
        if not has_figure and after and _RANGE.fullmatch(after[0].words[0].text):
            return []
        columns = self.header.dates if self.header else []
        if headed := [cell for cell in found if [c for c in columns if cell.overlaps(c.left - 4, c.right)]]:
            return headed if len(headed) > 1 or headed[0] is not date else [date, *(c for c in after if c in found)]
        if not is_part and (self.dates_left is None or abs(date.left - self.dates_left) > 2 * line.size):
            follows_number = any(cell.kind == "figure" and cell.loose for cell in before)  # Such as a cheque's.
            if self.dates_left is not None and (
                not has_figure or (self.last and date.left > self.dates_left and not follows_number)
            ):
                return []
            starts_figures = not self.header and after and after[0].kind == "figure"
            if any(cell.has_cents or (_WORD.search(cell.text) and not starts_figures) for cell in before):
                return []
        return [date, *(cell for cell in after if cell in found)]

    def _continues(self, line: PdfLine, summary: LineSummary | None) -> bool:
        """Whether an undated line is more of a description, or a row that shares the date above."""
        if not self.table and not self.dated_page:
            return False
        texts = [cell for cell in line.cells if cell.kind != "figure" or cell.loose]
        has_figure = len(texts) < len(line.cells)
        gap = line.gap_below(self.last) if self.last else 0
        is_title = not has_figure and not re.search(r"\d{3}", line.text) and section_of(line.text) is not None
        if self.margin is None:
            follows_row = self.last and self.last.figures
            if not self.last or gap > 3.5 or (is_title and gap > 1.6):
                return False
            if texts and follows_row and texts[0].left < (self.dates_left or 0) + line.size:
                return False
            self.margin = None if summary else next((cell.left for cell in texts if _WORD.search(cell.text)), None)
            return True
        is_under_text = gap < 1.8 and not is_title and any(abs(line.cells[0].left - x) < 1 for x in self.text_lefts)
        if self.last and is_under_text and line.cells[0].left > (self.dates_left or 0) + line.size:
            return True
        if texts and texts[0].left < self.margin - line.size:
            section = None if has_figure else section_of(texts[0].text)
            if len(texts[0].words) > 2 or (section and section.sign and gap > 1.5):
                return False
        if self.last and not line.figures and len(texts) > 2 and gap > 1.7 and not any(c.kind == "date" for c in texts):
            self.headings_page = line.page
        if self.headings_page == self.dated_page == line.page:  # The headings of a table with no dates, such as fees.
            return False
        is_aligned = any(-line.size < cell.left - self.margin < 2 * line.size for cell in line.cells[:2])
        is_within = self.last is not None and gap < 2.2 and line.cells[0].left > self.margin
        if has_figure:
            return gap < 7 and (is_aligned or is_within or (not texts and self.last is not None))
        if not self.last:
            return is_aligned and self.dated_page < line.page and not is_title
        is_set_apart = gap > 3 or (gap > 1.7 and line.cells[0].words[0].font != self.last.cells[-1].words[-1].font)
        if is_title and gap > 1.25 and (is_set_apart or not is_aligned):
            return False
        is_in_date_column = gap < 2 and not _WORD.search(line.text)  # Such as a year or a time of day.
        return (is_aligned and gap < 4) or is_within or is_in_date_column

    def _interrupt(self, line: PdfLine, summary: LineSummary | None) -> None:
        if summary and (summary.is_start or (summary.is_final and self.last and line.gap_below(self.last) < 4)):
            self.dated_page = 0
        self.table = self.last = None
        titles = [section_of(cell.text) if cell.kind == "text" else None for cell in line.cells]
        if {1, -1} <= {title.sign for title in titles if title}:  # The labels of a summary, side by side.
            self.section = Section()
            return
        for section in [title for title in titles[:2] if title is not None][:1]:
            # A title may come with its section's count and total, but a total that follows a section is no title.
            if not summary or not mentions_total(line.cells[0].text):
                self.section, self.section_line = section, line.number
                self.dated_page *= self.dated_page < line.page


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
    one, two = (date_candidates(spelt_in_full(date)) for date in (text, other))
    return all(a < b for a, b in zip(one[:2], two[:2], strict=True) if a and b)
