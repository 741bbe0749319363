"""Checking the rows against the totals and counts that a statement states, which catch faults that cancel out."""

import re
from typing import NamedTuple

from core.money import to_decimal
from transactions.formats.pdf.lines import PdfLine
from transactions.formats.pdf.search import AccountReading

_SIDES = {
    1: re.compile(r"(?i)\b(credit|deposit|money in|paid in|addition)"),
    -1: re.compile(r"(?i)\b(debit|withdrawal|money out|paid out|subtraction)"),
}
_COUNT = re.compile(r"(?i)(?<![\d/.,-])(\d{1,4}) (?:item|credit|debit|deposit|withdrawal|check|cheque|transaction)")
_TOTAL = re.compile(r"(?i)\btotal")
_OTHER_PERIOD = re.compile(r"(?i)\b(year|ytd|to date|limit)")
_REVERSAL = re.compile(r"(?i)revers|refund|return|dishono|correction|adjust|rebate|waive")


class StatedTotal(NamedTuple):
    sign: int
    cents: int


def stated_totals(lines: list[PdfLine], everything: list[PdfLine]) -> set[StatedTotal]:
    """Every figure that is beside or under a label for money in or money out."""
    totals = set()
    for line in lines:
        has_figures = line.figures or any(other.figures for other in everything[line.number : line.number + 1])
        for at, label in enumerate(line.cells if has_figures else ()):
            signs = [sign for sign, side in _SIDES.items() if label.kind == "text" and side.search(label.text)]
            if len(signs) == 1 and len(label.words) <= 7:
                beside = [cell for cell in line.cells[at + 1 : at + 3] if cell.has_cents]
                below = (other for other in everything[line.number : line.number + 1] if other.cells[0].kind != "date")
                under = [cell for other in below for cell in other.figures if cell.overlaps(label.left, label.right)]
                totals |= {StatedTotal(signs[0], cell.cents) for cell in (beside or under)[:1]}
    return totals


def sums(reading: AccountReading) -> tuple[int, int]:
    amounts = [row.amount or 0 for row in reading.rows]
    return sum(amount for amount in amounts if amount > 0), -sum(amount for amount in amounts if amount < 0)


def meets_totals(reading: AccountReading, totals: set[StatedTotal]) -> bool:
    """Whether the statement states both the money in and the money out that were read."""
    money_in, money_out = sums(reading)
    return {StatedTotal(1, money_in), StatedTotal(-1, money_out)} <= totals


def shortfall_doubts(reading: AccountReading, lines: list[PdfLine], everything: list[PdfLine]) -> list[str]:
    """Running balances cannot show that rows are missing from either end, but totals above those of the rows do."""
    labelled = [line for line in lines if _TOTAL.search(line.text) and not _OTHER_PERIOD.search(line.text)]
    totals, (money_in, money_out) = stated_totals(labelled, everything), sums(reading)
    stated_in, stated_out = (max((one.cents for one in totals if one.sign == sign), default=-1) for sign in (1, -1))
    if meets_totals(reading, totals) or stated_in < money_in or stated_out < money_out:
        return []
    return [
        f"The statement gives {to_decimal(stated_in):,} of money in and {to_decimal(stated_out):,} out, where the rows "
        f"give {to_decimal(money_in):,} and {to_decimal(money_out):,}. Rows seem to be missing."
    ]


def total_doubts(reading: AccountReading, totals: set[StatedTotal], lines: list[PdfLine]) -> list[str]:
    """A total may be a page's or a section's. So only a pair that spans the whole statement is held against the rows,
    and a count only where its amount says which rows it counts."""
    doubts = []
    money_in, money_out = sums(reading)
    pairs = [cents for sign, cents in totals if sign == 1 and StatedTotal(-1, cents - money_in + money_out) in totals]
    # Some banks take a reversal off the side that it reverses.
    if any(pairs) and not any(cents == money_in or 0 < money_in - cents <= _reversed(reading) for cents in pairs):
        doubts.append(
            f"The statement gives {to_decimal(max(pairs)):,} of money in, where the rows give {to_decimal(money_in):,}."
        )
    groups = [[row.amount for row in table.rows if row.amount] for table in reading.tables]
    groups += [[row.amount for row in reading.rows if row.amount and row.amount * sign > 0] for sign in (1, -1)]
    for line in lines:
        if (figures := [cell for cell in line.figures if cell.has_cents]) and (count := _COUNT.search(line.text)):
            counted = {len(group) for group in groups if group and abs(sum(group)) == figures[0].cents}
            if counted and int(count[1]) not in counted:
                doubts.append(f"Line {line.number} counts {count[1]} transactions, where {min(counted)} were read.")
    return doubts


def _reversed(reading: AccountReading) -> int:
    return sum(abs(row.amount or 0) for row in reading.rows if _REVERSAL.search(row.source.line.text))
