"""Cents to decimal strings and back."""

from decimal import Decimal, InvalidOperation

import polars as pl

from core.errors import InputError

MAX_DIGITS = 15


def to_decimal(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def to_text(cents: int) -> str:
    """-123450 is "-1234.50"."""
    return f"{to_decimal(cents):f}"


def to_cents(amount: str | int | float | Decimal) -> int:
    """The exact cents in a plain decimal number. Anything that would need rounding is refused."""
    try:
        number = Decimal(str(amount))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise InputError(f"{str(amount)[:40]!r} is not an amount")
    if number and number.adjusted() >= MAX_DIGITS - 2:
        raise InputError(f"{str(amount)[:40]!r} has more than {MAX_DIGITS} digits")
    rounded = number.quantize(Decimal("0.01"))
    if rounded != number:
        raise InputError(f"{str(amount)[:40]!r} has a fraction of a cent")
    return int(rounded.scaleb(2))


def text_column(cents: pl.Expr) -> pl.Expr:
    """`to_text` for a column. Nulls stay null."""
    return (cents.cast(pl.Decimal(38, 2)) / 100).cast(pl.String)
