"""Joining a page's words into lines, and cutting each line into dates, figures and phrases."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from math import inf
from operator import attrgetter, itemgetter
from statistics import median
from typing import Literal

from core.money import MAX_DIGITS
from transactions.formats.amounts import split_amount
from transactions.formats.currencies import CODES
from transactions.formats.dates import MONTHS, is_date
from transactions.formats.pdf.page import Page, Word
from transactions.formats.tabular.headings import currency_in

LEAP_YEAR = 2000

# A line is matched as text, with a space for an ordinary gap, \v for a wide one and \t for one between columns.
_WIDE, _COLUMN = 0.65, 2.0
_ACCENTS = str.maketrans("äéûçÄÉÛÇ", "aeucAEUC")
# Grouped by their first letter, so that a word is tried against a few of the names and not all.
_NAMES = "|".join(
    f"{first}(?:{'|'.join(n[1:] for n in names)})" for first, names in groupby(sorted(MONTHS), itemgetter(0))
)
MONTH = rf"(?=[A-Za-z]{{3,12}}(?![A-Za-z]))(?i:{_NAMES})(?![A-Za-z])\.?"
DAY = r"\d\d?(?i:st|nd|rd|th|\.)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = (
    r"(?:(?=\D)(?i:mon|tue|wed|thu|fri|sat|sun)[A-Za-z]{0,6},? )?"
    rf"(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:{_YEAR}|\d\d)|\d\d?[-/]\d\d?|\d\d?\.\d\d?\."
    rf"|{DAY}[-/ \v]?{MONTH}(?:,?[-/ ]?{_YEAR}|[-/]?\d\d|(?P<short_year> '?\d\d)(?! {MONTH}(?!\S)))?"
    rf"|(?=[A-Za-z]{{3,12}}\.?[- \v]?\d){MONTH}[- \v]?{DAY}(?:(?:, ?|[- ]){_YEAR})?)"
)
_CODE = "|".join(sorted(code for code in CODES if currency_in(code)))
_MINUS = "-+\u2212\u2010\u2011\u2013"
_ENDS_CELL = r"(?![^\t\v])"
_FIGURE = (
    rf"(?:[{_MINUS}(] ?)?(?:(?:[A-Z]{{0,2}}[$£€¥₹]|(?=[A-Z]{{3}} ?[-$\d])(?:{_CODE}) ?\$?) ?(?:[{_MINUS}(] ?)?)?"
    r"(?:(?P<cents>(?:\d{1,3}(?:[,.'\u2019]\d{2,3})+|\d*)[.,]\d\d|\d{1,3}(?: \d{3})+,\d\d"
    r"|(?<![^\t\v] )\d{1,3}(?: \d{3})+\.\d\d)|\d{1,3}(?:[,.]\d{3})+|\d{1,9}(?:\.\d)?|Nil|NIL)"
    rf"(?: ?€| (?=[A-Z]{{3}}(?!\S))(?:{_CODE}))?(?: ?\))?(?:[{_MINUS}]| [{_MINUS}]{_ENDS_CELL})?"
    rf"(?:[ \v]?\(?(?:(?i:CR|DR|OD|DB)|[CDHS]{_ENDS_CELL})\)?)?"
)
# A match takes in the gap before its token. Looking ahead for what one can start with passes over most words at once.
_TOKEN = re.compile(
    r"[ \t\v](?=[^A-Za-z]|[A-Za-z]{1,12}+[^\w\t]{0,4}+\d|N[Ii]|(?i:mon|tue|wed|thu|fri|sat|sun))"
    r"(?:(?![$(-]|\d{3}(?!\d)|\d++,\d|\d++\.\d\d\s)"  # No date starts as most amounts do.
    rf"(?P<date>{_DATE}),?|(?P<figure>{_FIGURE}))[*#^†‡⧫♦]{{0,2}}(?!\S| %)"
)
_PLAIN_AMOUNT = re.compile(r"\$?([1-9]\d{0,2}(?:,\d{3}){0,2}|0)\.(\d\d)(?: (CR|DR))?")
_DIGIT_OR_NIL = re.compile(r"[0-9N](?:(?<=\d)|il|IL)")
_TEXT = attrgetter("text")
_LETTERS = re.compile(r"[^\W\d]{3}")
# What banks print, often unseen, to fill an empty cell.
_FILLER = re.compile(r"blank|[^\w&]")


@dataclass(slots=True, eq=False)
class Cell:
    """A date, a figure or a phrase.

    A figure has its size in `cents`, and its sign as an `Affixes.marker`. It is `loose` if it may be part of the text
    around it, or has no cents and so may be a reference.
    """

    kind: Literal["date", "figure", "text"]
    text: str
    left: float
    right: float
    words: list[Word]
    cents: int = 0
    marker: str = ""
    currency: str | None = None
    loose: bool = False
    has_cents: bool = False

    def overlaps(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right

    def signed(self, *, owed: bool = False) -> int:
        """The figure with money in positive. Where figures are `owed`, as on a card, a plain one is a debt."""
        if self.marker in ("CR", "DR"):
            return self.cents if self.marker == "CR" else -self.cents
        return self.cents if (self.marker in ("-", "()")) == owed else -self.cents


@dataclass(slots=True, eq=False)
class PdfLine:
    """`number` counts the lines of text from the top of the first page."""

    page: int
    baseline: float
    size: float
    cells: list[Cell]
    text: str
    figures: list[Cell]
    number: int = 0

    @classmethod
    def of(cls, page: int, cells: list[Cell]) -> "PdfLine":
        word = cells[-1].words[0]
        figures = [cell for cell in cells if cell.kind == "figure"]
        return cls(page, word.baseline, word.size, cells, " ".join(map(_TEXT, cells)), figures)

    @property
    def words(self) -> list[Word]:
        return [word for cell in self.cells for word in cell.words]

    def gap_below(self, upper: "PdfLine") -> float:
        """The distance from a line above, in font sizes."""
        return (self.baseline - upper.baseline) / self.size if self.page == upper.page else inf


def with_year(text: str, year: int = LEAP_YEAR) -> str:
    """Add a year to a date that has none."""
    return f"{text.rstrip('.,')} {year}"


@lru_cache(maxsize=4096)
def lacks_year(text: str) -> bool:
    return len(re.findall(r"\d+", text)) + bool(_LETTERS.search(text)) < 3


@lru_cache(maxsize=4096)
def spelt_in_full(text: str) -> str:
    """A date that can be parsed, in some year if it has none."""
    return with_year(text) if lacks_year(text) else text


def read_lines(pages: list[Page]) -> list[PdfLine]:
    rows = [(page.number, row) for page in pages for row in word_rows(_less_margin_codes(page.words))]
    text = " ".join([word.text for _, row in rows for word in row])
    years = set(re.findall(r"[12](?<!\w.)[90](?<=19|20)(\d\d)\b", text))
    groups_with_points = len(re.findall(r",(?<=\d,)\d\d\b(?![.,])", text)) > len(
        re.findall(r"\.(?<=\d\.)\d\d\b(?![.,])", text)
    )
    cells = ((page, _cells(row, years, groups_with_points)) for page, row in rows)
    lines = [PdfLine.of(page, found) for page, found in cells if found]
    for at, upper in enumerate(lines):
        for lower in lines[at + 1 : at + 3]:
            if upper.cells and lower.cells and lower.gap_below(upper) < 1.8:
                _take_mark_from_below(upper, lower)
                _join_stacked_date(upper, lower)
    return [line for line in lines if line.cells]


def _less_margin_codes(words: list[Word]) -> list[Word]:
    """Less the small codes that a mailing house prints to the left of all the text."""
    small = 0.85 * median([word.size for word in words] or [0])
    edge = min([word.left for word in words if word.size >= small], default=0) - 6
    return [word for word in words if word.right > edge]


def _take_mark_from_below(upper: PdfLine, lower: PdfLine) -> None:
    """A narrow column wraps an amount's CR or DR on to the next line."""
    mark = lower.cells[-1]
    if mark.text in ("CR", "DR"):
        for figure in upper.figures[-1:]:
            if mark.overlaps(figure.left, figure.right):
                figure.marker = lower.cells.pop().text
                lower.text = lower.text.removesuffix(mark.text).rstrip()


def _join_stacked_date(upper: PdfLine, lower: PdfLine) -> None:
    """A narrow column sets a day over its month, or a month over its day."""
    top, bottom = upper.cells[0], lower.cells[0] if lower.cells else None
    if not bottom or len(top.text) + len(bottom.text) > 5 or not (top.text.isdigit() ^ bottom.text.isdigit()):
        return
    date = _date(f"{top.text} {bottom.text}", top.words)
    if date and bottom.overlaps(top.left, top.right):
        upper.cells[0] = date
        del lower.cells[0]
        for line in (upper, lower):
            line.figures = [cell for cell in line.figures if cell not in (top, bottom)]
        lower.text = lower.text.removeprefix(bottom.text).lstrip()


def word_rows(words: list[Word]) -> list[list[Word]]:
    """The words of each line, from left to right."""
    rows: list[list[Word]] = []
    top = size = -inf
    for word in sorted(words, key=attrgetter("baseline")):
        if word.baseline == top or word.baseline - top < 0.45 * min(word.size, size):
            rows[-1].append(word)
        else:
            rows.append([word])
            top, size = word.baseline, word.size
    return [_close_spaced_letters(_whole_words(sorted(row, key=attrgetter("left")))) for row in rows]


def _whole_words(pieces: list[Word]) -> list[Word]:
    """Join the pieces that touch, and drop the second copy of what is printed twice to look bold."""
    words, previous = pieces[:1], pieces[0]
    for piece in pieces[1:]:
        last = words[-1]
        gap = (piece.left - last.right) / piece.size
        if gap >= 0.11:
            words.append(piece)
        elif piece.text == previous.text and piece.left - previous.left < (piece.right - piece.left) / 2:
            continue
        elif gap > -0.2:
            words[-1] = last._replace(text=last.text + piece.text, right=piece.right)
        else:
            words.append(piece)
        previous = piece
    return words


def _close_spaced_letters(words: list[Word]) -> list[Word]:
    """Join the letters of headings that are set as "D A T E"."""
    if len(words) < 6 or len(words[0].text) + len(words[1].text) + len(words[-1].text) > 3:
        return words
    spacing = median(after.left - before.right for before, after in pairwise(words))
    joined = words[:1]
    for before, word in pairwise(words):
        if word.left - before.right < 1.4 * spacing and len(before.text) == len(word.text) == 1:
            joined[-1] = joined[-1]._replace(text=joined[-1].text + word.text, right=word.right)
        else:
            joined.append(word._replace(left=max(word.left - 2 * spacing, before.right + spacing)))
    return joined


def _cells(words: list[Word], years: set[str], groups_with_points: bool) -> list[Cell]:
    gaps, text, edge = [], "", -inf
    for word, left, right, _, size, _ in words:
        width, edge = (left - edge) / size, right
        gaps.append(gap := " " if width < _WIDE else "\v" if width < _COLUMN else "\t")
        text += gap + word
    gaps.append("\t")
    cells: list[Cell] = []
    done = passed = position = 0
    searched = "" if not _DIGIT_OR_NIL.search(text) else text if text.isascii() else text.translate(_ACCENTS)
    for found in _TOKEN.finditer(searched):
        start = passed + len(text[position : found.start()].split())
        end = passed = start + len(found[0].split())
        position = found.end()
        after_text = gaps[start] == " " and start > done
        if found["date"]:
            # In "3 Jul 24 HOUR GYM", the last number is no year.
            is_year = not found["short_year"] or gaps[end] != " " or found["short_year"][-2:] in years
            date, end = (found["date"], end) if is_year else (found["date"].removesuffix(found["short_year"]), end - 1)
            is_in_phrase = after_text and (start > done + 1 or _LETTERS.search(words[done].text))
            cell = None if is_in_phrase else _date(date, words[start:end])
        else:
            follows_date = start == done and bool(cells) and cells[-1].kind == "date"
            in_text = after_text or (
                gaps[end] == " " and not (follows_date and found["cents"]) and not _TOKEN.match(text, found.end())
            )
            cell = _figure(found, words[start:end], in_text, groups_with_points)
        if cell:
            cells += _phrases(words, gaps, done, start) if done < start else ()
            cells.append(cell)
            done = end
    return cells + _phrases(words, gaps, done, len(words)) if done < len(words) else cells


def _phrases(words: list[Word], gaps: list[str], start: int, end: int) -> list[Cell]:
    cells = []
    for at in range(start + 1, end + 1):
        if at == end or gaps[at] != " ":
            own = words[start:at]
            text = " ".join(map(_TEXT, own))
            if len(text) > 5 or not _FILLER.fullmatch(text) or (text in _MINUS and gaps[start] == gaps[at] != "\t"):
                cells.append(Cell("text", text, own[0].left, own[-1].right, own))
            start = at
    return cells


def _date(text: str, words: list[Word]) -> Cell | None:
    text = text.replace("\v", " ")
    return Cell("date", text, words[0].left, words[-1].right, words) if is_date(spelt_in_full(text)) else None


def _figure(found: re.Match[str], words: list[Word], in_text: bool, groups_with_points: bool) -> Cell | None:
    text = found["figure"].replace("\v", " ")
    has_cents = bool(found["cents"]) or text in ("Nil", "NIL")
    if (in_text and not found["cents"] and "$" not in text) or not (amount := _amount(text, groups_with_points)):
        return None
    cents, marker, currency = amount
    is_money = has_cents or marker in ("CR", "DR") or "$" in text
    left, right = words[0].left, words[-1].right
    return Cell("figure", text, left, right, words, cents, marker, currency, in_text or not is_money, has_cents)


def _amount(text: str, groups_with_points: bool) -> tuple[int, str, str | None] | None:
    """A figure's size in cents, its marker and its currency."""
    if text in ("Nil", "NIL"):
        return 0, "", None
    if plain := _PLAIN_AMOUNT.fullmatch(text):  # Most are, and this is several times quicker.
        return int(plain[1].replace(",", "") + plain[2]), plain[3] or "", None
    # Some cards print a credit with both a minus and CR.
    found = split_amount(text) or split_amount(re.sub(rf"[{_MINUS}()]", "", text))
    if not found:
        return None
    digits, affixes = found
    decimals = next((count for count in (2, 1) if digits[-count - 1 : -count] in (".", ",")), 0)
    if not decimals and ("," if groups_with_points else ".") in digits:
        return None
    cents = int("".join(filter(str.isdigit, digits))) * 10 ** (2 - decimals)
    return (cents, affixes.marker, affixes.currency) if cents < 10**MAX_DIGITS else None
