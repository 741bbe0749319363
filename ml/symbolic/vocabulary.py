"""The leaves from which one table's rules are built: numeric features, and indicators for text and missing values."""

from typing import NamedTuple

import polars as pl

from core.errors import InputError
from ml.symbolic.evaluator import Flags, as_text
from ml.symbolic.tree import Node, feature

VALUES_PER_COLUMN = 24
# A value on fewer rows is likely to be an id, and a rule that named it would overfit.
MIN_ROWS = 5


class RuleVocabulary(NamedTuple):
    features: list[Node]
    indicators: list[Node]


def vocabulary_of(table: pl.DataFrame, labels: Flags) -> RuleVocabulary:
    features, indicators = [], []
    # In order of name, so that moving a column does not change what a seed finds.
    for column in map(table.get_column, sorted(table.columns, key=str.casefold)):
        if column.dtype.is_numeric():
            column = column.cast(pl.Float64).fill_nan(None)
            if column.drop_nulls().n_unique() > 1:
                features.append(feature(column.name))
        else:
            column = as_text(column)
            indicators += _indicators(column, labels)
        if 0 < column.null_count() < len(column):
            indicators += [Node(op, name=column.name) for op in ("is missing", "is not missing")]
    if not features and not indicators:
        raise InputError("No column can tell one row from another, so there is nothing to make a rule of.")
    return RuleVocabulary(features, indicators)


def _indicators(column: pl.Series, labels: Flags) -> list[Node]:
    """Indicators for the values whose count of positive rows is furthest from what chance would give."""
    surprise = (pl.col("label").sum() - pl.len() * labels.mean()).abs() / pl.len().sqrt()
    values = (
        pl.DataFrame({"value": column, "label": labels})
        .drop_nulls()
        .group_by("value")
        .agg(rows=pl.len(), surprise=surprise)
        .filter(pl.col("rows").is_between(MIN_ROWS, len(column) - 1))
        .sort("surprise", "value", descending=True)
        .head(VALUES_PER_COLUMN)["value"]
    )
    ops = ("is",) if column.n_unique() == len(values) == 2 else ("is", "is not")
    return [Node(op, name=column.name, text=value) for value in values for op in ops]
