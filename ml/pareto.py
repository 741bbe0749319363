"""Choosing among models on several goals at once."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def is_pareto_optimal(costs: ArrayLike) -> NDArray[np.bool_]:
    """Which rows no other row beats. To beat one is to cost no more in every column, and less in some."""
    table = np.asarray(costs, dtype=np.float64)
    beats = (table[:, None] <= table).all(axis=2) & (table[:, None] < table).any(axis=2)
    return np.asarray(~beats.any(axis=0))
