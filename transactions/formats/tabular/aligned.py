"""Splitting fixed-width text, where only a value's position shows which column it is in."""

import re
from collections.abc import Iterable, Iterator

from transactions.formats.amounts import is_amount
from transactions.formats.dates import is_date
from transactions.formats.tabular.headings import is_header, parse_heading

Piece = re.Match[str]

_PIECE = re.compile(r"\S+(?:\s\S+)*")


def split_at_gaps(line: str) -> list[str]:
    return _PIECE.findall(line) or [""]


def aligned_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    """Each line's cells. Below a header that they line up with, cells keep their columns when others are empty."""
    headings: list[Piece] = []
    for line in lines:
        cells = split_at_gaps(line)
        if not cells[0][:1].isdigit() and is_header(cells):
            headings = list(_PIECE.finditer(line))
        placed = _cells_by_position(line, headings) if headings else None
        is_complete = len(cells) == len(headings) and not (placed and _has_gap_in_words(placed, cells))
        yield placed if placed and not is_complete else cells


def _has_gap_in_words(placed: list[str], cells: list[str]) -> bool:
    """Whether the line has an empty cell, though a wide gap inside its text gives it one piece per heading."""
    return [text for text in placed if is_amount(text)] == [text for text in cells if is_amount(text)] and all(
        text in placed for text in cells if is_date(text)
    )


def _cells_by_position(line: str, headings: list[Piece]) -> list[str] | None:
    """Put each piece under its heading. None if an amount would share a cell, since the line is then not aligned."""
    columns: dict[Piece, list[str]] = {heading: [] for heading in headings}
    for piece in _PIECE.finditer(line):
        columns[_heading_over(piece, headings)].append(piece[0])
    for heading, texts in columns.items():
        is_wordy = parse_heading(heading[0]).ranks.keys() & {"description", "payee"}
        if (is_wordy or len(texts) > 1) and any(re.search(r"[.,]\d\d\b", text) and is_amount(text) for text in texts):
            return None
    return [" ".join(texts) for texts in columns.values()]


def _heading_over(piece: Piece, headings: list[Piece]) -> Piece:
    """The heading that a figure overlaps, or else the last that starts before it."""
    nearest = max(headings, key=lambda heading: min(piece.end(), heading.end()) - max(piece.start(), heading.start()))
    if is_amount(piece[0]) and piece.start() < nearest.end() and nearest.start() < piece.end():
        return nearest
    return next((heading for heading in reversed(headings) if heading.start() <= piece.start() + 1), headings[0])
