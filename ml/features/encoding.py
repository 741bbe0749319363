"""The one function from rows to features, for training and serving alike."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ml.features.behaviour import COLUMNS, REPEATS, TOKENS, behaviour_bags
from ml.features.groups import FEATURES
from ml.features.hashing import NOTHING, Distinct, Indices, Keys, combine
from ml.features.inputs import Inputs
from ml.features.text import Texts, Words
from ml.features.vocabulary import Bags, Vocabulary

# The intercept, which belongs to no group.
PRIOR = "prior"

# Each field's scale beside a text, whose vector has length one. A smaller scale means stronger regularisation.
FIELD_WEIGHTS = {
    "counterparty": 0.2,
    "kind": 0.25,
    "channel": 0.35,
    "tag": 0.5,
    "recurrence": 0.15,
    "bank": 0.2,
    "industry": 0.5,
    "customer": 0.35,
}
CROSS_WEIGHT, AMOUNT_WEIGHT, ROUNDNESS_WEIGHT, CALENDAR_WEIGHT = 0.4, 0.5, 0.2, 0.08
CROSSES = ("usual_amount", "industry_counterparty", *TOKENS)

# Amounts are placed on a signed log scale, in steps of a tenth, out to about 65 million.
SIZE_STEP, LARGEST_SIZE = 0.1, 180
UNDATED = -(10**7)
BUMP_WIDTHS = (5, 20)


class Feature(NamedTuple):
    """Row `i` has the vector in row `unit[i]` of the product of `factors`."""

    unit: Indices
    factors: tuple[csr_array, ...]


@dataclass(frozen=True)
class Encoded:
    features: dict[str, Feature]
    vocabularies: dict[str, Vocabulary]
    texts: Texts
    text: Indices  # Each subject's number among `texts`.


def encode(inputs: Inputs, groups: Collection[str], vocabularies: dict[str, Vocabulary] | None = None) -> Encoded:
    """The features of `groups`, over a model's `vocabularies`. Without them, they are drawn from these rows."""
    plain = {name: found for name, found in _plain(inputs).items() if name == PRIOR or FEATURES[name] in groups}
    distinct = Distinct(inputs.keys["text"])
    words = Words(inputs.text.gather(distinct.place))
    if vocabularies is None:
        vocabularies = words.vocabularies()
        for name, (unit, bags) in plain.items():
            uses = np.bincount(unit, minlength=len(bags.sizes))
            vocabularies[name] = Vocabulary.of(bags, uses, documents=len(unit), least=2 if name in CROSSES else 1)

    texts = Texts.of(words, vocabularies)
    text = distinct.number[inputs.subject]
    features = {name: Feature(unit, (vocabularies[name].matrix(bags),)) for name, (unit, bags) in plain.items()}
    features["words"] = Feature(text, (texts.text_words, texts.word_grams))
    features["word_pairs"] = Feature(text, (texts.text_pairs,))
    return Encoded(features, vocabularies, texts, distinct.number)


def _plain(inputs: Inputs) -> dict[str, tuple[Indices, Bags]]:
    def field(keys: Keys, weight: float) -> tuple[Indices, Bags]:
        distinct = Distinct(keys)
        return distinct.number[inputs.subject], Bags.even(distinct.keys[:, None], weight)

    party = inputs.keys["party"]
    size = np.rint(np.sign(inputs.cents) * np.log1p(np.abs(inputs.cents / 100)) / SIZE_STEP).astype(np.int64)
    size = size.clip(-LARGEST_SIZE, LARGEST_SIZE) + LARGEST_SIZE
    return {
        PRIOR: field((inputs.sign + 2).astype(np.uint64), 1.0),
        **{name: field(inputs.keys[name], weight) for name, weight in FIELD_WEIGHTS.items()},
        "industry_counterparty": _in_industry(inputs),
        "size": (size, _size_bumps()),
        "roundness": _roundness(inputs.cents),
        "usual_amount": _usual_amount(party[inputs.subject], inputs.cents, size),
        "calendar": _calendar(inputs),
        **_behaviour(inputs),
    }


def _behaviour(inputs: Inputs) -> dict[str, tuple[Indices, Bags]]:
    if not inputs.behaviour.size:
        return dict.fromkeys(TOKENS, (np.zeros(len(inputs), np.int64), Bags.even(np.zeros((1, 1), np.uint64), 0)))
    own = {name: inputs.keys[name][inputs.subject] for name in ("kind", "tag", "channel")}
    return behaviour_bags(dict(zip(COLUMNS, inputs.behaviour.T, strict=True)) | own)


def _in_industry(inputs: Inputs) -> tuple[Indices, Bags]:
    """The counterparty, and its kind, in this industry: a grocer supplies a café, but feeds a plumber's family."""
    industry = inputs.keys["industry"]
    keys = np.column_stack([combine(inputs.keys[name], industry) * (industry != NOTHING) for name in ("party", "kind")])
    distinct = Distinct(keys[:, 0] ^ keys[:, 1])
    return distinct.number[inputs.subject], Bags.even(
        keys[distinct.place], CROSS_WEIGHT * np.array([1, 0.5], np.float32)
    )


@cache
def _size_bumps() -> Bags:
    """For every size, the three nearest of a row of narrow Gaussian bumps, and of a row of wide ones."""
    size = np.arange(2 * LARGEST_SIZE + 1)[:, None]
    keys, values = [], []
    for width in BUMP_WIDTHS:
        bump = np.rint(size / width).astype(np.int64) + np.arange(-1, 2)
        keys.append(1000 * width + bump)
        values.append(AMOUNT_WEIGHT * np.exp(-((size / width - bump) ** 2)))
    return Bags.even(np.hstack(keys).astype(np.uint64), np.hstack(values).astype(np.float32))


def _roundness(cents: Indices) -> tuple[Indices, Bags]:
    multiples = (10, 100, 1000, 10_000)
    level = np.sum([cents % multiple == 0 for multiple in multiples], axis=0)
    return level, Bags.even(np.arange(1, len(multiples) + 2, dtype=np.uint64)[:, None], ROUNDNESS_WEIGHT)


def _usual_amount(party: Keys, cents: Indices, size: Indices) -> tuple[Indices, Bags]:
    exact = Distinct(combine(party, cents))
    party, size = combine(party[exact.place], 0), size[exact.place]
    bands = [combine(party, 2 * ((size + shift) // 10) + bool(shift)) for shift in (0, 5)]
    return exact.number, Bags.even(
        np.column_stack([exact.keys, *bands]), CROSS_WEIGHT * np.array([1, 0.6, 0.6], np.float32)
    )


def _calendar(inputs: Inputs) -> tuple[Indices, Bags]:
    """The day of the week, the part of the month, and the month. They are not read where an amount repeats."""
    day = inputs.day
    if inputs.behaviour.size:
        day = np.where(inputs.behaviour[:, COLUMNS.index("repeats")] == REPEATS, UNDATED, day)
    distinct = Distinct(day.astype(np.uint64))
    dates = day[distinct.place].astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    parts = day[distinct.place] % 7 + 1, (dates - months).astype(np.int64) // 4 + 10, months.astype(np.int64) % 12 + 20
    keys = np.column_stack(parts) * (day[distinct.place, None] != UNDATED)
    return distinct.number, Bags.even(keys.astype(np.uint64), CALENDAR_WEIGHT)
