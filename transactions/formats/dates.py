"""Parsing dates in the many ways that banks write them. The order of day and month is chosen once for a whole file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

import polars as pl

from core.text import fold_words
from transactions.formats.reading import DateOrder, Options, ReadError
from transactions.formats.text import quote

Order = DateOrder | Literal["ymd"]
ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
EITHER_ORDER = "Every date also makes sense"

# English, German, French, Spanish, Italian, Portuguese, Dutch, the Nordic languages and Polish.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari stycznia styczen",
    "february februar fevrier febrero febbraio fevereiro februari lutego luty",
    "march marz maerz mrz mars marzo marco maart mrt marts marca marzec",
    "april avril abril aprile kwietnia kwiecien",
    "may mai mayo maggio maio mei maj maja",
    "june juni juin junio giugno junho czerwca czerwiec",
    "july juli juillet julio luglio julho lipca lipiec",
    "august aout agosto augustus augusti sierpnia sierpien",
    "september septembre septiembre settembre setembro wrzesnia wrzesien",
    "october oktober octobre octubre ottobre outubro pazdziernika pazdziernik",
    "november novembre noviembre novembro listopada",
    "december dezember decembre diciembre dicembre dezembro desember grudnia grudzien",
)
MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_FILLER = re.compile(
    r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|mo|di|mi|do|fr|sa|so|st|nd|rd|th|er|of|de|del|r|[年月日]"
)
_TIME = (
    r"(?i)(?:T|,? +(?:at +|- +)?|[+_-]|^)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r"(?: ?[ap]\.?m\.?)?(?: ?(?:Z|UTC|[A-Z]{1,3}T|Uhr)\b)?(?: ?[+-]\d\d(?::?\d\d)?\b)?"
)
# A time with dots looks like part of a date, so it is taken off only after a whole one.
_DOTTED_TIME = re.compile(r"(\d+[-/.]\d\d?[-/.]\d+)[ T-]\d\d?\.\d\d(?:\.\d\d(?:\.\d+)?)?$")
_PLAIN_DATE = re.compile(r"([0-9]{1,2}) ([A-Za-z]{3,9}) ([0-9]{4})")
_SHAPE = re.compile(r"[\w\s.,/\\'\"=*\u2010-\u2015-]{3,48}")
_DAY_NUMBER_WITH_TIME = r"^(\d{5})[.,]\d+$"
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class DateCandidates(NamedTuple):
    """The date that a text means in each order, or None. An unambiguous text gives the same date in all three."""

    dmy: date | None = None
    mdy: date | None = None
    ymd: date | None = None

    def under(self, order: Order) -> date | None:
        found: date | None = getattr(self, order)
        return found


def make_date(year: int, month: int, day: int) -> date | None:
    if year < 100:
        year += 2000 if year < 70 else 1900
    with suppress(ValueError, OverflowError):
        return date(year, month, day) if 1900 <= year <= 2100 else None
    return None


@lru_cache(maxsize=2**14)
def date_candidates(text: str) -> DateCandidates:
    """Parse the calendar date as it is written. Any time of day or time zone is ignored."""
    text = (re.sub(_TIME, " ", text[:100]) if ":" in text else text[:100]).strip()
    text = _DOTTED_TIME.sub(r"\1", text) if "." in text else text
    if (plain := _PLAIN_DATE.fullmatch(text)) and (month := MONTHS.get(plain[2].lower())):  # The usual kind, quickly.
        return _unambiguous(make_date(int(plain[3]), month, int(plain[1])))
    if not _SHAPE.fullmatch(text):
        return DateCandidates()
    words = [word for word in re.findall(r"[0-9]+|[^0-9 ]+", fold_words(text)) if not _FILLER.fullmatch(word)]
    numbers = [word for word in words if word.isascii() and word.isdigit()]
    names = [word for word in words if word not in numbers]
    if len(words) == 1 and numbers:
        return _unseparated(numbers[0])
    if len(words) != 3 or any(len(number) not in (1, 2, 4) for number in numbers):
        return DateCandidates()
    if len(numbers) == 3 and "," not in text.strip(", "):
        return _numeric(*numbers)
    if len(names) == 1 and names[0] in MONTHS:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return _unambiguous(make_date(int(year), MONTHS[names[0]], int(day)))
    return DateCandidates()


def _unambiguous(day: date | None) -> DateCandidates:
    return DateCandidates(day, day, day)


def _numeric(first: str, second: str, third: str) -> DateCandidates:
    a, b, c = int(first), int(second), int(third)
    if len(first) == 4:
        return _unambiguous(make_date(a, b, c))
    year_first = make_date(a, b, c) if len(first) == len(third) == 2 else None
    return DateCandidates(make_date(c, b, a), make_date(c, a, b), year_first)


def _unseparated(digits: str) -> DateCandidates:
    if len(digits) == 5:
        return _unambiguous(_SPREADSHEET_EPOCH + timedelta(int(digits)) if 30_000 < int(digits) < 60_000 else None)
    if len(digits) == 6:
        return _numeric(digits[:2], digits[2:4], digits[4:])
    if len(digits) in (8, 12, 14) and int(digits[:4]) >= 1900:
        year_first = make_date(int(digits[:4]), int(digits[4:6]), int(digits[6:8]))
        if year_first:
            return _unambiguous(year_first)
    return _numeric(digits[:2], digits[2:4], digits[4:]) if len(digits) == 8 else DateCandidates()


def is_date(text: str) -> bool:
    return any(date_candidates(text))


@dataclass(frozen=True)
class ParsedDates:
    """`order` is None if it makes no difference. `alternatives` has the dates in each other order that fits as well."""

    dates: pl.Series
    order: Order | None
    alternatives: dict[Order, pl.Series]

    @property
    def day_month_order(self) -> DateOrder | None:
        return None if self.order == "ymd" else self.order

    @property
    def doubt(self) -> str:
        return order_doubt(self.order or "dmy", next(iter(self.alternatives)))


def distinct_dates(texts: pl.Series) -> tuple[pl.Series, list[str]]:
    """The column and its distinct values, with times of day taken off where they would make every value distinct."""
    if texts.head(1000).str.contains(":", literal=True).any():
        texts = texts.str.replace(_TIME, " ")
    elif texts.head(1000).str.contains(_DAY_NUMBER_WITH_TIME).any():
        texts = texts.str.replace(_DAY_NUMBER_WITH_TIME, "$1")
    return texts, texts.drop_nulls().unique().to_list()


def read_dates(texts: pl.Series, options: Options, *, other_dates: tuple[str, ...] = ()) -> ParsedDates:
    """Parse a column, with null where a date is unreadable. `other_dates`, from the same file, help to choose the
    order."""
    texts, spellings = distinct_dates(texts)
    candidates = [date_candidates(spelling) for spelling in spellings]

    def column(order: Order) -> pl.Series:
        dates = pl.Series([candidate.under(order) for candidate in candidates], dtype=pl.Date)
        return texts.replace_strict(pl.Series(spellings, dtype=pl.String), dates, default=None, return_dtype=pl.Date)

    if not (orders := possible_orders(candidates, options, other_dates)):
        return ParsedDates(column("dmy"), None, {})
    return ParsedDates(column(orders[0]), orders[0], {order: column(order) for order in orders[1:]})


def possible_orders(candidates: list[DateCandidates], options: Options, other_dates: Sequence[str] = ()) -> list[Order]:
    """The orders that fit and give different days, likeliest first. Empty if the order makes no difference."""
    if all(len(set(candidate)) == 1 for candidate in candidates):
        return []
    if options.date_order:
        return [options.date_order]
    order, *others = _best_orders(candidates + [date_candidates(text) for text in other_dates], options.usual_order)
    return [order, *(other for other in others if any(c.under(other) != c.under(order) for c in candidates))]


def order_doubt(chosen: Order, alternative: Order) -> str:
    """It gives no advice, since a page, a command and the API each have their own way to set the order."""
    return f"{EITHER_ORDER} {ORDER_NAMES[alternative]}. They were read {ORDER_NAMES[chosen]}."


def _best_orders(candidates: list[DateCandidates], usual: DateOrder) -> list[Order]:
    """The orders that explain the most dates, likeliest first."""
    orders: list[Order] = [usual, "mdy" if usual == "dmy" else "dmy", "ymd"]
    dates = {order: [day for candidate in candidates if (day := candidate.under(order))] for order in orders}
    most = max(map(len, dates.values()))
    best = [order for order in orders if len(dates[order]) == most]
    if "ymd" not in best or best == ["ymd"]:
        return best
    # 26-01-15 is rarely year first, unless reading it any other way scatters the rows over the years.
    years = {order: len({day.year for day in dates[order]}) for order in best}
    spans = {order: (max(dates[order]) - min(dates[order])).days for order in best}
    if years["ymd"] > 2 or any(spans[order] <= max(364, spans["ymd"]) for order in best[:-1]):
        return best[:-1]
    return ["ymd", *best[:-1]] if years[best[0]] > 2 or spans["ymd"] < 32 else best


def unreadable_date(text: str | None, order: Order | None, line: int) -> ReadError:
    if not text or not text.strip():
        return ReadError("the date is missing.", line)
    if order and is_date(text):
        return ReadError(f"{quote(text)} is not a date when read {ORDER_NAMES[order]}, as this file is.", line)
    return ReadError(f"{quote(text)} is not a date.", line)
