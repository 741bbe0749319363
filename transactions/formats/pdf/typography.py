"""How a statement's figures are set: which differ from their neighbours, and a fingerprint of the whole layout.

A bank's system sets every figure of a column alike. A person who types over one rarely matches its font, its size and
its baseline to a fraction of a point.
"""

import hashlib
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from core.text import fold_words
from transactions.formats.pdf.lines import Cell, PdfLine
from transactions.formats.pdf.page import Page, Word
from transactions.formats.pdf.page_reader import PageReading
from transactions.formats.source_document import ForgerySign

_BASELINE_POINTS = 0.35  # Printers' own formats round to 0.3.
# Text that was recognised from a scan has a size of its own for nearly every line.
_MOST_SIZES = 4
_FONT = ForgerySign("font", "a figure is in a font unlike its neighbours'")
_SIZE = ForgerySign("size", "a figure is of a size unlike its neighbours'")
_BASELINE = ForgerySign("baseline", "a figure is out of line with its row")


class _Figure(NamedTuple):
    """`pieces` are its runs of digits as they were drawn, which is more than one if part of it was typed over."""

    line: PdfLine
    cell: Cell
    pieces: list[Word]


def odd_type(pages: list[Page], found: PageReading) -> list[ForgerySign]:
    """One sign for each date, amount or balance that is set unlike the others in its column."""
    scanned = found.reading.source.scanned_pages if found.reading.source else []
    drawn = {
        page.number: _digits_by_baseline(page) for page in pages if not page.is_picture and page.number not in scanned
    }
    columns: dict[str, list[_Figure]] = defaultdict(list)
    for name, line, cell in _cells(found):
        if line.page in drawn:
            heights, digits = drawn[line.page]
            middle, left, right = round(cell.words[0].baseline), 2 * cell.left, 2 * cell.right
            near = digits[bisect_left(heights, middle - 2.5) : bisect_left(heights, middle + 2.5)]
            if pieces := [word for word in near if left <= word.left + word.right <= right]:
                columns[name].append(_Figure(line, cell, pieces))
    stated = columns.pop("stated", [])
    words = [figure.line.cells[0].words[0] for column in columns.values() for figure in column]
    if not words or len({_size(word) for word in words}) > _MOST_SIZES:
        return []

    odd: dict[Cell, tuple[_Figure, ForgerySign]] = {}
    for column in filter(_is_uneven, columns.values()):
        for figures, sign in (
            (_off_baseline(column), _BASELINE),
            (_unlike(column, _size, words), _SIZE),
            (_unlike(column, _family, words) + _in_second_copy(column), _FONT),
        ):
            odd |= {figure.cell: (figure, sign) for figure in figures}
    fonts = {word.font for page in pages for word in page.words if word.text.isalpha()} | {word.font for word in words}
    fonts |= {figure.pieces[0].font for column in columns.values() for figure in column if figure.cell not in odd}
    families = set(map(_family_of, fonts))
    for figure in stated:  # A summary's figures have no column, so they are held against the words around them.
        if len({piece.font for piece in figure.pieces}) > 1 or _family(figure.pieces[0]) not in families:
            odd[figure.cell] = figure, _FONT
    return [sign._replace(place=pages[figure.line.page - 1].place(cell.words)) for cell, (figure, sign) in odd.items()]


def layout_fingerprint(found: PageReading) -> str:
    """A digest of the first table's headings and where they start, and of the type that its rows are set in."""
    tables = [reading for account in found.accounts for reading in account.tables if reading.money]
    scanned = found.reading.source.scanned_pages if found.reading.source else []
    if not tables or tables[0].table.lines[0].line.page in scanned:
        return ""
    firsts = [row.source.line.cells[0].words[0] for table in tables for row in table.rows]
    header = tables[0].table.header
    headings = [fold_words(line.text) for line in header.lines] + [round(header.columns[0].left)] if header else []
    style = Counter((_family(word), _size(word)) for word in firsts).most_common(1)[0][0]
    return hashlib.sha256(repr((headings, style)).encode()).hexdigest()[:16]


def _cells(found: PageReading) -> Iterator[tuple[str, PdfLine, Cell]]:
    for account in found.accounts:
        for table in account.tables:
            for row in (row.source for row in table.rows if row.amount is not None):
                yield from (("date", row.line, cell) for cell in row.dates[:1])
                for at, cell in row.figures.items():
                    if at in table.money or at == table.balance:
                        yield "balance" if at == table.balance else "amount", row.line, cell
        for balance in filter(None, (account.opening, account.closing)):
            yield "stated", found.lines[balance.line - 1], balance.figure


def _is_uneven(column: list[_Figure]) -> bool:
    styles = {(p.font, p.size, p.baseline - f.line.cells[0].words[0].baseline) for f in column for p in f.pieces}
    return len(styles) > 1


def _digits_by_baseline(page: Page) -> tuple[list[float], list[Word]]:
    """The baselines of the words that may be figures, in order, and those words."""
    words = [word for word in page.words if not word.text.isalpha() and word.text.strip("$£€()+-.,")]
    words.sort(key=attrgetter("baseline"))
    return [word.baseline for word in words], words


def _family(word: Word) -> str:
    return _family_of(word.font)


@lru_cache(maxsize=256)
def _family_of(font: str) -> str:
    """Banks set some figures in bold, so weight and slant are left out."""
    return re.sub(r"(?i)[-,#].*|(semi|demi)?bold|italic|oblique|regular|medium|light|(ps)?mt\b|\W", "", font).lower()


def _size(word: Word) -> float:
    """A font with no name is a printer's own, and its size is only estimated."""
    return round(word.size, 1) if word.font else 0


def _unlike(column: list[_Figure], feature: Callable[[Word], Hashable], words: list[Word]) -> list[_Figure]:
    """The figures that differ from the rows' words or, in a column with a type of its own, from most of the column.

    A forger who mends the balances may have retyped most of a column, so its majority comes second.
    """
    counts = Counter([feature(piece) for figure in column for piece in figure.pieces])
    if len(counts) == 1:
        return []
    beside = {figure.cell: feature(figure.line.cells[0].words[0]) for figure in column}
    usual = Counter(map(feature, words)).most_common(1)[0][0]
    usual = usual if usual in counts else counts.most_common(1)[0][0]
    # Whole sections, such as a list of cheques, may be set smaller.
    rows = Counter(beside.values())
    return [
        figure
        for figure in column
        if any(feature(piece) != usual for piece in figure.pieces)
        and not (
            rows[beside[figure.cell]] > 2
            and {*map(feature, figure.line.words)} == {beside[figure.cell]} == {*map(feature, figure.pieces)}
        )
    ]


def _in_second_copy(column: list[_Figure]) -> list[_Figure]:
    """An editor embeds its own copy of the page's font. A few programs embed one for every line, which says nothing."""
    copies: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for figure in column:
        for piece in figure.pieces:
            copies[figure.line.page, piece.font.partition("#")[0]][piece.font] += 1
    odd = {
        (page, font) for (page, _), fonts in copies.items() if len(fonts) == 2 for font, _ in fonts.most_common()[1:]
    }
    return [figure for figure in column if any((figure.line.page, piece.font) in odd for piece in figure.pieces)]


def _off_baseline(column: list[_Figure]) -> list[_Figure]:
    """The figures that sit higher or lower against the start of their line than the column's do."""
    drops = {
        figure.cell: [piece.baseline - figure.line.cells[0].words[0].baseline for piece in figure.pieces]
        for figure in column
    }
    counts = Counter([round(own[0], 1) for own in drops.values()])
    if len(counts) > _MOST_SIZES + len(column) / 4:
        return []
    usual = 0.0 if 0.0 in counts else counts.most_common(1)[0][0]
    return [figure for figure in column if any(abs(drop - usual) > _BASELINE_POINTS for drop in drops[figure.cell])]
