"""What a PDF statement says around its table: the account, the period, and the opening and closing balances."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from operator import itemgetter
from typing import TypeVar

from core.text import fold_words
from transactions.formats.currencies import currency_code
from transactions.formats.dates import Order, date_candidates, is_date
from transactions.formats.pdf.layout import figures_in, leading_date, with_year
from transactions.formats.pdf.pages import PdfLine, Word
from transactions.formats.phrases import Summary, is_carried, summary_kind
from transactions.formats.reading import ReadError

T = TypeVar("T")

_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_MONTH = r"[^\W\d]{3,12}\.?"
_DATE = (
    rf"\d{{4}}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|{_DAY}[ -]?{_MONTH},?[ -]?\d\d(?:\d\d)?"
    rf"|{_MONTH} {_DAY}(?:, ?| )\d{{4}}"
)
_PERIOD = re.compile(
    rf"\b({_DATE}|{_DAY} {_MONTH}|{_MONTH} {_DAY}) ?(?:to|through|thru|until|bis|au|t/m|al"
    rf"|[-\u2013\u2014]) ?({_DATE})\b",
    re.I,
)
_ACCOUNT = re.compile(
    r"(?i)\b(?:(?:account|acct|a/c|konto) ?(?:number|no\.?|nr\.?|#|nummer)"
    r"|iban):? ?((?:[A-Z]{2}\d\d ?[A-Z]{0,4} ?)?\d[\d -]{3,28}\d)\b(?![.,/]\d)"
)
_CARD = re.compile(
    r"(?i)minimum (monthly )?(payment|repayment|amount|due)|payment due date|credit limit.*available credit"
    r"|total credit line"
)
_AMOUNT_DUE = re.compile(r"total( amount| balance| outstanding)?( due)?|(current )?outstanding balance|current balance")


@dataclass(frozen=True)
class StatedBalance:
    line: int
    text: str
    is_carried: bool


class PdfFacts:
    def __init__(self, lines: list[PdfLine]) -> None:
        self.lines = lines
        self.text = "\n".join(line.text for line in lines)
        self.middles: dict[Order, date] = {}
        self.is_card = _CARD.search(self.text) is not None
        self.dates = [found for found in re.findall(rf"\b(?:{_DATE})\b", self.text) if is_date(found)]
        self.openings, self.closings = self._balances("opening balance"), self._balances("closing balance")
        self.accounts = [(line.number, found[1]) for line in lines if (found := _find_account(line))]
        self.periods = [
            (line.number, found.groups())
            for line in lines
            if (found := _PERIOD.search(line.text[:300])) and is_date(found[2]) and not _is_about_a_row(line)
        ]

    def account(self, line: int) -> str | None:
        number = _nearest_above(self.accounts, line)
        return number and number.replace(" ", "")

    def currency(self) -> str | None:
        """The currency that a heading or label names, or else the sign that most amounts carry."""
        named = re.findall(
            r"(?:\(|(?i:currency|amount|balance|betrag|montant) ?:? ?(?:in |en )?)([A-Z]{2,3}|[£€])(?!\w| ?\d)",
            self.text,
        )
        signs = re.findall(r"(?:\b[A-Z]{1,2})?\$|[£€]", self.text)
        found = Counter([code for name in named if (code := currency_code(name))] or map(currency_code, signs))
        return found.most_common(1)[0][0] if found else None

    def _balances(self, kind: Summary) -> list[StatedBalance]:
        """Every figure labelled as this kind of balance, whether the label is beside it or above it."""
        found = []
        for line, below in zip(self.lines, [*self.lines[1:], None], strict=True):
            figures = figures_in(line)
            for label in (label for label in _labels(line, figures) if self._kind(label.text) == kind):
                beside = [word for word in figures if word.left >= label.right - 1][:1]
                under = (
                    [w for w in figures_in(below) if w.left < label.right and label.left < w.right]
                    if below and not beside
                    else []
                )
                # On a line of the table, the figure that counts is in the last column.
                last = [word for word in figures[-1:] if beside and word != beside[0]]
                found += [
                    StatedBalance(line.number, word.text, is_carried(label.text))
                    for word in (beside or under[:1]) + last
                ]
        return found

    def _kind(self, label: str) -> Summary | None:
        label = re.sub(r" ?\(?[A-Z]{0,2}[$£€]\)?$", "", label)
        return "closing balance" if self.is_card and _AMOUNT_DUE.fullmatch(fold_words(label)) else summary_kind(label)

    def period(self, line: int, order: Order) -> tuple[date, date] | None:
        """The period of the statement that a line is in. One file may hold several statements."""
        first, last = _nearest_above(self.periods, line) or ("", "")
        if not (end := date_candidates(last).under(order)):
            return None
        starts = (
            date_candidates(text).under(order)
            for text in (first, with_year(first, end.year), with_year(first, end.year - 1))
        )
        return next(((start, end) for start in starts if start and start <= end), None)

    def middle(self, line: int, order: Order) -> date:
        """The middle of the statement period around this line, for giving a year to dates that lack one."""
        if period := self.period(line, order):
            return period[0] + (period[1] - period[0]) / 2
        if order not in self.middles:
            self.middles[order] = self._middle_of_all(order)
        return self.middles[order]

    def _middle_of_all(self, order: Order) -> date:
        # Two dates side by side, as in "18 Feb 16 Feb", look like one with a short year.
        texts = [text for text in self.dates if re.search(r"\d{4}", text)] or self.dates
        days = sorted(day for text in texts if (day := date_candidates(text).under(order)))
        months = (date_candidates(f"28 {text}").dmy for text in re.findall(rf"\b{_MONTH},? \d{{4}}\b", self.text))
        days = days or sorted(filter(None, months))
        if not days:
            raise ReadError("The statement's dates have no year, and it states no period.")
        # A statement is dated at its period's end.
        return days[len(days) // 2] - timedelta(100)


def _nearest_above(found: list[tuple[int, T]], line: int) -> T | None:
    """The last thing found above a line, or else the first below it."""
    return found[max(bisect(found, line, key=itemgetter(0)) - 1, 0)][1] if found else None


def _find_account(line: PdfLine) -> re.Match[str] | None:
    """The account that a label names. A description, such as "Transfer to account no 12345", names another."""
    found = _ACCOUNT.search(line.text)
    return (
        None
        if not found or _is_about_a_row(line) or re.search(r"(?i)\b(to|from|linked) $", line.text[: found.start()])
        else found
    )


def _is_about_a_row(line: PdfLine) -> bool:
    return bool(figures_in(line) and leading_date(line.words, line.height)) or "interest" in line.text.lower()


def _labels(line: PdfLine, figures: list[Word]) -> list[Word]:
    """The line's phrases, less any figures in them."""
    words = [word for word in line.words if not any(f.left <= word.left and word.right <= f.right for f in figures)]
    return PdfLine(line.number, line.page, line.top, line.height, words).phrases()
