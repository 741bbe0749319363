"""Finding the columns of a PDF's table, and splitting a line into their cells."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from statistics import median_low
from typing import NamedTuple

from transactions.formats.amounts import split_amount
from transactions.formats.dates import is_date
from transactions.formats.pdf.pages import PdfLine, Word
from transactions.formats.tabular.headings import MONEY_FIELDS, parse_heading

FIGURES = (*MONEY_FIELDS, "balance")
LEAP_YEAR = 2000
# In "03/07 11 CAFE" and "3 Jul 7 ELEVEN", the last number is no year.
_NO_YEAR = re.compile(r"\d[-/.]\d+\.? |\d.* \d$")
_SUMMARY_BOX = re.compile(r"(?i)\b(due|limit|statement date|rate)\b")
_ONE_FIGURE = [{"amount", name} for name in ("debit", "credit", "balance")] + [{"date", "debit"}, {"date", "amount"}]
# What banks print, often unseen, to fill an empty cell.
_FILLER = re.compile(r"blank|\W")
_CENTS = re.compile(r"\d[.,]\d\d(?![\d.,/])")


class PdfColumn(NamedTuple):
    field: str
    left: float
    right: float


class Header(NamedTuple):
    """`columns` is empty for the header of a summary box, such as due dates and limits, which has no transactions."""

    columns: list[PdfColumn]
    line_count: int

    @property
    def fields(self) -> set[str]:
        return {column.field for column in self.columns}


@dataclass
class PdfCells:
    date: str | None = None
    words: list[Word] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def with_year(text: str, year: int = LEAP_YEAR) -> str:
    """Add a year to a date that has none."""
    return f"{text.rstrip('.,')} {year}"


def lacks_year(text: str) -> bool:
    return len(re.findall(r"\d+", text)) + bool(re.search(r"[^\W\d]{3}", text)) < 3


def _is_row_date(text: str) -> bool:
    if not re.search(r"\d[-/.]\d|[^\W\d]{3}", text) or not re.search(r"\d", text):
        return False
    return is_date(with_year(text)) if lacks_year(text) else is_date(text)


def leading_date(words: list[Word], height: float) -> int:
    """How many of the first words make a date."""
    for count in range(min(len(words), 5), 0, -1):
        close = all(b.left - a.right < 1.3 * height for a, b in pairwise(words[:count]))
        text = " ".join(word.text for word in words[:count])
        if close and not _NO_YEAR.search(text) and _is_row_date(text):
            return count
    return 0


def find_header(line: PdfLine, below: PdfLine | None) -> Header | None:
    if _CENTS.search(line.text) or len(line.words) > 30:
        return None
    choices = [Header(_columns(line.phrases()), 1)]
    if (
        below
        and below.page == line.page
        and 0 < below.top - line.top < 1.7 * line.height
        and not re.search(r"\d", below.text)
        and (not find_header(below, None) or _qualifies_date_headings(line, below))
    ):
        choices.append(Header(_columns(_merge_header_lines(line.phrases(), below.phrases())), 2))
    header = max(choices, key=lambda choice: len(choice.fields - {"other"}))
    if "date" not in header.fields or header.fields.isdisjoint(MONEY_FIELDS):
        return None
    is_summary = "description" not in header.fields and _SUMMARY_BOX.search(line.text)
    return header._replace(columns=[]) if is_summary else header


def _qualifies_date_headings(upper: PdfLine, header: PdfLine) -> bool:
    """Whether the line says which of the header's two plain "Date" columns is which."""
    dates = [word for word in header.words if word.text.lower() == "date"]
    return len(dates) > 1 and all(
        any(abs(word.left - date.left) < upper.height for word in upper.words) for date in dates
    )


def _merge_header_lines(upper: list[Word], lower: list[Word]) -> list[Word]:
    stacked = list(upper)
    for word in lower:
        over = next((at for at, top in enumerate(stacked) if top.left < word.right and word.left < top.right), None)
        if over is None:
            stacked.append(word)
        else:
            top = stacked[over]
            stacked[over] = Word(f"{top.text} {word.text}", min(top.left, word.left), max(top.right, word.right))
    return sorted(stacked, key=lambda word: word.left)


def _field(heading: str) -> str:
    ranks = parse_heading(re.sub(r"\(.{0,4}\)\w?$|\$", "", heading)).ranks
    if "direction" in ranks:
        return "amount" if len(heading) > 8 else "direction"
    if "foreign" in ranks or len(heading.split()) > 5:
        return "other"
    for name in ("date", "balance", "debit", "credit", "amount"):
        if name in ranks:
            return name
    if side := re.search(r"(?i)\b(?:(debit|withdrawal|out\b)|credit|deposit|in\b)", heading):
        return "debit" if side[1] else "credit"
    return "description" if ranks.keys() & {"description", "payee"} or "detail" in heading.lower() else "other"


def _split_headings(phrase: Word) -> list[Word]:
    """Tightly set headings, as in "Date Description", run together into one phrase."""
    words = phrase.text.split()
    fields = [_field(word) for word in words]
    is_one_name = fields[0] == "description" and fields[-1] in ("date", "amount") and len(words) == 2
    if "other" in fields or len(set(fields)) < len(fields) or is_one_name or {*fields} in _ONE_FIGURE:
        return [phrase]
    per_letter = (phrase.right - phrase.left) / len(phrase.text)
    spans = (found.span() for found in re.finditer(r"\S+", phrase.text))
    return [Word(phrase.text[a:b], phrase.left + a * per_letter, phrase.left + b * per_letter) for a, b in spans]


def _columns(phrases: list[Word]) -> list[PdfColumn]:
    """Map headings to fields. Of several dates, keep the transaction's. Of several amounts, keep the last, the
    account's."""
    headings = [heading for phrase in phrases if phrase.text for heading in _split_headings(phrase)]
    fields = {heading: _field(heading.text) for heading in headings}
    dates = sorted(
        (h for h in headings if fields[h] == "date"), key=lambda h: parse_heading(h.text).ranks.get("date", 9)
    )
    fields |= dict.fromkeys(dates[1:], "other date")
    amounts = sorted((h for h in headings if fields[h] == "amount"), key=lambda h: h.text.lower() != "total")
    fields |= dict.fromkeys(amounts[:-1], "other")
    return [PdfColumn(name, heading.left, heading.right) for heading, name in fields.items()]


def columns_by_alignment(lines: list[PdfLine]) -> list[PdfColumn] | None:
    """For a table with no known header: amounts line up on their right edges."""
    dated = [line for line in lines if leading_date(line.words, line.height)]
    ends = [
        [word for word in _join_amount_words(line.words, line.height)[-3:] if _is_figure(word.text)] for line in dated
    ]
    groups: list[list[Word]] = []
    for word in sorted((word for words in ends for word in words), key=lambda word: word.right):
        if groups and word.left < groups[-1][0].right:
            groups[-1].append(word)
        else:
            groups.append([word])
    groups = [group for group in groups if len(group) >= len(dated) / 20][-3:]
    if not groups:
        return None
    two_a_line = sum(len(words) > 1 for words in ends) > len(ends) / 5
    names = {
        1: ["amount"],
        2: ["amount", "balance"] if two_a_line else ["debit", "credit"],
        3: ["debit", "credit", "balance"],
    }
    first = min(line.words[0].left for line, words in zip(dated, ends, strict=True) if words)
    texts = [word.left for line in dated for word in line.words[leading_date(line.words, line.height) :][:1]]
    margin = median_low(texts)
    return [
        PdfColumn("date", first, margin - 1),
        PdfColumn("description", margin, margin + 1),
        *(
            PdfColumn(name, min(w.left for w in group), group[-1].right)
            for name, group in zip(names[len(groups)], groups, strict=True)
        ),
    ]


def _is_figure(text: str) -> bool:
    return _CENTS.search(text) is not None and split_amount(text) is not None


def _join_amount_words(words: list[Word], height: float) -> list[Word]:
    """Join the words that make up one amount, such as "$ 1 200,50 CR"."""
    joined: list[Word] = []
    for word in words:
        is_nil = word.text == "Nil" and (not joined or word.left - joined[-1].right > height)
        joined.append(word._replace(text="0.00") if is_nil else word)
        while len(joined) > 1:
            last, word = joined[-2:]
            gap, text = (word.left - last.right) / height, f"{last.text} {word.text}"
            is_suffix = (
                gap < 2 and re.fullmatch(r"(?i)CR|DR|OD|[CDHS)+\u2212€-]", word.text) and last.text[-1:] not in "+-"
            )
            is_prefix = gap < 0.65 and re.fullmatch(r"[-+(\u2212]?[$£€]?[-+]?", last.text)
            is_group = (
                gap < 0.5 and re.fullmatch(r"\W*\d{1,3}( \d{3})*", last.text) and re.match(r"\d{3}(,\d\d|$)", word.text)
            )
            if not ((is_suffix or is_prefix or is_group) and split_amount(text)):
                break
            joined[-2:] = [Word(text, last.left, word.right)]
    return joined


def figures_in(line: PdfLine) -> list[Word]:
    return [word for word in _join_amount_words(line.words, line.height) if _is_figure(word.text)]


def _column_of(word: Word, columns: list[PdfColumn]) -> PdfColumn:
    """The heading that a word lies under, or else the last that starts before it."""
    overlap = max(columns, key=lambda column: min(column.right, word.right) - max(column.left, word.left))
    if min(overlap.right, word.right) > max(overlap.left, word.left):
        return overlap
    before = [column for column in columns if column.left < word.left] or columns[:1]
    after = columns[len(before) :][:1]
    nearly_under = after and after[0].left - word.right < min(12, word.left - before[-1].right)
    return after[0] if nearly_under else before[-1]


def _take_dates(line: PdfLine, columns: list[PdfColumn]) -> tuple[str | None, list[Word]]:
    """The line's date, and its words that are in no date column."""
    date, words = None, line.words
    for column, following in zip(columns, [*columns[1:], None], strict=True):
        if column.field.endswith("date"):
            start = next((at for at, word in enumerate(words) if word.left > column.left - 3 * line.height), len(words))
            limit = following.left - 1 if following else inf
            inside = [word for word in words[start:] if word.left < limit]
            if inside and inside[0].left < column.right and (count := leading_date(inside, line.height)):
                date = " ".join(word.text for word in inside[:count]) if column.field == "date" else date
                words = words[:start] + words[start + count :]
    return date, words


def split_line(line: PdfLine, columns: list[PdfColumn]) -> PdfCells:
    date, words = _take_dates(line, columns)
    cells = PdfCells(date)
    words = _join_amount_words(words, line.height)
    is_bare = date is not None and not any(_is_figure(word.text) for word in words)
    for word in words:
        name, left, right = _column_of(word, columns)
        amount = split_amount(word.text)
        # A figure with no cents could be a reference, unless it is formatted as money or is a dated line's only figure.
        marked = amount and (
            amount[1].marker in ("CR", "DR")
            or re.search(r"[$£€]|\d[,.]\d{3}", word.text)
            or (is_bare and word.left < right and left < word.right)
        )
        if name in FIGURES and (_is_figure(word.text) or marked) and not word.text.endswith("%"):
            if name in cells.figures:
                cells.words.append(word._replace(text=cells.figures[name]))
            cells.figures[name] = word.text
        elif name == "direction" and "amount" in cells.figures and split_amount(f"1 {word.text}"):
            cells.figures["amount"] += f" {word.text}"
        elif name not in FIGURES or not _FILLER.fullmatch(word.text):
            cells.words.append(word)
    return cells
