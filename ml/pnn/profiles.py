"""Label-free profiles of customers: whom they deal with, and the mix of categories that this suggests."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from ml.features.hashing import Distinct, Floats, Indices, Keys, combine, positions, spread
from ml.features.inputs import Inputs
from ml.features.vocabulary import Bags, Vocabulary
from ml.pnn.patterns import Patterns

# Added to a profile's squared length, so that one drawn from a few rows says little.
THIN_PROFILE = 30.0
PROFILE_WEIGHT = 0.7


class CounterpartyCounts(NamedTuple):
    """How many rows each customer has with each counterparty, in each direction."""

    customer: Keys
    party: Keys
    rows: Indices

    @classmethod
    def of_rows(cls, inputs: Inputs) -> Self:
        """In the order of the customers' keys, as `among` needs."""
        rows, order = np.bincount(inputs.subject, minlength=inputs.subjects), np.argsort(inputs.keys["customer"])
        return cls(inputs.keys["customer"][order], combine(inputs.keys["party"], inputs.sign)[order], rows[order])

    @classmethod
    def of_patterns(cls, patterns: Patterns) -> Self:
        """Simulated businesses resemble no real one, so their counterparties are left blank."""
        return cls(patterns.customer, combine(patterns.party, patterns.sign) * ~patterns.simulated, patterns.count)

    def among(self, customers: Keys) -> Self:
        starts = np.searchsorted(self.customer, customers)
        _, places = spread(starts, np.searchsorted(self.customer, customers, side="right") - starts)
        return type(self)(self.customer[places], self.party[places], self.rows[places])

    def vocabulary(self) -> Vocabulary:
        """The counterparties that several customers have."""
        party = self.party[Distinct(combine(self.party, self.customer)).place]
        customers = len(np.unique(self.customer))
        return Vocabulary.of(Bags.even(party[:, None], 1), np.ones(len(party), np.int64), documents=customers, least=2)

    def counts(self, customers: Keys, parties: Vocabulary) -> csr_array:
        """Counterparties that are not in `parties` all count in column 0."""
        cells = positions(customers, self.customer), parties.columns(self.party)
        return csr_array((self.rows.astype(np.float64), cells), shape=(len(customers), len(parties)))


@dataclass(frozen=True)
class Profiles:
    vectors: csr_array
    mix: Floats


class CustomerPopulation:
    """The customers that a model has learned from."""

    def __init__(self, patterns: Patterns, parties: Vocabulary, shares: Floats) -> None:
        pairs, customers = CounterpartyCounts.of_patterns(patterns), Distinct(patterns.customer)
        self.parties, self.shares = parties, shares
        self.customers, self.pattern_customer = customers.keys, customers.number
        self.labels = np.append(np.bincount(customers.number, patterns.count), 0)
        # The extra, empty row is the one that a new customer's position of -1 picks.
        self.counts = pairs.counts(self.customers, parties)
        self.counts.resize(len(self.customers) + 1, len(parties))

        cell = parties.columns(pairs.party) * len(shares) + patterns.category
        votes = np.bincount(cell, np.sqrt(patterns.count), len(parties) * len(shares)).reshape(len(parties), -1)
        self.suggested = votes / votes.sum(axis=1, keepdims=True).clip(min=1)
        self.suggested[0] = shares
        stored = self._profiles(self.counts)
        self._vectors, self._mixes = csr_array(stored.vectors.T), np.sqrt(stored.mix.astype(np.float64)).T

    def profiles(self, customers: Keys, history: CounterpartyCounts | None) -> Profiles:
        counts = self.counts[positions(self.customers, customers)]
        if history is not None:
            counts = counts + history.among(customers).counts(customers, self.parties)
        return self._profiles(counts)

    def unlikeness(self, profiles: Profiles) -> tuple[Floats, Floats]:
        """How far each profile is from each stored customer's: in counterparties, and in the mix of categories."""
        parties = (profiles.vectors @ self._vectors).toarray() / PROFILE_WEIGHT**2
        mixes = np.sqrt(profiles.mix.astype(np.float64)) @ self._mixes
        return (1 - parties).astype(np.float32), (1 - mixes).astype(np.float32)

    def _profiles(self, counts: csr_array) -> Profiles:
        counts.sum_duplicates()
        row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        values = np.sqrt(counts.data) * self.parties.rarity[counts.indices] * (counts.indices > 0)
        values *= PROFILE_WEIGHT * (np.bincount(row, values**2) + THIN_PROFILE)[row] ** -0.5
        mix = counts @ self.suggested + 3 * self.shares
        vectors = csr_array((values.astype(np.float32), counts.indices, counts.indptr), counts.shape, copy=True)
        vectors.eliminate_zeros()
        return Profiles(vectors, (mix / mix.sum(axis=1, keepdims=True)).astype(np.float32))
