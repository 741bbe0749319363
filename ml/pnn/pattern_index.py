"""An inverted index of patterns, so that finding a row's neighbours costs the same however many there are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.features import text
from ml.features.hashing import (
    NOTHING,
    Distinct,
    Floats,
    Indices,
    Keys,
    Lookup,
    combine,
    positions,
    sorted_distinct,
    spread,
)
from ml.pnn.patterns import Patterns

# The most patterns filed under one wording, one counterparty and direction, and one stem of a word.
OWN_LIMITS = (8, 16, 8)
SHARED_LIMITS = (48, 24, 6)

HABIT_DOUBT, HABIT_HALF_LIFE_DAYS = 1.0, 365

DISTANCES = ("wording", "other_wording", "other_counterparty", "other_direction")
TRAITS = ("bias", "count", "dissent", "age", "superseded", "commonness", "simulated", "crowd")


class Queries(NamedTuple):
    customer: Keys
    wording: Keys
    party: Keys
    sign: Indices
    sketch: Keys
    stems: Keys

    def take(self, places: Indices) -> "Queries":
        return Queries._make(column[places] for column in self)


class Links(NamedTuple):
    """Pairs of a query and a pattern near it, in the order of the queries. `terms` has `DISTANCES`, then `TRAITS`."""

    query: Indices
    pattern: Indices
    terms: Floats
    same_counterparty: NDArray[np.bool_]


class PatternIndex:
    """Patterns filed under their wording, counterparty and word stems; in a `private` index, by customer too."""

    def __init__(self, patterns: Patterns, categories: tuple[str, ...], *, shares: Floats, private: bool) -> None:
        """`shares` is how common each of the model's categories is. `categories` may name more after those."""
        self.patterns, self.categories, self.private = patterns, categories, private
        self.first_label = patterns.first_label
        customer = patterns.customer | np.uint64(1)
        pairs = Distinct(combine(combine(customer, patterns.party), patterns.sign))
        # A customer's labels settle a counterparty and direction when they all agree.
        self.settles = pairs.greatest(patterns.category) == -pairs.greatest(-patterns.category)
        self._customers, self._shares = Distinct(patterns.customer), shares
        age = self._customers.greatest(patterns.day) - patterns.day
        self._usage = np.zeros((len(self._customers) + 1, len(categories)))
        usage = np.sqrt(patterns.count) * 0.5 ** (age / HABIT_HALF_LIFE_DAYS)
        np.add.at(self._usage, (self._customers.number, patterns.category), usage)
        shares = np.pad(shares, (0, len(categories) - len(shares)), constant_values=shares.mean())
        traits = {
            "bias": np.ones(len(patterns)),
            "count": np.log(patterns.count),
            "dissent": np.log(pairs.totals(patterns.count) / patterns.count),
            "age": np.log1p(age / 30),
            "superseded": pairs.greatest(patterns.day) > patterns.day,
            "commonness": np.log(shares)[patterns.category],
            "simulated": patterns.simulated,
        }
        self.traits = np.column_stack([traits[name] for name in TRAITS[:-1]]).astype(np.float32)
        merit = 0.5 * traits["count"] - 0.5 * traits["dissent"] - 0.3 * traits["age"] - 100.0 * traits["simulated"]
        self._build(np.argsort(-merit, kind="stable"))

    def habits(self, customers: Keys) -> Floats:
        """The log of how much more often than others each customer's labels name each category."""
        counts = self._usage[positions(self._customers.keys, customers), : len(self._shares)]
        expected = counts.sum(axis=1, keepdims=True) * self._shares
        lift: Floats = np.log((counts + HABIT_DOUBT) / (expected + HABIT_DOUBT)).astype(np.float32)
        return lift

    def near(self, queries: Queries) -> Links:
        bucket = self._keys.positions(self._keys_of(queries).ravel())
        slot, place = spread(self._starts[bucket], self._sizes[bucket])
        pairs = sorted_distinct((slot // (2 + text.STEMS)) << 32 | self._postings[place])
        query, pattern = pairs >> 32, pairs & 0xFFFFFFFF

        patterns = self.patterns
        same_party = queries.party[query] == patterns.party[pattern]
        same_direction = queries.sign[query] == patterns.sign[pattern]
        terms = np.empty((len(pairs), len(DISTANCES) + len(TRAITS)), np.float32)
        terms[:, 0] = text.distance(queries.sketch.take(query, axis=0), patterns.sketch.take(pattern, axis=0))
        terms[:, 1] = queries.wording[query] != patterns.wording[pattern]
        terms[:, 2] = ~same_party
        terms[:, 3] = ~same_direction
        terms[:, len(DISTANCES) : -1] = self.traits.take(pattern, axis=0)
        terms[:, -1] = np.log1p(np.bincount(query, same_party))[query]
        return Links(query, pattern, terms, same_party & same_direction & (queries.party[query] != NOTHING))

    def _build(self, best_first: Indices) -> None:
        patterns = self.patterns
        entries = Queries(
            patterns.customer, patterns.wording, patterns.party, patterns.sign, patterns.sketch, patterns.stems
        )
        keys = self._keys_of(entries)[best_first].ravel()
        order = np.argsort(keys, kind="stable")
        order = order[keys[order] != NOTHING]
        distinct, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
        self._keys = Lookup(distinct)
        pattern, kind = np.divmod(order, 2 + text.STEMS)
        limits = np.array(OWN_LIMITS if self.private else SHARED_LIMITS)[kind[starts].clip(max=2)]
        # The extra, empty bucket is the one that an unknown key's position of -1 picks.
        self._starts, self._sizes = np.append(starts, 0), np.append(np.minimum(sizes, limits), 0)
        self._postings = best_first[pattern]

    def _keys_of(self, entries: Queries) -> Keys:
        keys = np.column_stack([entries.wording, combine(entries.party, entries.sign), entries.stems])
        return combine(keys, entries.customer[:, None]) if self.private else keys
