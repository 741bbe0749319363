"""Turns any table of numbers, text and dates into features and labels for a search."""

from collections.abc import Collection

import polars as pl

from core.errors import InputError
from ml.symbolic.evaluator import as_text, plain

YES = ("1", "1.0", "true", "t", "yes", "y", "fraud", "fraudulent")
NO = ("0", "0.0", "-1", "false", "f", "no", "n", "not fraud", "genuine", "legit", "legitimate", "normal")
STRAY_SHARE = 0.05
# A column with this few different numbers may well hold codes, which are rightly text.
MAX_CODES = 30


def find_column(table: pl.DataFrame, name: str) -> str | None:
    """The table's own spelling of a column's name."""
    if name in table.columns:
        return name
    return next((column for column in table.columns if column.casefold() == name.strip().casefold()), None)


def parse_labels(table: pl.DataFrame, column: str, *, positive: str | None = None) -> pl.Series:
    """Whether each row is fraud, or null where the cell is blank. `positive` names the one value that means fraud."""
    text = as_text(table[column])
    if positive is not None:
        return text == plain(positive)
    unclear = text.is_not_null() & ~text.is_in(YES + NO)
    if unclear.any():
        line, value = table["line"].filter(unclear)[0], table[column].filter(unclear)[0]
        raise InputError(f"Line {line}: “{value}” in the column {column} is not 1 or 0, yes or no, or true or false.")
    return text.is_in(YES)


def corrupt_numeric_columns(table: pl.DataFrame) -> dict[str, int]:
    """Find numeric columns that were read as text because of a few stray values, with the line of the first in each."""
    corrupt = {}
    for column in table.select(pl.col(pl.String)).iter_columns():
        numbers = column.cast(pl.Float64, strict=False)
        stray = table["line"].filter(column.is_not_null() & ~numbers.is_finite().fill_null(False))
        if 0 < len(stray) <= numbers.count() * STRAY_SHARE and numbers.n_unique() > MAX_CODES:
            corrupt[column.name] = stray[0]
    return corrupt


def features_of(table: pl.DataFrame) -> pl.DataFrame:
    """A date becomes days since 1970, with its weekday, its day of the month and any hour as further columns."""
    for name, dtype in table.schema.items():
        if dtype in (pl.Date, pl.Datetime):
            moment = pl.col(name).dt
            parts = {f"{name}_weekday": moment.weekday(), f"{name}_day": moment.day()}
            if dtype == pl.Datetime:
                parts[f"{name}_hour"] = moment.hour()
            parts = {part: values for part, values in parts.items() if part not in table.columns}
            table = table.with_columns(moment.epoch("d"), **parts)
    return table


def conform(table: pl.DataFrame, *, like: pl.DataFrame, needed: Collection[str]) -> pl.DataFrame:
    """The `needed` columns of `table`, named and typed as in the table that a rule was found on."""
    columns = []
    for name in needed:
        own = find_column(table, name)
        if own is None:
            raise InputError(f"The column {name} is missing, and the rule needs it.")
        column = table[own].alias(name)
        if like[name].dtype.is_numeric() and column.dtype == pl.String:
            wrong = column.is_not_null() & column.cast(pl.Float64, strict=False).is_null()
            if wrong.any():
                line, value = table["line"].filter(wrong)[0], column.filter(wrong)[0]
                raise InputError(f"Line {line}: “{value}” in the column {name} is not a number.")
        columns.append(column)
    return pl.DataFrame(columns)
