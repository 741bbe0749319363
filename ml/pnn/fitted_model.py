"""A fitted model: the linear weights, their vocabularies, and the stored patterns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from ml.features.encoding import Feature, encode
from ml.features.hashing import NOTHING, Distinct, Floats, Indices, Keys, combine, positions, starts_of
from ml.features.vocabulary import Vocabulary
from ml.pnn.linear import Weights, fit_weights
from ml.pnn.pattern_index import PatternIndex
from ml.pnn.patterns import LabelledInputs, Patterns
from ml.pnn.profiles import CounterpartyCounts, CustomerPopulation

# The scores learn from a few rows of each pattern, and past these limits from a sample. Every label is in a pattern.
ROWS_PER_PATTERN, MOST_ROWS, MOST_SCORES = 12, 400_000, 40_000_000
REPEAT_DISCOUNT, HALF_LIFE_DAYS, OLDEST_IMPORTANCE = 0.4, 300, 0.15
# Simulated labels are clean, so they need less regularising than people's. The first few hundred of people's labels
# count for more, to be heard among thousands of simulated ones; but not a lone label, which may be a slip.
SIMULATED_IMPORTANCE, FIRST_LABELS, FIRST_IMPORTANCE = 3.0, 300, 5.0


@dataclass(frozen=True)
class ModelConfig:
    """The choices that a model is trained under. `allowed[sign + 1]` marks the categories of that direction."""

    categories: tuple[str, ...]
    allowed: NDArray[np.bool_]
    groups: tuple[str, ...]
    seed: int
    device: torch.device


@dataclass(frozen=True)
class FittedModel:
    config: ModelConfig
    vocabularies: dict[str, Vocabulary]
    weights: Weights
    patterns: Patterns
    largest_cents: float
    # For each vocabulary, the one customer whose rows had each key, or `NOTHING` where several had it.
    sources: dict[str, Keys]

    @classmethod
    def fit(
        cls, labelled: LabelledInputs, config: ModelConfig, *, emphasis: float = 1, start: "FittedModel | None" = None
    ) -> Self:
        """Learn with each row counted `emphasis` times. `start`, a model of some of the same rows, saves steps."""
        rows, importance = _training_sample(labelled, config)
        sample = labelled.take(rows)
        encoded = encode(sample.inputs, config.groups)
        vocabularies, features = encoded.vocabularies, encoded.features
        patterns = Patterns.of(labelled, vocabularies)
        vocabularies["profile"] = CounterpartyCounts.of_patterns(patterns).vocabulary()
        if "customer" in config.groups:
            population = CustomerPopulation(patterns, vocabularies["profile"], _shares(patterns, config))
            customer = positions(population.customers, sample.inputs.keys["customer"])[sample.inputs.subject]
            features["profile"] = Feature(customer, (population.profiles(population.customers, None).vectors,))
        weights = fit_weights(
            features,
            category=sample.category,
            allowed=config.allowed[sample.inputs.sign[sample.inputs.subject] + 1],
            importance=importance * emphasis,
            start={name: _starting_weights(name, vocabularies[name], config, start) for name in features},
        )
        customers = sample.inputs.keys["customer"][sample.inputs.subject]
        sources = {name: _sole_customers(feature, customers) for name, feature in features.items()}
        return cls(config, vocabularies, weights, patterns, float(np.abs(labelled.inputs.cents / 1).max()), sources)

    def without(self, label_ids: Indices, customers: Keys) -> Self:
        patterns = self.patterns.without(label_ids=label_ids, customers=customers)
        gone = np.setdiff1d(self.patterns.customer, [*np.unique(patterns.customer), np.uint64(NOTHING)])
        kept = {name: ~np.isin(source, gone) for name, source in self.sources.items()}
        vocabularies = {name: self.vocabularies[name].keeping(mask) for name, mask in kept.items()}
        return replace(
            self,
            patterns=patterns,
            vocabularies=self.vocabularies | vocabularies,
            weights={name: self.weights[name][torch.from_numpy(mask)] for name, mask in kept.items()},
            sources={name: self.sources[name][mask] for name, mask in kept.items()},
        )

    @property
    def knows_behaviour(self) -> bool:
        """Whether any training row had behaviour. If none did, finding it for other rows would change nothing."""
        return len(self.vocabularies.get("rhythm", ())) > 1

    @cached_property
    def shares(self) -> Floats:
        return _shares(self.patterns, self.config)

    @cached_property
    def population(self) -> CustomerPopulation:
        return CustomerPopulation(self.patterns, self.vocabularies["profile"], self.shares)

    @cached_property
    def shared_index(self) -> PatternIndex:
        return PatternIndex(self.patterns, self.config.categories, shares=self.shares, private=False)

    @cached_property
    def own_index(self) -> PatternIndex:
        return PatternIndex(self.patterns, self.config.categories, shares=self.shares, private=True)


def _training_sample(labelled: LabelledInputs, config: ModelConfig) -> tuple[Indices, Floats]:
    """The rows that the scores learn from, and how much each counts: repeated and old rows count less."""
    order, count = labelled.by_pattern()
    repeats = np.repeat(count, count)
    rank = np.arange(len(order)) - np.repeat(starts_of(count), count)
    stride = -(-repeats // ROWS_PER_PATTERN)
    kept = np.flatnonzero(rank % stride == 0)
    if len(kept) > (most := min(MOST_ROWS, MOST_SCORES // len(config.categories))):
        luck = rank[kept] / stride[kept] + np.random.default_rng(config.seed).random(len(kept))
        kept = np.sort(kept[np.argpartition(luck, most)[:most]])
    rows = order[kept]
    pattern = np.repeat(np.arange(len(count)), count)[kept]
    importance = repeats[kept] ** (1 - REPEAT_DISCOUNT) / np.bincount(pattern)[pattern]

    real = ~labelled.simulated[rows]
    importance[~real] *= SIMULATED_IMPORTANCE
    if real.any():
        day = labelled.inputs.day[rows[real]]
        age = (np.quantile(day, 0.98) - day).clip(min=0)  # Not from the very latest, which may be a mistyped date.
        recency = OLDEST_IMPORTANCE + 0.5 ** (age / HALF_LIFE_DAYS)
        party = labelled.inputs.keys["party"][labelled.inputs.subject[rows[real]]]
        repeated = Distinct(combine(party, labelled.category[rows[real]])).totals() > 1
        boost = 0 if real.all() else FIRST_IMPORTANCE * FIRST_LABELS / (FIRST_LABELS + real.sum())
        importance[real] *= recency / recency.mean() + boost * repeated
    return rows, importance.astype(np.float32)


def _sole_customers(feature: Feature, customers: Keys) -> Keys:
    # A key has one source when the least and the greatest of its rows' customers are the same.
    least, greatest = customers, customers
    first = feature.factors[0]
    steps = [(np.arange(len(customers)), feature.unit, first.shape[0])]
    for factor in feature.factors:
        steps.append((np.repeat(np.arange(factor.shape[0]), np.diff(factor.indptr)), factor.indices, factor.shape[1]))
    for origin, target, size in steps:
        lows, highs = np.full(size, np.iinfo(np.uint64).max, np.uint64), np.zeros(size, np.uint64)
        np.minimum.at(lows, target, least[origin])
        np.maximum.at(highs, target, greatest[origin])
        least, greatest = lows, highs
    least[0] = NOTHING
    return np.where(least == greatest, least, np.uint64(NOTHING))


def _shares(patterns: Patterns, config: ModelConfig) -> Floats:
    counts = np.bincount(patterns.category, np.sqrt(patterns.count), len(config.categories)) + 1
    return np.asarray(counts / counts.sum(), np.float32)


def _starting_weights(
    name: str, vocabulary: Vocabulary, config: ModelConfig, start: FittedModel | None
) -> torch.Tensor:
    if start is None:
        return torch.zeros(len(vocabulary), len(config.categories), device=config.device)
    return start.weights[name][start.vocabularies[name].columns(vocabulary.keys)]
