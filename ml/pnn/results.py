"""Predictions and explanations. This module does not import PyTorch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

VoterSource = Literal["own", "shared", "background"]
TOP_CATEGORIES = 4
MIN_PROBABILITY = 0.005


@dataclass(frozen=True)
class Prediction:
    """One answer per row. `categories` are the model's, then any that only the customers' own labels name."""

    categories: tuple[str, ...]
    probabilities: NDArray[np.float32]
    unfamiliar: NDArray[np.bool_]

    @property
    def category(self) -> pl.Series:
        return self._named("category", self._first)

    @property
    def confidence(self) -> NDArray[np.float64]:
        return self._probability_of(self._first)

    @property
    def runner_up(self) -> pl.Series:
        """The second most probable category, or null where no other is possible."""
        impossible = np.flatnonzero(self.runner_up_confidence == 0)
        return self._named("runner_up", self._second).scatter(impossible, None)

    @property
    def runner_up_confidence(self) -> NDArray[np.float64]:
        return self._probability_of(self._second) * (len(self.categories) > 1)

    def likeliest_as_json(self) -> pl.Series:
        """Each row's few likeliest categories, such as `{"RENT":0.97,"SERVICES":0.02}`."""
        order = np.argsort(-self.probabilities, axis=1)[:, :TOP_CATEGORIES]
        entries = []
        for columns in order.T:
            code, share = (
                pl.lit(self._named("code", columns)),
                pl.lit(pl.Series(self._probability_of(columns)).round(4)),
            )
            entries.append(pl.when(share >= MIN_PROBABILITY).then(pl.format('"{}":{}', code, share)))
        joined = pl.concat_str(entries, separator=",", ignore_nulls=True)
        return pl.select(pl.lit("{") + joined + pl.lit("}")).to_series()

    @cached_property
    def _first(self) -> NDArray[np.intp]:
        first: NDArray[np.intp] = self.probabilities.argmax(axis=1)
        return first

    @cached_property
    def _second(self) -> NDArray[np.intp]:
        others = self.probabilities.copy()
        others[np.arange(len(others)), self._first] = -1
        second: NDArray[np.intp] = others.argmax(axis=1)
        return second

    def _named(self, name: str, columns: NDArray[np.intp]) -> pl.Series:
        return pl.Series(name, self.categories, dtype=pl.String).gather(columns)

    def _probability_of(self, columns: NDArray[np.intp]) -> NDArray[np.float64]:
        return self.probabilities[np.arange(len(columns)), columns].astype(np.float64)


@dataclass(frozen=True, slots=True)
class Evidence:
    """One pattern's share of the vote.

    A pattern stands for `count` labels that one customer gave to one wording; `label_ids` are the latest of them.
    Simulated labels have negative ids. A background pattern has none: it is the vote of the learned scores alone.
    """

    bank: VoterSource
    category: str
    weight: float
    label_ids: tuple[int, ...] = ()
    count: int = 0
    same_counterparty: bool = False


class WordEffect(NamedTuple):
    word: str
    effect: float


@dataclass(frozen=True)
class Explanation:
    """Why one row got its category.

    `base` plus the `groups` (exact Shapley values) is the `confidence`. The weights of a category's `evidence`,
    heaviest first, sum to its probability. `features` and `words` hold how far the log-odds of `category` would fall
    without that one feature or word. `probabilities` has the categories that the row's direction allows.
    """

    category: str
    confidence: float
    probabilities: dict[str, float]
    unfamiliar: bool
    base: float
    groups: dict[str, float]
    features: dict[str, float]
    evidence: list[Evidence]
    words: list[WordEffect]
