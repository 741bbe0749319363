"""Pareto optimality, for choosing among models on several objectives."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def is_pareto_optimal(costs: ArrayLike) -> NDArray[np.bool_]:
    """Mask the rows of `costs`, of shape (n_models, n_objectives), that no other row dominates. Lower is better."""
    table = np.asarray(costs, dtype=np.float64)
    dominates = (table[:, None] <= table).all(axis=2) & (table[:, None] < table).any(axis=2)
    return np.asarray(~dominates.any(axis=0))
