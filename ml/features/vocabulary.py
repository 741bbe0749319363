"""Vocabularies of hashed keys, and sparse matrices over them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ml.features.hashing import NOTHING, Distinct, Floats, Indices, Keys, Lookup


class Bags(NamedTuple):
    """Several bags of keys laid end to end: bag `i` has `sizes[i]` of them."""

    keys: Keys
    values: Floats
    sizes: Indices

    @classmethod
    def even(cls, keys: Keys, values: Floats | float) -> Self:
        """Bags of one size, from an array with a row for each."""
        filled = np.broadcast_to(np.asarray(values, np.float32), keys.shape)
        return cls(keys.ravel(), filled.ravel(), np.full(len(keys), keys.shape[1]))

    @property
    def bag(self) -> Indices:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


@dataclass(frozen=True)
class Vocabulary:
    """Sorted keys, each with its inverse document frequency. The first is always `NOTHING`."""

    keys: Keys
    rarity: Floats

    @classmethod
    def of(cls, bags: Bags, uses: Indices, *, documents: int, least: int = 1) -> Self:
        """The keys of `bags` that occur at least `least` times, where bag `i` is used `uses[i]` times."""
        distinct = Distinct(np.append(bags.keys, np.uint64(NOTHING)))
        keys, number = distinct.keys, distinct.number
        counts = np.bincount(number[:-1], np.repeat(uses, bags.sizes), len(keys))
        counts[0] = 0
        kept = (counts >= least) | (keys == NOTHING)
        rarity = 1 + np.log((1 + documents) / (1 + counts[kept].clip(max=documents)))
        return cls(keys[kept], rarity.astype(np.float32))

    def __len__(self) -> int:
        return len(self.keys)

    def keeping(self, mask: NDArray[np.bool_]) -> Self:
        return type(self)(self.keys[mask], self.rarity[mask])

    def columns(self, keys: Keys) -> Indices:
        """Each key's column. Unknown keys get column 0, whose rarity is that of a key never met."""
        return self._lookup.positions(keys).clip(min=0)

    def matrix(self, bags: Bags) -> csr_array:
        columns = self.columns(bags.keys)
        return sparse_rows(bags.values * (columns > 0), columns, bags.sizes, len(self))

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.keys)


def sparse_rows(values: Floats, columns: Indices, sizes: Indices, width: int) -> csr_array:
    offsets = np.concatenate([[0], sizes.cumsum()])
    return csr_array((values.astype(np.float32, copy=False), columns, offsets), shape=(len(sizes), width))
