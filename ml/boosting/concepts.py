"""Sums a model's per-column figures into the few concepts that an analyst thinks in."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# A concept's name, and the columns that it sums. Each of a model's columns is in exactly one.
Concepts = Mapping[str, Sequence[str]]


class ConceptShare(NamedTuple):
    """`leading` is the column that gave the most in the direction of `value`."""

    name: str
    value: float
    leading: str


def by_concept(figures: Mapping[str, float], concepts: Concepts) -> list[ConceptShare]:
    """Sum SHAP values or shares of gain. The largest in size comes first, and concepts that sum to 0 are left out."""
    shares = []
    for name, columns in concepts.items():
        own = {column: figures[column] for column in columns if column in figures}
        if total := sum(own.values()):
            shares.append(ConceptShare(name, total, (max if total > 0 else min)(own, key=own.__getitem__)))
    return sorted(shares, key=lambda share: -abs(share.value))
