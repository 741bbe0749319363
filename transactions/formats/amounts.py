"""Parsing amounts in the many ways that banks write them. The decimal mark is chosen once for a whole file."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

import polars as pl

from core.money import MAX_DIGITS
from transactions.formats.currencies import CODES, SIGNS, currency_code
from transactions.formats.reading import ReadError
from transactions.formats.text import quote

DecimalMark = Literal[".", ","]

_SPACERS = " '\u2019\u00a0\u202f\u2009"
_DIGITS = rf"[.,]?[0-9](?:[0-9.,{_SPACERS}]*[0-9])?"
_NUMBER = {
    mark: rf"^(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}{_SPACERS}][0-9]{{2,3}})*[{group}{_SPACERS}][0-9]{{3}})"
    rf"(?:[{mark}][0-9]+)?$"
    for mark, group in (".,", ",.")
}
# A mark must be the decimal one if it cannot be a thousands separator, or if the other mark clearly is one.
_DECIMAL_EVIDENCE = {
    mark: rf"[{mark}](?:[0-9]{{1,2}}(?:[^0-9.,]|$)|[0-9]{{4}})|[{group}][0-9]{{2,3}}[{group}{mark}][0-9]"
    rf"|(?:^|[^0-9.,])(?:0|[0-9]{{4,}})[{mark}][0-9]"
    for mark, group in (".,", ",.")
}
_MINUS = str.maketrans(dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-"))
_OUT_MARKS = frozenset({"DR", "DB", "D", "OD", "S", "DBIT", "DEBIT", "AF"})
_IN_MARKS = frozenset({"CR", "C", "H", "CRDT", "CREDIT", "BIJ"})
_BLANK = r"(?i)^[\s$€£'\u2013\u2014-]*$|^\s*(n/?a|null|none)\s*$"

# Spreadsheets save 0.1 + 0.2 as 0.30000000000000004; anything further from a whole cent is deliberate.
_FLOAT_TOLERANCE = 1e-4
_LARGEST = 10.0**MAX_DIGITS


class Affixes(NamedTuple):
    """The sign and currency written around an amount's digits. `marker` is "", "-", "+", "()", "CR" or "DR"."""

    sign: int
    marker: str
    currency: str | None


@lru_cache(maxsize=1024)
def _parse_affixes(around: str) -> Affixes | None:
    """`around` is the amount with "#" for its digits."""
    around = re.sub(r"#[.,]-(?=\s*\S)|(?<=-)#[.,]-|#\.$", "#", around.translate(_MINUS))
    markers, currency = [], None
    for word in re.findall(r"[^\W\d]+\$?\.?|\S", re.sub(r"^\((.*)\)", r"\1 ≡", around.strip(" ='\"")).upper()):
        word = word.removesuffix(".")
        if word in CODES or word in SIGNS:
            currency = currency_code(word) or currency
        elif word in _OUT_MARKS or word in _IN_MARKS:
            markers.append("DR" if word in _OUT_MARKS else "CR")
        elif word in ("-", "+", "≡", "("):
            markers.append(word if word in "-+" else "()")
        elif word not in ("#", ")"):
            return None
    signs = {-1 if marker in ("-", "()", "DR") else 1 for marker in markers}
    if len(signs) > 1 or len(markers) != len(set(markers)) or around.count("(") != around.count(")"):
        return None
    return Affixes(signs.pop() if signs else 1, markers[-1] if markers else "", currency)


def split_amount(text: str) -> tuple[str, Affixes] | None:
    """An amount's digits and affixes, or None if the text is not an amount under either decimal mark."""
    digits = re.search(_DIGITS, text[:60])
    if not digits or not any(re.match(number, digits[0]) for number in _NUMBER.values()):
        return None
    affixes = _parse_affixes(text.replace(digits[0], "#", 1)[:60])
    return (digits[0], affixes) if affixes else None


def is_amount(text: str) -> bool:
    return split_amount(text) is not None


def parse_amount(text: str, mark: DecimalMark | None = None) -> int | None:
    """One figure, such as a stated balance, rounded to cents. Use `read_amounts` for a column."""
    if not (found := split_amount(text)):
        return None
    digits, affixes = found
    mark = mark or ("," if re.search(_DECIMAL_EVIDENCE[","], digits) else ".")
    if not re.match(_NUMBER[mark], digits):
        return None
    cents = round(Decimal(re.sub(rf"[^0-9{mark}]", "", digits).replace(",", ".")) * 100)
    return cents * affixes.sign if cents < _LARGEST else None


def is_blank(text: str) -> bool:
    return re.search(_BLANK, text) is not None


def detect_decimal_mark(columns: Iterable[pl.Series]) -> DecimalMark | None:
    """The decimal mark that most amounts show, or None if all are ambiguous, as "1080" and "1.080" are."""
    columns = list(columns)
    for texts in ([column.head(2000) for column in columns], columns):
        points, commas = (
            sum(int(column.str.contains(_DECIMAL_EVIDENCE[mark]).sum()) for column in texts) for mark in ".,"
        )
        if points or commas:
            return "." if points >= commas else ","
    return None


def read_amounts(texts: pl.Series, mark: DecimalMark, *, rounded: bool = False) -> pl.DataFrame:
    """Parse a column into `cents`, `marker`, `currency` and `unreadable`. Blank and unreadable cells have null
    cents."""
    text = pl.col("text")
    plain = texts if mark == "." else texts.str.replace(",", ".", literal=True)
    # A cast would take the reference "1e3" for a number, and a grouping point for a decimal one.
    is_plain = ~text.str.contains("[eE][0-9]" if mark == "." else r"[eE][0-9]|\.")
    read = pl.DataFrame({"text": texts, "number": plain.cast(pl.Float64, strict=False) * 100}).select(
        cents=pl.when(is_plain).then(_whole_cents(pl.col("number"), rounded)),
        marker=pl.when(text.str.starts_with("+")).then(pl.lit("+")),
        currency=pl.lit(None, pl.String),
        unreadable=pl.lit(False),
    )
    formatted = (read["cents"].is_null() & texts.is_not_null()).arg_true()
    if formatted.is_empty():
        return read
    rest = _read_formatted(texts.gather(formatted), mark, rounded)
    return pl.DataFrame([column.scatter(formatted, rest[column.name]) for column in read])


def _whole_cents(hundredths: pl.Expr, rounded: bool) -> pl.Expr:
    """Null for a fraction of a cent, unless `rounded`. It is exact, since a float holds any 15-digit integer."""
    cents = hundredths.round()
    whole = pl.lit(True) if rounded else (hundredths - cents).abs() <= _FLOAT_TOLERANCE + cents.abs() * 3e-16
    return pl.when(whole & (cents.abs() < _LARGEST)).then(cents).cast(pl.Int64, strict=False)


def _read_formatted(texts: pl.Series, mark: DecimalMark, rounded: bool) -> pl.DataFrame:
    """Parse amounts with signs, symbols or grouping. A column has few distinct affixes, so each is parsed once."""
    text, digits = pl.col("text"), pl.col("digits")
    split = texts.to_frame("text").with_columns(
        digits=text.str.extract(_DIGITS, 0), around=text.str.replace(_DIGITS, "#").str.head(60)
    )
    known = pl.DataFrame(
        [(around, *found) for around in split["around"].unique() if (found := _parse_affixes(around))],
        schema={"around": pl.String, "sign": pl.Int64, "marker": pl.String, "currency": pl.String},
        orient="row",
    )
    number = digits.str.replace_all(rf"[^0-9{mark}]", "").str.replace(",", ".", literal=True)
    cents = _whole_cents(pl.col("number"), rounded) * pl.col("sign")
    return (
        split.join(known, on="around", how="left", maintain_order="left")
        .with_columns(number=number.cast(pl.Float64, strict=False) * 100)
        .with_columns(cents=pl.when(digits.str.contains(_NUMBER[mark])).then(cents))
        .select(
            "cents",
            pl.when(pl.col("marker") != "").then("marker").alias("marker"),
            "currency",
            unreadable=pl.col("cents").is_null() & ~text.str.contains(_BLANK),
        )
    )


def unreadable_amount(text: str | None, mark: DecimalMark, line: int, *, what: str = "amount") -> ReadError:
    if text is None or is_blank(text):
        return ReadError(f"the {what} is missing.", line)
    if not is_amount(text):
        return ReadError(f"the {what} {quote(text)} is not a number.", line)
    return ReadError(
        f"the {what} {quote(text)} is not a number of whole cents, in at most {MAX_DIGITS} digits, "
        f"with this file's decimal mark ({mark!r}).",
        line,
    )
