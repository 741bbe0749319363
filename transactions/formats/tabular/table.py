"""Finding the table in a grid: the titles above it, its header if it has one, and its body."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from core.text import fold_words
from transactions.formats.amounts import is_amount
from transactions.formats.dates import is_date
from transactions.formats.phrases import LEDGER_WORD, mentions_total, summary_kind
from transactions.formats.reading import Layout, ReadError
from transactions.formats.tabular.grid import Record, cells_of, is_empty_line
from transactions.formats.tabular.headings import is_header

_TOP_LINES = 100
_SAMPLE_ROWS = 300
_DATE_SHAPE = re.compile(r"\d{1,4}([-/.])\w{1,9}\1\w{2,4}")


@dataclass(frozen=True)
class Table:
    titles: pl.DataFrame
    header_line: int | None
    headers: list[str]
    body: pl.DataFrame
    mapping: dict[str, int] | None = None  # Known beforehand, for a table that was made from another.

    @cached_property
    def sample(self) -> list[list[str]]:
        """Rows from the top and from throughout the body; only those that look like transactions, if any do."""
        step = max(self.body.height // _SAMPLE_ROWS, 1)
        spread = pl.concat([self.body.head(_SAMPLE_ROWS // 3), self.body[_SAMPLE_ROWS // 3 :].gather_every(step)])
        rows = [cells for _, cells in cells_of(spread) if any(cells)]
        return [cells for cells in rows if is_transaction(cells)] or rows

    @property
    def has_known_header(self) -> bool:
        return is_header(self.headers)

    @cached_property
    def is_ledger(self) -> bool:
        """Whether this is a report from a business's own books, where a debit to the bank account is money in."""
        titles = (text for _, cells in cells_of(self.titles.head(20)) for text in cells)
        sources = (
            row[at] for at, name in enumerate(self.headers) if fold_words(name) == "source" for row in self.sample
        )
        return any(LEDGER_WORD.fullmatch(fold_words(text[:80])) for text in {*self.headers, *titles, *sources})

    @property
    def transaction_count(self) -> int:
        """An estimate, from the sample."""
        return self.body.height if any(map(is_transaction, self.sample)) else 0

    def layout(self, mapping: dict[str, int]) -> Layout:
        if self.header_line:
            # A ledger may have a bank's headings, and a mapping remembered for one would turn the other's signs.
            shape = ["ledger"] * self.is_ledger + [fold_words(name) for name in self.headers]
        else:
            kinds = ({_kind(text) for text in column if text} for column in zip(*self.sample, strict=True))
            shape = [max(found, default="text") for found in kinds]
        signature = hashlib.sha256("|".join(shape).rstrip("|").encode()).hexdigest()[:32]
        return Layout(signature, self.headers, self.sample[:8], mapping)


def _kind(text: str) -> str:
    return "date" if is_date(text) and not is_amount(text) else "number" if is_amount(text) else "text"


def is_transaction(cells: list[str]) -> bool:
    """Whether the cells hold a date and, apart from it, an amount."""
    dated = next((index for index, text in enumerate(cells) if len(text) > 4 and is_date(text)), None)
    return dated is not None and any(is_amount(text) for index, text in enumerate(cells) if text and index != dated)


def top_lines(grid: pl.DataFrame) -> list[Record]:
    top = cells_of(grid.head(50 * _TOP_LINES).filter(~is_empty_line()).head(_TOP_LINES))
    if not top:
        raise ReadError("The file is empty.")
    return top


def find_table(grid: pl.DataFrame) -> Table:
    top = top_lines(grid)
    first = _first_transaction(top)
    above = top if first is None else top[:first]
    named = [record for record in above if is_header(record[1])] or [record for record in top if is_header(record[1])][
        :1
    ]
    if named and (named[-1] in above or top.index(named[-1]) <= 3 + (first or 0)):
        return table_under(grid, named[-1])
    if first is None:
        return table_under(grid, max(top, key=lambda record: sum(map(bool, record[1]))))
    filled = sum(map(bool, top[first][1]))
    for record in reversed(above[-3:]):
        names = [text for text in record[1] if text]
        if len(names) >= max(2, filled - 1) and all(_kind(text) == "text" for text in names):
            return table_under(grid, record)
    start = int(grid["line"].search_sorted(top[first][0]))
    return Table(grid[:start], None, [""] * (grid.width - 1), grid[start:])


def table_under(grid: pl.DataFrame, header: Record) -> Table:
    line, names = header
    at = int(grid["line"].search_sorted(line))
    return Table(grid[:at], line, names, grid[at + 1 :])


def _first_transaction(top: list[Record]) -> int | None:
    """The first row with as many cells as the transactions, so that "Balance on;01.02.2026;5,00" stays a title."""
    filled = {at: sum(map(bool, cells)) for at, (_, cells) in enumerate(top) if is_transaction(cells)}
    if not filled:
        return None
    usual = sorted(filled.values())[len(filled) // 2]
    model = top[next(at for at in reversed(filled) if filled[at] == usual)][1]
    dated = next(index for index, text in enumerate(model) if len(text) > 4 and is_date(text))
    for at, (_, cells) in enumerate(top):
        if at in filled and is_date(cells[dated]) and not (filled[at] < usual and any(map(summary_kind, cells))):
            return at
        # A first row with a mistyped or pending date, or no amount, is still a row, and must not pass for a title.
        alike = all(is_amount(text) == is_amount(other) for text, other in zip(cells, model, strict=True) if other)
        is_row = (
            _DATE_SHAPE.fullmatch(cells[dated])
            or is_date(cells[dated])
            or (alike and any(map(is_amount, cells)) and usual > 2 and sum(map(bool, cells)) >= usual - 1)
        )
        has_figure = any(map(is_amount, cells)) or sum(map(bool, cells)) >= max(usual, 3)
        lacks_only_figures = sum(map(bool, cells)) > 1 and all(
            other and _kind(text) == _kind(other) for text, other in zip(cells, model, strict=True) if text
        )
        if is_row and (has_figure or lacks_only_figures) and not any(map(mentions_total, cells)):
            return at
    return next(iter(filled))
