"""What a statement says around its tables: its accounts, currency and period, and whether its balance is a debt."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

from core.account_numbers import MIN_DIGITS, visible_digits
from transactions.formats.currencies import currency_code
from transactions.formats.dates import Order, date_candidates, is_date
from transactions.formats.pdf.lines import DAY, MONTH, PdfLine, with_year
from transactions.formats.pdf.stated_balances import find_balances
from transactions.formats.pdf.tables import PdfTable
from transactions.formats.reading import ReadError

T = TypeVar("T")

_DATE = (
    rf"\d{{4}}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|{DAY}[ -]?{MONTH},?[ -]?\d\d(?:\d\d|(?!,? \d{{4}}\b))"
    rf"|{MONTH} ?{DAY}(?:(?:, ?| )\d{{4}}|/\d\d)"
)
_TWO_DIGITS = re.compile(r"\d\d")
_DATES = re.compile(rf"\b(?=\d|[A-Za-z]{{3,12}}\.? ?\d)(?:{_DATE})\b")
_MONTHS = re.compile(rf"\b{MONTH},? \d{{4}}\b")
_PERIOD = re.compile(
    rf"\b(?=\d|[a-z]{{3,12}}\.? ?\d)({_DATE}|{DAY} {MONTH}|{MONTH} {DAY})(?: [\[(]\S{{3,12}}[\])])?"
    rf" ?(?:(?:to|through|thru|until|bis|au|t/m|al):?|[-\u2013\u2014])? ?({_DATE})\b",
    re.I,
)
_STARTS = re.compile(
    r"(?i)\b(statement|period|listing) (starts?|begins|start date|from)|^(start|opening) date|^from:?$"
)
_ENDS = re.compile(r"(?i)\b(statement|period|listing) (ends?|ending|end date|to|date)\b|^(end|closing) date|^to:?$")

_LABEL_HINT = re.compile(
    r"number|no\b|nr\b|acc|a/c|konto|iban|bsb|name|statement|period|listing|date|card|for\b|holder|borrower|from|to:?$"
)
_ACCOUNT_LABEL = re.compile(
    r"(?i)(?<!to )(?<!from )(?<!linked )\b(?:(?:account|acct?|a/c|konto|loan|contract|saver|(?:opt"
    r"|max)imiser) ?(?:number|no\b\.?|nr\b\.?|#|nummer)"
    r"|iban|(?:(?:primary )?account|acct|a/c)(?=:| \d| ending)"
    r"|^(?:loan |card |bsb ?[/&] ?)?(?:account|acct?|a/c)$)(?: ending(?: in)?)?:?"
)
_CARD_LABEL = re.compile(r"(?i)^(?:card|membership) (?:number|no\b\.?|ending(?: in)?):?")
_BSB_LABEL = re.compile(r"(?i)\b(?:bsb|branch (?:number|no\b))(?: (?:number|no\b\.?))?(?: \(bsb\))?:?")
_NUMBER = re.compile(r"(?:[A-Z]{2}\d\d ?[A-Z]{0,4} ?|[A-Z]{1,3}-?(?=\d{6}))?[\dxX*•][\dxX*• -]{2,28}\d\b(?![.,/]\d)")
_BSB = re.compile(r"\d{3}[- ]?\d{3}\b")
_MASKED = re.compile(r"(?<!\w)[xX*•]{3,}[- ]?\d{4,}\b|(?:(?<=ing - )|(?<=ings - )|(?<=ount - ))\d{6,}\b")
_NUMBERED_TITLE = re.compile(
    r"(?i)(?!.*\b(?:to|from|linked|call)\b)[^:]{0,40}"
    r"(?:saver|savings|everyday|checking|loan|overdraft)[ #-]+(\d{6,12})$"
)
_PRODUCT = re.compile(
    r"(?i)\b(sav(er|ings?)|checking|chequing|cheque|everyday|transaction account|offset|money market|loan)\b"
)
_NO_PRODUCT = re.compile(r"(?i)summary|total|balance|:|\b(your|the|for|to|of)\b|\d[.,]\d\d")

_CURRENCY = re.compile(
    r"(?=[(A-Zabcm])(?:(?:\(|(?<!oreign )(?i:currency|amount|balance|betrag|montant)s? ?:? ?(?:are )?(?:in |en )?)"
    r"([A-Z]{2,3}|[£€])(?!\w| ?\d)|^([A-Z]{3}) (?i:account|statement|balance|wallet)\b)"
)
_DEBT = re.compile(
    r"min(imum|\.)? (monthly )?(payment|repayment|amount|due)|payment due|total credit line|cash advance"
    r"|(balance|amount) (owing|owed|outstanding)|outstanding balance|(credit|charge) card|card ?member|\bredraw\b"
    r"|\bloan (statement|account|number|balance|term|amount)|(home|business|equipment|personal|term) loan|\bmortgage"
    r"|repayment (amount|due)|amount financed"
)
# An overdraft has these too, but prints a debt with a minus sign.
_LIMIT = re.compile(r"credit limit|available credit")
_DEPOSIT_ACCOUNT = re.compile(r"overdraft|everyday|transaction account|checking|offset account|\bsaver\b")
_PAGE_OF = re.compile(r"(?i)\b(?<!on )(?<!see )(?<!to )page (\d{1,3})(?: ?(?:of|/) ?(\d{1,3}))?\b")


class StatementDetails:
    """Lists of findings hold each one's line number first, and are in the order of their lines."""

    def __init__(self, lines: list[PdfLine], tables: list[PdfTable], page_count: int) -> None:
        self.lines, self.page_count = lines, page_count
        in_rows = {row.line for table in tables if table.has_rows for row in table.lines if not row.summary}
        self.outside = [line for line in lines if line not in in_rows]
        self._numbered = [line for line in self.outside if _TWO_DIGITS.search(line.text)]
        cells = ((line, at, cell) for line in self.outside for at, cell in enumerate(line.cells))
        self._labels = [
            found for found in cells if len(found[2].words) < 14 and _LABEL_HINT.search(found[2].text.lower())
        ]
        self.openings, self.closings = find_balances(lines)
        self._dated = {line: found for line in self._numbered if (found := _DATES.findall(line.text))}
        self.dates = [text for found in self._dated.values() for text in found if is_date(text)]
        self.accounts = self._accounts()
        self.periods = self._periods()
        named = (
            (line, found) for line in self.outside if len(line.text) < 120 for found in _CURRENCY.findall(line.text)
        )
        self.currencies = [(line.number, code) for line, found in named if (code := currency_code("".join(found)))]
        self._middles: dict[Order, date] = {}

    def labelled(self, label: re.Pattern[str]) -> Iterator[tuple[int, list[str]]]:
        """Each line with the label, and the texts that may be its value: after it, and under it."""
        for line, at, cell in self._labels:
            if found := label.search(cell.text):
                rest = [cell.text[found.end() :], *(other.text for other in line.cells[at + 1 :])]
                below = [other for other in self.lines[line.number : line.number + 2] if other.gap_below(line) < 2.6]
                under = [" ".join(c.text for c in other.cells if c.overlaps(cell.left, cell.right)) for other in below]
                yield line.number, [" ".join(rest).strip(" :"), *filter(None, under)][:2]

    def owed_cost(self, first: int, last: int) -> float:
        """What it costs to read some lines as a card's or a loan's. Labels count, and adverts' sentences do not."""
        phrases = (
            c.text for line in self.outside if first <= line.number <= last for c in line.cells if len(c.words) <= 7
        )
        text = "\n".join(dict.fromkeys(phrases)).lower()
        signs = len({found[0] for found in _DEBT.finditer(text)})
        has_limit, is_deposit = bool(_LIMIT.search(text)), bool(_DEPOSIT_ACCOUNT.search(text))
        if not signs:
            return 0.25 if has_limit and not is_deposit else 2
        return -3 if signs + has_limit - is_deposit > 1 else 0.25 if is_deposit and signs == 1 else -1

    def title(self, first: int, last: int) -> str | None:
        """The most prominent name of a product between two lines, such as "Business Saver"."""
        cells = [cell for line in self.outside if first <= line.number <= last for cell in line.cells]
        names = [c for c in cells if len(c.words) <= 6 and _PRODUCT.search(c.text) and not _NO_PRODUCT.search(c.text)]
        best = max(reversed(names), key=lambda cell: round(cell.words[0].size), default=None)
        return _MASKED.sub("", best.text).strip(" -") if best else None

    def currency(self, first: int, last: int) -> str | None:
        """The currency last named between two lines, or else the one that the whole file names or shows most."""
        named = [code for line, code in self.currencies if first <= line <= last]
        return named[-1] if named else self._usual_currency

    @cached_property
    def _usual_currency(self) -> str | None:
        """A few amounts in a currency are foreign purchases. It is the account's if balances or most rows are in it."""
        balances = [b.figure.currency for b in self.openings + self.closings if b.is_sure and b.figure.currency]
        rows = [line.figures[-1].currency for line in self.lines if line.figures and line.cells[0].kind == "date"]
        found = Counter([code for _, code in self.currencies] or balances or rows).most_common(1)
        return found[0][0] if found else None

    @cached_property
    def _page_numbers(self) -> list[tuple[int, int, int]]:
        """The page in the file, the printed number and the printed count, of lines such as "Page 2 of 3"."""
        numbered = ((line.page, _PAGE_OF.search(line.text)) for line in self.outside)
        return [(page, int(found[1]), int(found[2] or 0)) for page, found in numbered if found]

    @property
    def first_page(self) -> int:
        """Where the file should start, by its page numbers. It is below 1 if pages are missing."""
        return next((page - number + 1 for page, number, _ in self._page_numbers), 1)

    @property
    def last_page(self) -> int:
        """Where the file should end, by its page numbers, or 0 if they do not say."""
        return max((page + count - number for page, number, count in self._page_numbers if count), default=0)

    def period(self, line: int, order: Order) -> tuple[date, date] | None:
        """The period of the statement that a line is in. One file may hold several statements."""
        first, last = nearest_above(self.periods, line) or ("", "")
        if not (end := date_candidates(last).under(order)):
            return None
        spellings = (first, with_year(first, end.year), with_year(first, end.year - 1))
        starts = (date_candidates(text).under(order) for text in spellings)
        return next(((start, end) for start in starts if start and start <= end), None)

    def statement_date(self, line: int, order: Order) -> date | None:
        return date_candidates(nearest_above(self._ends, line) or "").under(order)

    def middle(self, line: int, order: Order) -> date:
        """The middle of the statement period around this line, for giving a year to dates that lack one."""
        if period := self.period(line, order):
            return period[0] + (period[1] - period[0]) / 2
        if order not in self._middles:
            self._middles[order] = self._median_date(order)
        # A statement is dated at its period's end.
        return (self.statement_date(line, order) or self._middles[order]) - timedelta(120)

    def states_year(self) -> bool:
        """Whether a year is printed with a month anywhere. A year alone may be a copyright's."""
        return bool(self.dates) or any(_DATES.search(line.text) or _MONTHS.search(line.text) for line in self.lines)

    def _median_date(self, order: Order) -> date:
        text = "\n".join(line.text for line in self.lines)
        texts = self.dates or [found for found in _DATES.findall(text) if is_date(found)]
        # Two dates side by side, as in "18 Feb 16 Feb", look like one with a short year.
        texts = [found for found in texts if re.search(r"\d{4}", found)] or texts
        if days := sorted(day for found in texts if (day := date_candidates(found).under(order))):
            return days[len(days) // 2]
        months = (date_candidates(f"28 {found}").dmy for found in _MONTHS.findall(text))
        years = (date(int(year), 10, 30) for year in re.findall(r"(?<![\d/.,$-])20[0-4]\d(?![\d/.,-])", text))
        if not (days := sorted(filter(None, months)) or sorted(years)):
            raise ReadError("The statement's dates have no year, and it states no period.")
        return days[len(days) // 2]

    def _periods(self) -> list[tuple[int, tuple[str, str]]]:
        periods = [
            (line.number, (found[1], found[2]))
            for line in self._dated
            if (found := _PERIOD.search(line.text[:300]))
            and is_date(found[2])
            and (is_date(found[1]) or is_date(with_year(found[1])))
            and (found.end(1) + 1 < found.start(2) or "-" in found[0] or re.search(r"(?i)period", line.text))
            and not re.search(r"(?i)interest|\bfees?\b|summary during|offer|promo", line.text)
        ]
        starts = self._labelled_dates(_STARTS)
        labelled = [
            (line, (start, end))
            for line, start in starts
            if (end := next((e for at, e in self._ends if at >= line), None))
        ]
        # A file may join several banks' statements, so a page with no labelled dates may still name its period.
        pages = {self.lines[line - 1].page for line, _ in labelled}
        lines = ((self.lines[found[0] - 1], found) for found in periods)
        named = [found for line, found in lines if "period" in line.text.lower() and line.page not in pages]
        return sorted(labelled + named) if labelled else periods

    @cached_property
    def _ends(self) -> list[tuple[int, str]]:
        return self._labelled_dates(_ENDS)

    def _labelled_dates(self, label: re.Pattern[str]) -> list[tuple[int, str]]:
        found = ((line, next(filter(None, map(_DATES.match, values)), None)) for line, values in self.labelled(label))
        return [(line, day[0]) for line, day in found if day and is_date(day[0])]

    def _accounts(self) -> list[tuple[int, str]]:
        """Each account number, after its BSB where that is printed apart."""
        branches = [
            (line, found[0]) for line, values in self.labelled(_BSB_LABEL) for v in values if (found := _BSB.match(v))
        ]
        accounts = []
        titled = [(line.number, found[1]) for line in self._numbered if (found := _NUMBERED_TITLE.match(line.text))]
        numbers = sorted(self._numbers(_ACCOUNT_LABEL) + titled, key=itemgetter(0))
        for line, number in numbers or self._numbers(_CARD_LABEL)[:1]:
            branch = min(branches, key=lambda found: abs(found[0] - line), default=(0, ""))
            bsb = branch[1].replace(" ", "") if abs(branch[0] - line) <= 4 else ""
            has_bsb = re.sub(r"\D", "", number).startswith(re.sub(r"\D", "", bsb))
            accounts.append((line, number if has_bsb else bsb + number))
        # Later pages often leave the BSB out.
        fullest = sorted({number for _, number in accounts}, key=len, reverse=True)
        accounts = [(line, next(full for full in fullest if full.endswith(number))) for line, number in accounts]
        masked = (
            (line, _MASKED.search(line.text)) for line in self._numbered if not line.figures and len(line.words) < 8
        )
        return accounts or [(line.number, found[0]) for line, found in masked if found]

    def _numbers(self, label: re.Pattern[str]) -> list[tuple[int, str]]:
        found = ((line, next(filter(None, map(_NUMBER.match, values)), None)) for line, values in self.labelled(label))
        numbers = ((line, number[0].replace(" ", "").replace("•", "x")) for line, number in found if number)
        return [(line, n) for line, n in numbers if len(digits := visible_digits(n)) >= MIN_DIGITS and int(digits)]


def nearest_above(found: list[tuple[int, T]], line: int) -> T | None:
    """The last thing found above a line, or else the first below it."""
    return found[max(bisect(found, line, key=itemgetter(0)) - 1, 0)][1] if found else None
