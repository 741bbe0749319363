"""Reads tables of past loans, and of their customers' rows. No database is needed."""

from collections.abc import Sequence

import polars as pl

from core.environment import default_date_order
from core.errors import InputError
from transactions.formats.tables import read_table

YES = ["1", "1.0", "true", "yes", "y", "defaulted", "default", "bad"]
NO = ["0", "0.0", "false", "no", "n", "repaid", "paid", "good"]
MAX_AMOUNT = 1e12
TEXT = ("customer", "application_id", "description")


def _cents(name: str) -> pl.Expr:
    amount = pl.col(name).cast(pl.Float64, strict=False)
    return pl.when(amount.abs() < MAX_AMOUNT).then(amount * 100).round().cast(pl.Int64)


def _within(value: pl.Expr, low: float, high: float) -> pl.Expr:
    return pl.when(value.is_between(low, high)).then(value)


_ANSWER = pl.col("defaulted").cast(pl.String).str.to_lowercase()
# A spreadsheet keeps 12% as 0.12, and no business borrows at under 1% a year.
_RATE = pl.col("rate").cast(pl.Float64, strict=False)
_TERM = pl.col("term_months").cast(pl.Float64, strict=False)

# How each column is read, and what it should hold. A value that cannot be read comes out null.
COLUMNS = {name: (pl.col(name), "text") for name in TEXT} | {
    "date": (
        pl.col("date")
        .cast(pl.String)
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
        .str.to_date("%F", strict=False),
        "a date",
    ),
    "amount": (_cents("amount"), "an amount"),
    "balance": (_cents("balance"), "an amount"),
    "monthly_repayment": (_within(_cents("monthly_repayment"), 1, MAX_AMOUNT), "an amount above zero"),
    "term_months": (_within(_TERM, 1, 360).round().cast(pl.Int64), "from 1 to 360"),
    "rate": (
        _within(pl.when(_RATE.max() < 1).then(_RATE * 100).otherwise(_RATE), 0, 200),
        "a percentage from 0 to 200",
    ),
    "defaulted": (pl.when(_ANSWER.is_in(YES + NO)).then(_ANSWER.is_in(YES)), "yes or no"),
}


def read_columns(data: bytes, *, needed: Sequence[str], also: Sequence[str] = ()) -> pl.DataFrame:
    """Parse a table into all of `COLUMNS`. Missing columns are null, and `needed` ones may have no empty cell."""
    table = read_table(data, required=needed, optional=[*COLUMNS, *also], text=TEXT, usual_order=default_date_order())
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in COLUMNS if name not in table)
    for name, (reading, kind) in COLUMNS.items():
        raise_where(table, pl.col(name).is_not_null() & reading.is_null(), f"{name} should be {kind}")
    three_places = pl.col("amount").cast(pl.String).str.contains(r"^-?\d{1,3}\.\d{3}$")
    raise_where(
        table, three_places, "amount has three digits after its point, which may mark thousands. Write it without"
    )
    table = table.with_columns(reading.alias(name) for name, (reading, _) in COLUMNS.items())
    for name in needed:
        raise_where(table, pl.col(name).is_null(), f"{name} is empty")
    return table


def raise_where(table: pl.DataFrame, wrong: pl.Expr, cause: str) -> None:
    """Raise `InputError` for the first line where `wrong` is true."""
    if len(lines := table.filter(wrong)["line"]):
        raise InputError(f"Line {lines[0]}: {cause}.")
