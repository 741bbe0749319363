"""64-bit keys for text that are the same on every machine and library version, so that a model can store them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Indices = NDArray[np.int64]
Floats = NDArray[np.float32]

# The key of the empty string, and of anything combined with it.
NOTHING = 0

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)


class Strings:
    """Strings laid end to end with a running polynomial sum, which gives the key of any slice in constant time."""

    def __init__(self, strings: pl.Series) -> None:
        self.lengths: Indices = strings.str.len_bytes().to_numpy().astype(np.int64)
        self.starts: Indices = starts_of(self.lengths)
        data = np.frombuffer(strings.str.join("").item().encode(), np.uint8)
        self._sums = np.zeros(len(data) + 1, np.uint64)
        np.cumsum(data * _powers(_BASE, len(data)), out=self._sums[1:])
        self._shifts = _powers(_INVERSE, len(data) + 1)

    def keys(self, starts: Indices, lengths: Indices | int) -> Keys:
        return scramble((self._sums[starts + lengths] - self._sums[starts]) * self._shifts[starts])


def keys_of(strings: pl.Series) -> Keys:
    laid = Strings(strings)
    return laid.keys(laid.starts, laid.lengths)


def combine(first: Keys, second: NDArray[np.integer] | int) -> Keys:
    """A key for the ordered pair."""
    other = np.asarray(second).astype(np.uint64)
    keys: Keys = scramble(first * np.uint64(_BASE) + other + np.uint64(1)) * (first != NOTHING)
    return keys


def scramble(keys: Keys) -> Keys:
    """SplitMix64's finaliser: every bit of the input moves every bit of the output."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def positions(known: Keys, keys: Keys) -> Indices:
    """Where each key is in the sorted array `known`, or -1."""
    if not len(known):
        return np.full(keys.shape, -1)
    found = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[found] == keys, found, -1)


def starts_of(sizes: Indices) -> Indices:
    """Where each of some runs starts, when they are laid end to end."""
    starts: Indices = sizes.cumsum() - sizes
    return starts


def spread(starts: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """List the ranges `starts[i] : starts[i] + counts[i]` end to end, as (i, position) pairs."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + np.repeat(starts - starts_of(counts), counts)


class Distinct:
    """The distinct keys of an array, in order, with one place of each and each place's number among them."""

    def __init__(self, keys: Keys) -> None:
        order = np.argsort(keys)
        ordered = keys[order]
        opens = np.ones(len(keys), bool)
        opens[1:] = ordered[1:] != ordered[:-1]
        self.keys: Keys = ordered[opens]
        self.place: Indices = order[opens]
        self.number: Indices = np.empty(len(keys), np.int64)
        self.number[order] = opens.cumsum() - 1

    def __len__(self) -> int:
        return len(self.keys)

    def totals(self, values: NDArray[np.generic] | None = None) -> NDArray[np.float64]:
        """For each place, the sum of `values` (or the count) over all places with its key."""
        weights = None if values is None else values.astype(np.float64)
        return np.bincount(self.number, weights).astype(np.float64)[self.number]

    def greatest(self, values: Indices) -> Indices:
        """For each place, the greatest of `values` over all places with its key."""
        greatest = values[self.place]
        np.maximum.at(greatest, self.number, values)
        return greatest[self.number]


def _powers(base: int, count: int) -> Keys:
    return np.full(count, base, np.uint64).cumprod()
