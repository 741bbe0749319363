"""64-bit keys for text that are the same on every machine and library version, so that a model can store them."""

from functools import cache
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Indices = NDArray[np.int64]
Floats = NDArray[np.float32]
Whole = TypeVar("Whole", bound=np.integer)

# The key of the empty string, and of anything combined with it.
NOTHING = 0

# Few enough for their running sums to stay in the processor's cache.
STRINGS_AT_ONCE = 2048
_KEPT_POWERS = 2**18
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)


class Strings:
    """Strings laid end to end with a running polynomial sum, which gives the key of any slice in constant time."""

    def __init__(self, strings: pl.Series) -> None:
        self.lengths: Indices = strings.str.len_bytes().cast(pl.Int64).to_numpy()
        self.starts: Indices = starts_of(self.lengths)
        data = np.frombuffer(strings.str.join("").item().encode(), np.uint8)
        self._sums = np.zeros(len(data) + 1, np.uint64)
        np.cumsum(data * _powers(_BASE, len(data)), out=self._sums[1:])
        self._shifts = _powers(_INVERSE, len(data) + 1)

    def keys(self, starts: Indices, lengths: Indices | int) -> Keys:
        return scramble((self._sums[starts + lengths] - self._sums[starts]) * self._shifts[starts])


def keys_of(strings: pl.Series) -> Keys:
    distinct = Distinct(strings.hash().to_numpy())  # Polars' hash is quick, but may change between its versions.
    strings = strings.gather(distinct.place)
    laid = (Strings(strings.slice(start, STRINGS_AT_ONCE)) for start in range(0, len(strings) + 1, STRINGS_AT_ONCE))
    return np.concatenate([some.keys(some.starts, some.lengths) for some in laid])[distinct.number]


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


class Lookup:
    """Finds keys among sorted, distinct ones. Hashes are spread evenly, so their top bits say nearly where each is."""

    def __init__(self, known: Keys) -> None:
        self._known, self._size = np.append(known, np.uint64(2**64 - 1)), len(known)
        bits = len(known).bit_length() + 2
        self._shift = np.uint64(64 - bits)
        sizes = np.bincount((known >> self._shift).view(np.int64), minlength=2**bits)
        self._guesses = starts_of(sizes).astype(np.int32)

    def nearest(self, keys: Keys) -> Indices:
        """The position of the first known key that is not less than each of `keys`."""
        found: Indices = self._guesses.take((keys >> self._shift).view(np.int64)).astype(np.int64)
        short = np.flatnonzero(self._known.take(found) < keys)
        found[short] += 1
        short = short[self._known.take(found[short]) < keys[short]]
        found[short] = np.searchsorted(self._known, keys[short])
        return found

    def positions(self, keys: Keys) -> Indices:
        """Where each key is, or -1."""
        found = self.nearest(keys)
        return np.where((self._known.take(found) == keys) & (found < self._size), found, -1)


def positions(known: Keys, keys: Keys) -> Indices:
    return Lookup(known).positions(keys)


def starts_of(sizes: Indices) -> Indices:
    """Where each of some runs starts, when they are laid end to end."""
    starts: Indices = sizes.cumsum() - sizes
    return starts


def spread(starts: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """List the ranges `starts[i] : starts[i] + counts[i]` end to end, as (i, position) pairs."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + np.repeat(starts - starts_of(counts), counts)


def sorted_distinct(values: NDArray[Whole]) -> NDArray[Whole]:
    """As `np.unique`, which is many times slower on whole numbers."""
    ordered = np.sort(values)
    opens = np.ones(len(ordered), bool)
    opens[1:] = ordered[1:] != ordered[:-1]
    return ordered[opens]


class Distinct:
    """The distinct keys of an array, in order, with one place of each and each place's number among them."""

    def __init__(self, keys: Keys) -> None:
        self.keys: Keys = sorted_distinct(keys)
        self.number: Indices = Lookup(self.keys).nearest(keys)
        self.place: Indices = np.empty(len(self.keys), np.int64)
        self.place[self.number] = np.arange(len(keys))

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
    return _first_powers(base)[:count] if count <= _KEPT_POWERS else np.full(count, base, np.uint64).cumprod()


@cache
def _first_powers(base: int) -> Keys:
    return np.full(_KEPT_POWERS, base, np.uint64).cumprod()
