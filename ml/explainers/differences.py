"""How one row differs from others: from a second row, from a baseline, and from rows like it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ml.explainers.inputs import ModelQuery
from ml.explainers.perturbation import spliced

WEEKDAY = pl.col("date").dt.to_string("%A")
TRAITS = ("counterparty", "kind", "channel", "tag", "recurrence", "weekday", "bank", "industry")
BINS, MOST_VALUES = 12, 10


@dataclass(frozen=True)
class RowContrast:
    """As the first row is changed into the second, its category's lead over the second's goes from `start` to `end`.

    `groups` are the exact Shapley values of that change. With one category for both, the lead is its probability.
    """

    first: str
    second: str
    start: float
    end: float
    groups: dict[str, float]


def contrast(pair: ModelQuery) -> RowContrast:
    from ml.pnn.shapley import coalitions_of

    coalitions, shares = coalitions_of(len(pair.classifier.groups))
    prediction = spliced(pair, coalitions)
    probabilities = prediction.probabilities.astype(np.float64)
    first, second = (int(probabilities[end].argmax()) for end in (0, -1))
    lead = probabilities[:, first] - probabilities[:, second] * (first != second)
    groups = dict(zip(pair.classifier.groups, (shares @ lead).tolist(), strict=True))
    return RowContrast(
        prediction.categories[first], prediction.categories[second], lead[0].item(), lead[-1].item(), groups
    )


def likeness(row: pl.DataFrame, baseline: pl.DataFrame) -> dict[str, float]:
    """The share of `baseline` that has each of the row's traits, and for `amount`, the share that is smaller."""
    ours, theirs = (rows.with_columns(weekday=WEEKDAY) for rows in (row, baseline))
    shares = theirs.select(
        (pl.col("amount").abs() < abs(ours["amount"][0])).mean(),
        *((pl.col(trait) == ours[trait][0]).mean() for trait in TRAITS),
    )
    return shares.row(0, named=True)


class Band(NamedTuple):
    """The `rows` whose values run from `low` to `high`, both included."""

    low: Any
    high: Any
    rows: int
    holds_row: bool


@dataclass(frozen=True)
class Standing:
    """`below` and `same` are shares of the `rows`. Values with no order have none below them, and no median."""

    rows: int
    same: float
    below: float | None
    median: float | None
    bands: list[Band]


def standing(value: Any, values: pl.Series, *, geometric: bool = False) -> Standing:
    """Where `value` stands among `values`, of which there is at least one. Sizes of money need `geometric` bands."""
    same = (values == value).sum() / len(values)
    if not values.dtype.is_numeric():
        counts = values.rename("value").value_counts().sort("count", "value", descending=[True, False])
        shown = dict(counts.head(MOST_VALUES).iter_rows()) | {value: int((values == value).sum())}
        return Standing(
            len(values), same, None, None, [Band(key, key, rows, key == value) for key, rows in shown.items()]
        )

    numbers = np.append(values.to_numpy(), value)
    scaled = np.log1p(np.abs(numbers)) if geometric else numbers
    band = np.digitize(scaled, np.linspace(scaled.min(), scaled.max(), BINS + 1)[1:-1])
    ours, bands = int(band[-1]), []
    for number in np.unique(band).tolist():
        within = numbers[band == number].tolist()
        bands.append(Band(min(within), max(within), len(within) - (number == ours), number == ours))
    return Standing(len(values), same, float((scaled[:-1] < scaled[-1]).mean()), float(np.median(numbers[:-1])), bands)
