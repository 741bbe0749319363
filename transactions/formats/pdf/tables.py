"""A table of lines that may be transactions. It is on one page, under one title."""

from dataclasses import dataclass, field
from functools import cached_property

from transactions.formats.pdf.headers import Header, Section
from transactions.formats.pdf.lines import Cell, PdfLine
from transactions.formats.pdf.stated_balances import LineSummary
from transactions.formats.tabular.headings import MONEY_FIELDS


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
        """Whether its title or headings say that it moves no money. A table with amounts and balances does."""
        if self.is_named and "balance" in self.fields and not {*self.fields}.isdisjoint(MONEY_FIELDS):
            return False
        return self.section.is_aside or bool(self.header and self.header.is_aside and self.is_named)

    @cached_property
    def first_date(self) -> Cell | None:
        return next((line.dates[0] for line in self.lines if line.dates), None)

    @cached_property
    def carries_dates(self) -> bool:
        """Whether an undated line may share the date above it. A lone date may only stand over a summary."""
        dated = [line for line in self.lines if line.dates and (self.is_named or not line.summary)]
        return self.continues or len(dated) > (not self.is_named)

    @cached_property
    def has_rows(self) -> bool:
        """Whether it has a figure that is no total or balance, with a date."""
        return any(line.figures and not line.summary and (line.dates or self.carries_dates) for line in self.lines)
