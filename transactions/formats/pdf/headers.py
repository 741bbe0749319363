"""Recognising a table's column headings and a section's title. Both only say which reading to try first."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from core.text import fold_words
from transactions.formats.pdf.lines import Cell, PdfLine
from transactions.formats.tabular.headings import MONEY_FIELDS, parse_heading

FIGURE_FIELDS = (*MONEY_FIELDS, "balance")

_HINT = re.compile(r"dat[eauo]|fecha|posted|buchung|day\b(?<![a-z]day)|descri|details|particulars")
_STACKED = re.compile(
    r"(?i)date|amount|balance|debit|credit|withdraw|deposit|\b(in|out|paid|number|no)\b|^\W*[A-Z]{0,3}\W*$"
)
_SUMMARY_BOX = re.compile(r"(?i)\b(due|limit|statement date|rate|opening|closing)\b")
_ONE_NAME = [{"amount", name} for name in ("debit", "credit", "balance")] + [{"date", "debit"}, {"date", "amount"}]

_MONEY_IN = re.compile(
    r"\b(deposits?|credits?|additions|money in|paid in|incoming|refunds|receipts|interest (paid|earned))\b"
)
_MONEY_OUT = re.compile(
    r"\b(withdrawals?|debits?|subtractions|deductions|money out|paid out|outgoing|purchases?|che(ck|que)s|fees"
    r"|charges?|advances|interest charged)\b"
)
_NO_TITLE = re.compile(
    r"\b(credit (card|limit|union|line)|limit|rates?|available|enquiries|statement|call|your|you|ytd)\b"
)
_ASIDE = re.compile(
    r"\b((daily|end of day)( \w+){0,2} balances?|balances? (summary|by date)|pending|upcoming|scheduled|uncleared"
    r"|authori[sz]ations|(fees?|interest|rates?|rewards?|points|transaction) summary|summary of (fees|checks))\b"
)
_SECTION_HINT = re.compile(
    r"deposit|credit|addition|money|paid|coming|going|refund|receipt|interest|withdraw|debit|tion|purchase|che[cq]"
    r"|fee|charge|advance|balance|pending|schedul|unclear|summary|payment|activity"
)


class Column(NamedTuple):
    """`rank` orders the date columns, the transaction's own date first."""

    field: str
    left: float
    right: float
    rank: int = 0


@dataclass(frozen=True)
class Header:
    """`is_aside` marks the header of a table that moves no money, such as due dates or daily balances."""

    columns: list[Column]
    lines: list[PdfLine]
    is_aside: bool

    @property
    def fields(self) -> list[str]:
        return [column.field for column in self.columns]

    @cached_property
    def dates(self) -> list[Column]:
        return self.named("date")

    def named(self, *fields: str) -> list[Column]:
        return [column for column in self.columns if column.field in fields]

    @property
    def repeats(self) -> bool:
        """Whether the table stands two or more times side by side, as lists of cheques do."""
        fields = [field for field in self.fields if field in ("date", *FIGURE_FIELDS)]
        return any(len(fields) > size and fields == fields[:size] * (len(fields) // size) for size in (2, 3))

    def over(self, left: float, right: float) -> Column:
        """The heading that a span lies under, or else the last that starts before it."""
        nearest = max(self.columns, key=lambda column: min(column.right, right) - max(column.left, left))
        if min(nearest.right, right) > max(nearest.left, left):
            return nearest
        before = [column for column in self.columns if column.left < left] or self.columns[:1]
        after = self.columns[len(before) :][:1]
        is_nearly_under = after and after[0].left - right < min(12, left - before[-1].right)
        return after[0] if is_nearly_under else before[-1]


class Section(NamedTuple):
    """`sign` is 1 under a title such as "Deposits", -1 under "Withdrawals", and 0 where the title does not tell."""

    sign: int = 0
    is_aside: bool = False


def find_headers(lines: list[PdfLine]) -> dict[PdfLine, Header]:
    """Each line that is part of a header, with that header."""
    headers: dict[PdfLine, Header] = {}
    for at, line in enumerate(lines):
        if line not in headers and _may_be_headings(line) and _HINT.search(line.text.lower()):
            above = _stack(line, [other for other in lines[max(at - 2, 0) : at][::-1] if other not in headers])
            stacked = [*above[::-1], line, *_stack(line, lines[at + 1 : at + 3])]
            choices = filter(None, (_header([line]), _header(stacked) if stacked[1:] and line.cells[1:] else None))
            if header := max(choices, key=_informativeness, default=None):
                headers |= dict.fromkeys(header.lines, header)
    return headers


@lru_cache(maxsize=256)  # Each page repeats its titles.
def section_of(title: str) -> Section | None:
    """What a line says of the rows below it, or None if it is no section's title."""
    if len(title) > 90 or not _SECTION_HINT.search(title.lower()):
        return None
    words = fold_words(title)
    if _ASIDE.search(words) and len(words.split()) <= 7:
        return Section(is_aside=True)
    if len(words.split()) > 8 or _NO_TITLE.search(words.removeprefix("your ")):
        return None
    money_in, money_out = bool(_MONEY_IN.search(words)), bool(_MONEY_OUT.search(words))
    if money_in or money_out:
        return Section(money_in - money_out)
    if re.search(r"\bpayments?\b", words):
        return Section(-1 if re.search(r"electronic|bill|online", words) else 0)
    return Section() if re.search(r"\b(transactions?|activity)\b", words) else None


def _informativeness(header: Header) -> tuple[int, int]:
    return len({*header.fields} - {"other"}), len(header.lines)


def _may_be_headings(line: PdfLine) -> bool:
    return not line.figures and all(cell.kind == "text" and len(cell.words) <= 9 for cell in line.cells)


def _stack(line: PdfLine, neighbours: list[PdfLine]) -> list[PdfLine]:
    """The neighbouring lines that the headings wrap on to. A lone phrase at the left is a title."""
    stack, near = [], line
    for other in neighbours:
        first, section = other.cells[0], section_of(other.cells[0].text)
        is_at_left = first.left < line.cells[0].right
        is_title = bool(is_at_left and section and section.sign)
        if len(other.cells) == 1:
            is_over_figures = first.left >= line.cells[max(len(line.cells) - 2, 0)].left
            is_title |= (is_at_left and len(first.words) > 1) or (section is not None and not is_over_figures)
        is_headings = (
            len(other.cells) > 1
            or _STACKED.search(other.text)
            or _HINT.search(other.text.lower())
            or len(other.words) < 3
        )
        if is_title or not is_headings or abs(other.gap_below(near)) > 1.6 or not _may_be_headings(other):
            break
        if re.search(r"\d\d", other.text):
            break
        stack.append(near := other)
    return stack


def _header(lines: list[PdfLine]) -> Header | None:
    headings: list[tuple[str, float, float]] = []
    for line in lines:
        earlier = len(headings)
        for text, left, right in (heading for cell in line.cells for heading in _headings(cell)):
            at = next((at for at, (_, a, b) in enumerate(headings[:earlier]) if a < right and left < b), None)
            if at is None:
                headings.append((text, left, right))
            else:
                upper, a, b = headings[at]
                headings[at] = (f"{upper} {text}", min(a, left), max(b, right))
    columns = sorted(
        (Column(_field(text), left, right, parse_heading(text).ranks.get("date", 0)) for text, left, right in headings),
        key=lambda column: column.left,
    )
    fields = [column.field for column in columns]
    if fields.count("debit") > 1 and "credit" not in fields:  # Beside charges, payments are what reduces a debt.
        paid = [left for text, left, _ in headings if "payment" in text.lower()]
        columns = [c._replace(field="credit") if c.field == "debit" and c.left in paid else c for c in columns]
    figures = sum(field in FIGURE_FIELDS for field in fields)
    # A column of dates may have no heading, and then one of amounts is enough if all the headings are brief.
    is_brief = all(len(text.split()) <= 3 for text, _, _ in headings)
    is_undated = "description" in fields and (figures > 1 or (is_brief and "amount" in fields))
    if not (figures and "date" in fields) and not is_undated:
        return None
    is_summary = "description" not in fields and any(_SUMMARY_BOX.search(line.text) for line in lines)
    return Header(columns, lines, is_summary or ("description" not in fields and not {*fields} & {*MONEY_FIELDS}))


def _headings(cell: Cell) -> list[tuple[str, float, float]]:
    """Tightly set headings, as in "Date Description", run together into one phrase."""
    fields = [_field(word.text) for word in cell.words] if len(cell.words) > 1 else ["other"]
    is_one_name = len(fields) == 2 and fields[0] == "description" and fields[1] in ("date", "amount")
    if "other" in fields or len(set(fields)) < len(fields) or is_one_name or {*fields} in _ONE_NAME:
        return [(cell.text, cell.left, cell.right)]
    return [(word.text, word.left, word.right) for word in cell.words]


@lru_cache(maxsize=4096)
def _field(heading: str) -> str:
    ranks = parse_heading(re.sub(r"\(.{0,4}\)\w?$|\$", "", heading)).ranks
    if "direction" in ranks:
        return "amount" if len(heading) > 8 else "other"
    if "foreign" in ranks or len(heading.split()) > 6:
        return "other"
    for name in ("date", "balance", "debit", "credit"):
        if name in ranks:
            return name
    money_out = re.search(r"(?i)\b(debit|withdraw|subtract|out\b|che(ck|que)s\b|purchases|advances|drawdown)", heading)
    money_in = re.search(r"(?i)\b(credit|deposit|add(ed|itions)|repayments|in$)", heading)
    if money_out or money_in:
        return "amount" if money_out and money_in else "debit" if money_out else "credit"
    if "amount" in ranks:
        return "amount"
    is_description = ranks.keys() & {"description", "payee"} or re.search(r"(?i)detail|descri|particulars", heading)
    return "description" if is_description else "other"
