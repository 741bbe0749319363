"""The model's answer for rows that are pieced together, group by group, from other rows."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ml.explainers.inputs import ModelQuery
from ml.features.groups import GROUP_COLUMNS
from ml.pnn.results import Prediction

MODEL_COLUMNS = tuple(column for columns in GROUP_COLUMNS.values() for column in columns)


def spliced(query: ModelQuery, donors: ArrayLike) -> Prediction:
    """One answer for each row of `donors`, which says for each of the model's groups which row to take it from."""
    groups = query.classifier.groups
    sources = np.asarray(donors).astype(np.int64).reshape(-1, len(groups))
    source_of = dict(zip(groups, sources.T, strict=True))
    # A group that the model does not use still gives the row its direction and its customer.
    columns = [
        query.rows[column].gather(source_of.get(group, np.zeros(len(sources), np.int64)))
        for group, columns in GROUP_COLUMNS.items()
        for column in columns
    ]
    return query.about(pl.DataFrame(columns)).predict()


def with_baseline(query: ModelQuery, baseline: pl.DataFrame) -> ModelQuery:
    """The query's one row, followed by the `baseline` rows, which stand for rows of unknown behaviour."""
    return query.about(pl.concat([query.rows, baseline], how="diagonal_relaxed").select(MODEL_COLUMNS))


def swapped(query: ModelQuery, baseline: pl.DataFrame, kept: ArrayLike) -> NDArray[np.float64]:
    """Mean probabilities for each 0/1 row of `kept`, with the groups not kept taken from each baseline row in turn."""
    distinct, place = np.unique(np.asarray(kept) > 0, axis=0, return_inverse=True)
    donors = ~distinct[:, None, :] * np.arange(1, len(baseline) + 1)[None, :, None]
    probabilities = spliced(with_baseline(query, baseline), donors).probabilities
    means: NDArray[np.float64] = probabilities.reshape(len(distinct), len(baseline), -1).mean(axis=1, dtype=np.float64)
    return means[place.ravel()]
