"""Turns a table of numbers and text into the matrix that LightGBM reads."""

import numpy as np
import polars as pl

from ml.symbolic.evaluator import Floats, as_text

MAX_CATEGORIES = 100

# Each input column's name, with the values that a text column is coded by, or None for a numeric one.
InputColumns = dict[str, list[str] | None]


def input_columns(table: pl.DataFrame) -> InputColumns:
    return {column.name: None if column.dtype.is_numeric() else _commonest(as_text(column)) for column in table}


def _commonest(text: pl.Series) -> list[str]:
    counts = text.drop_nulls().alias("value").value_counts().sort("count", "value", descending=[True, False])
    return counts["value"].head(MAX_CATEGORIES).to_list()


def encode(table: pl.DataFrame, columns: InputColumns) -> Floats:
    """Return an array of shape (n_rows, n_columns). A blank, or text that training never saw, is NaN."""
    matrix = np.empty((table.height, len(columns)))
    for position, (name, values) in enumerate(columns.items()):
        column = table[name] if values is None else as_text(table[name]).cast(pl.Enum(values), strict=False)
        matrix[:, position] = column.to_physical().cast(pl.Float64, strict=False).to_numpy()
    return matrix
