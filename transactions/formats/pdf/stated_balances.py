"""The balances that a statement states, and the lines that hold a balance or a total and so are no transactions."""

import re
from functools import lru_cache
from itertools import pairwise, takewhile
from math import inf
from typing import NamedTuple

from core.text import fold_words
from transactions.formats.pdf.lines import MONTH, Cell, PdfLine
from transactions.formats.phrases import (
    SUMMARY_OR_PENDING_HINT,
    Summary,
    is_carried,
    may_be_merchant,
    may_be_reference,
    mentions_total,
    summary_kind,
)

# Hints are searched for in lower case, which is several times quicker than ignoring case.
_HINT = re.compile(
    SUMMARY_OR_PENDING_HINT.removeprefix("(?i)") + r"|bal\b|sum|totaal|amount (due|owing)|limit|movement|owe"
)
_OPENING = re.compile(
    r"(\w+ ){0,2}(opening|beginning|starting|previous|prior) (\w+ ){0,2}bal(ance)?\b(?! transfer).*|(amount"
    r"|balance) ow(ed|ing) at start.*"
)
_CLOSING = re.compile(
    r"(\w+ ){0,2}(closing|ending) (\w+ ){0,2}bal(ance)?\b(?! transfer).*|(balance this|(your "
    r"|current )?(new )?statement) "
    r"(statement|balance)\b.*|(amount|balance) ow(ed|ing) at end.*"
)
# These close a card's statement, but elsewhere may be today's balance or a section's total.
_MAYBE_CLOSING = re.compile(
    r"total( amount| balance| outstanding)?( due| owing)?|(current |total )?(outstanding|current|account) balance"
    r"|(balance|amount) (owing|outstanding|due)|totals? (at end of|for( the)?) period"
)
_DATED_BALANCE = re.compile(rf"(your |account )?balance (as )?(at|of|on)( (\d|{MONTH} \d).*)?")
_RUN_TOGETHER = re.compile(r"(?i)(opening|closing|balance|brought|carried)(?=[a-z]{7})")
_WRAPPED = re.compile(r"(?i)opening|beginning|starting|previous|closing|ending|new")
_WORD = re.compile(r"[^\W\d]{4}")


class LineSummary(NamedTuple):
    """`is_start` and `is_final` mark the balances that begin and end an account, and not just a page.

    `may_be_row` marks a label that a shop could have."""

    kind: Summary
    is_start: bool = False
    is_final: bool = False
    may_be_row: bool = False


class StatedBalance(NamedTuple):
    """`is_sure` is False where the label may mean something else, so that only a tie gives the figure any weight."""

    line: int
    figure: Cell
    is_carried: bool = False
    is_sure: bool = True


def summary_of(line: PdfLine) -> LineSummary | None:
    has_money = line.figures and (line.cells[-1].kind == "figure" or any(cell.has_cents for cell in line.figures))
    if not has_money or not _HINT.search(line.text.lower()):
        return None
    # What follows a row's amount may be a panel beside the table.
    texts = [
        cell.text
        for cell in takewhile(lambda cell: cell.loose or not cell.has_cents, line.cells)
        if cell.kind == "text"
    ]
    is_dated = any(cell.kind == "date" for cell in line.cells[:2])
    for text in texts[:2]:
        if kind := _kind(text):
            may_be_row = may_be_merchant(text) or may_be_reference(text) or (is_dated and not summary_kind(text))
            is_end = not is_carried(text) and not (may_be_row and is_dated)
            return LineSummary(
                kind, is_end and kind == "opening balance", is_end and kind == "closing balance", may_be_row
            )
    if not is_dated and any(mentions_total(text) or "totaling" in text.lower() for text in texts if len(text) < 70):
        return LineSummary("total", may_be_row=True)
    return None


def find_balances(lines: list[PdfLine]) -> tuple[list[StatedBalance], list[StatedBalance]]:
    """The opening and the closing balances, whether a label is beside its figure, over it or under it."""
    openings, closings = [], []
    for at, line in enumerate(lines):
        if not _HINT.search(line.text.lower()):
            continue
        for index, label in enumerate(line.cells):
            if label.kind != "text" or not _HINT.search(label.text.lower()):
                continue
            text = " ".join([*_wrapped_from(label, line, lines[at - 1]), label.text])
            kind, words = _kind(text), fold_words(text)
            is_dated = kind in (None, "total") and _DATED_BALANCE.fullmatch(words)
            if kind in (None, "total") and not is_dated and not _MAYBE_CLOSING.fullmatch(words):
                continue
            is_sure = kind in ("opening balance", "closing balance")
            is_sure &= not (line.cells[0].kind == "date" and (may_be_merchant(text) or may_be_reference(text)))
            figures = (
                [(line, cell) for cell in _beside(line.cells[index + 1 :])]
                or _over(label, line, lines[max(at - 2, 0) : at + 2])
                or _under(label, line, lines[at + 1 : at + 8])
            )
            found = [StatedBalance(own.number, cell, is_carried(text), is_sure) for own, cell in figures]
            openings += found if kind == "opening balance" or is_dated else []
            closings += found if kind != "opening balance" else []
    return openings, closings


@lru_cache(maxsize=4096)
def _kind(label: str) -> Summary | None:
    label = re.sub(r" ?\(?[A-Z]{0,2}[$£€]\)?$", "", label)
    label = _RUN_TOGETHER.sub(r"\1 ", label)
    if kind := summary_kind(label):
        return kind
    words = fold_words(label)
    if len(words.split()) > 9 or re.search(r"daily|average|minimum|points|reward", words):
        return None
    return "opening balance" if _OPENING.fullmatch(words) else "closing balance" if _CLOSING.fullmatch(words) else None


def _wrapped_from(label: Cell, line: PdfLine, above: PdfLine) -> list[str]:
    """The first word of a label that is set on two lines."""
    if not 0 < line.gap_below(above) < 1.7:
        return []
    return [
        cell.text for cell in above.cells if cell.overlaps(label.left, label.right) and _WRAPPED.fullmatch(cell.text)
    ]


def _beside(cells: list[Cell]) -> list[Cell]:
    """The last and the first of the figures before the next label. In a table, the balance is in the last column."""
    figures: list[Cell] = []
    for cell in cells:
        if cell.kind == "text" and _WORD.search(cell.text) and (figures or len(cell.words) > 1):
            break
        if cell.kind == "figure" and (cell.has_cents or not cell.text.isdigit() or cell is cells[-1]):
            figures.append(cell)
    return list(dict.fromkeys(figures[-1:] + figures[:1]))


def _over(label: Cell, line: PdfLine, near: list[PdfLine]) -> list[tuple[PdfLine, Cell]]:
    """The figure over a caption, if it is nearer to it than to any other words."""
    at = near.index(line)
    if not at or any(cell.kind != "figure" for cell in near[at - 1].cells):
        return []
    gaps = [lower.gap_below(upper) for upper, lower in pairwise(near)]
    is_nearest = all(gaps[at - 1] < 0.9 * gap for gap in gaps[: at - 1] + gaps[at:])
    return [
        (near[at - 1], cell) for cell in near[at - 1].cells if is_nearest and cell.overlaps(label.left, label.right)
    ]


def _under(label: Cell, line: PdfLine, below: list[PdfLine]) -> list[tuple[PdfLine, Cell]]:
    """The figure under a label, or the column of them in a summary of several accounts."""
    found: list[tuple[PdfLine, Cell]] = []
    for other in below:
        right = inf if label is line.cells[-1] and other is below[0] else label.right
        cells = [
            cell for cell in other.figures if cell.overlaps(label.left, right) and cell.has_cents and not cell.loose
        ]
        if cells and any(cell.kind == "text" and label.left - 1 < cell.left < cells[0].left for cell in other.cells):
            break  # It has a label of its own.
        is_past = other.gap_below(found[-1][0] if found else line) > 5 or (other.cells[0].kind == "date" and found)
        if is_past or (found and (not cells or mentions_total(other.text))):
            break
        found += [(other, cell) for cell in cells[:1]]
    return found
