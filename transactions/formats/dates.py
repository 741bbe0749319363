"""Dates as banks spell them. The order of day and month is decided once, from all of a file's dates."""

import re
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
_SHAPE = re.compile(r"[\w\s.,/\\'\"=*\u2010-\u2015-]{3,48}")
_DAY_NUMBER_WITH_TIME = r"^(\d{5})[.,]\d+$"
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class Meanings(NamedTuple):
    """What one spelling means under each order. A spelling that shows its own order means the same under all."""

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
def meanings(text: str) -> Meanings:
    """The calendar date as written: a time of day or a time zone never moves it."""
    text = _DOTTED_TIME.sub(r"\1", re.sub(_TIME, " ", text[:100]).strip())
    if not _SHAPE.fullmatch(text):
        return Meanings()
    words = [word for word in re.findall(r"[0-9]+|[^0-9 ]+", fold_words(text)) if not _FILLER.fullmatch(word)]
    numbers = [word for word in words if word.isascii() and word.isdigit()]
    names = [word for word in words if word not in numbers]
    if len(words) == 1 and numbers:
        return _unseparated(numbers[0])
    if len(words) != 3 or any(len(number) not in (1, 2, 4) for number in numbers):
        return Meanings()
    if len(numbers) == 3 and "," not in text.strip(", "):
        return _numeric(*numbers)
    if len(names) == 1 and names[0] in MONTHS:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return _certain(make_date(int(year), MONTHS[names[0]], int(day)))
    return Meanings()


def _certain(day: date | None) -> Meanings:
    return Meanings(day, day, day)


def _numeric(first: str, second: str, third: str) -> Meanings:
    a, b, c = int(first), int(second), int(third)
    if len(first) == 4:
        return _certain(make_date(a, b, c))
    year_first = make_date(a, b, c) if len(first) == len(third) == 2 else None
    return Meanings(make_date(c, b, a), make_date(c, a, b), year_first)


def _unseparated(digits: str) -> Meanings:
    if len(digits) == 5:
        return _certain(_SPREADSHEET_EPOCH + timedelta(int(digits)) if 30_000 < int(digits) < 60_000 else None)
    if len(digits) == 6:
        return _numeric(digits[:2], digits[2:4], digits[4:])
    if len(digits) in (8, 12, 14) and int(digits[:4]) >= 1900:
        year_first = make_date(int(digits[:4]), int(digits[4:6]), int(digits[6:8]))
        if year_first:
            return _certain(year_first)
    return _numeric(digits[:2], digits[2:4], digits[4:]) if len(digits) == 8 else Meanings()


def is_date(text: str) -> bool:
    return any(meanings(text))


@dataclass(frozen=True)
class ParsedDates:
    """`order` is None where it makes no difference. `rivals` holds the other readings that fit every date as well."""

    dates: pl.Series
    order: Order | None
    rivals: dict[Order, pl.Series]

    @property
    def day_month_order(self) -> DateOrder | None:
        return None if self.order == "ymd" else self.order

    @property
    def doubt(self) -> str:
        chosen, rival = ORDER_NAMES[self.order or "dmy"], ORDER_NAMES[next(iter(self.rivals))]
        return f"Every date also makes sense {rival}. They were read {chosen}; set the date order if that is wrong."


def distinct_dates(texts: pl.Series) -> tuple[pl.Series, list[str]]:
    """The column and its distinct values, with times of day taken off where they would make every value distinct."""
    if texts.head(1000).str.contains(":", literal=True).any():
        texts = texts.str.replace(_TIME, " ")
    elif texts.head(1000).str.contains(_DAY_NUMBER_WITH_TIME).any():
        texts = texts.str.replace(_DAY_NUMBER_WITH_TIME, "$1")
    return texts, texts.drop_nulls().unique().to_list()


def read_dates(texts: pl.Series, options: Options, *, witnesses: tuple[str, ...] = ()) -> ParsedDates:
    """Dates for a column, null where unreadable. `witnesses` are dates from elsewhere in the same file."""
    texts, spellings = distinct_dates(texts)
    meant = [meanings(spelling) for spelling in spellings]

    def column(order: Order) -> pl.Series:
        dates = pl.Series([meaning.under(order) for meaning in meant], dtype=pl.Date)
        return texts.replace_strict(pl.Series(spellings, dtype=pl.String), dates, default=None, return_dtype=pl.Date)

    if all(len(set(meaning)) == 1 for meaning in meant):
        return ParsedDates(column("dmy"), None, {})
    if options.date_order:
        return ParsedDates(column(options.date_order), options.date_order, {})
    order, *others = _best_orders(meant + [meanings(text) for text in witnesses], options.usual_order)
    rivals = [other for other in others if any(meaning.under(other) != meaning.under(order) for meaning in meant)]
    return ParsedDates(column(order), order, {rival: column(rival) for rival in rivals})


def _best_orders(meant: list[Meanings], usual: DateOrder) -> list[Order]:
    """The orders that explain the most dates, likeliest first."""
    orders: list[Order] = [usual, "mdy" if usual == "dmy" else "dmy", "ymd"]
    dates = {order: [day for meaning in meant if (day := meaning.under(order))] for order in orders}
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
