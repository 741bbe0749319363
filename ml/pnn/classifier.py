"""The PNN's public interface: fit, predict and explain."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
import torch

from core.errors import InputError
from ml.behaviour.facts import with_behaviour
from ml.features.groups import GROUPS
from ml.features.hashing import Floats, Indices, keys_of
from ml.features.inputs import Inputs
from ml.pnn import kernel, storage
from ml.pnn.explanations import explanations
from ml.pnn.fitted_model import FittedModel, ModelConfig
from ml.pnn.kernel_inputs import KernelInputs, kernel_inputs
from ml.pnn.pattern_index import PatternIndex
from ml.pnn.patterns import LabelledInputs, Patterns
from ml.pnn.profiles import CounterpartyCounts
from ml.pnn.results import Explanation, Prediction
from ml.pnn.shapley import VoteGame
from ml.pnn.training import Progress, allowed_categories, train

MOST_CATEGORIES = 500
FEWEST_CUSTOMERS_FOR_BEHAVIOUR = 10
EXPLAINED_AT_ONCE = 64

Own = pl.DataFrame | PatternIndex | None


@dataclass(frozen=True)
class Classifier:
    """A probabilistic neural network over enriched rows.

    Wherever rows are classified, `own` is those customers' reviewed rows as they stand now (or an `own_bank` of them);
    left out, it is their labels as they were in training. `history` is any of their rows, labelled or not, from which
    their profiles and the rows' `behaviour` are drawn, unless they come with it. Nothing else in a batch affects a
    row's answer.
    """

    model: FittedModel
    widths: kernel.Widths

    @classmethod
    def fit(
        cls,
        rows: pl.DataFrame,
        *,
        directions: Mapping[str, str] | None = None,
        groups: Collection[str] = GROUPS,
        seed: int = 0,
        device: str = "cpu",
        progress: Progress | None = None,
    ) -> Self:
        """Learn from the rows that have a `category`. `progress` is told the share done and the step under way.

        `directions` gives categories as "in", "out" or "either", and labels that go against it are left out.
        Any other category has the directions of its labels.
        """
        directions = directions or {}
        if not groups or not {*groups} <= {*GROUPS}:
            raise InputError(f"Choose one or more of these feature groups: {', '.join(GROUPS)}.")
        rows = _labelled(_with_learnable_behaviour(rows) if "behaviour" in groups else rows)
        categories = tuple(sorted({*rows["category"].unique(), *directions}))
        if len(categories) > MOST_CATEGORIES:
            raise InputError(f"The labels name {len(categories):,} categories. A model can have {MOST_CATEGORIES:,}.")
        groups = tuple(group for group in GROUPS if group in groups)
        labelled = LabelledInputs.of(rows, categories, groups)
        direction = labelled.inputs.sign[labelled.inputs.subject] + 1
        seen = np.zeros((3, len(categories)), bool)
        seen[direction, labelled.category] = True
        allowed = allowed_categories(seen, [directions.get(name) for name in categories])
        usable = np.flatnonzero(allowed[direction, labelled.category])
        if not len(usable):
            raise InputError("There are no labelled rows to learn from.")
        config = ModelConfig(categories, allowed, groups, seed, _device(device))
        return cls(*train(labelled.take(usable), config, progress or (lambda *_: None)))

    @classmethod
    def from_bytes(cls, data: bytes, *, device: str = "cpu") -> Self:
        return cls(*storage.load(data, _device(device)))

    def to_bytes(self) -> bytes:
        return storage.dump(self.model, self.widths)

    @property
    def categories(self) -> tuple[str, ...]:
        return self.model.config.categories

    @property
    def groups(self) -> tuple[str, ...]:
        return self.model.config.groups

    @property
    def label_ids(self) -> Indices:
        """Every label that the patterns stand for."""
        return self.model.patterns.label_ids

    def own_bank(self, own: Own) -> PatternIndex:
        """Index reviewed rows once, for callers that pass the same ones as `own` many times."""
        if not isinstance(own, pl.DataFrame):
            return self.model.own_index if own is None else own
        rows = _labelled(own)
        categories = (*self.categories, *sorted({*rows["category"].unique()} - {*self.categories}))
        patterns = Patterns.of(LabelledInputs.of(rows, categories, self.groups), self.model.vocabularies)
        return PatternIndex(patterns, categories, shares=self.model.shares, private=True)

    def predict(self, rows: pl.DataFrame, *, own: Own = None, history: pl.DataFrame | None = None) -> Prediction:
        index = self.own_bank(own)
        probabilities = np.empty((len(rows), len(index.categories)), np.float32)
        unfamiliar = np.empty(len(rows), bool)
        for block, batch in self._batches(rows, index, history):
            probabilities[block] = kernel.logits(batch, self.widths).softmax(1).cpu().numpy()
            unfamiliar[block] = batch.unfamiliar
        return Prediction(index.categories, probabilities, unfamiliar)

    def explain(self, rows: pl.DataFrame, *, own: Own = None, history: pl.DataFrame | None = None) -> list[Explanation]:
        found: dict[int, Explanation] = {}
        for block, batch in self._batches(rows, self.own_bank(own), history):
            for part in np.array_split(np.arange(len(block)), -(-len(block) // EXPLAINED_AT_ONCE)):
                found.update(zip(block[part].tolist(), explanations(self.model, self.widths, batch, part), strict=True))
        return [found[row] for row in range(len(rows))]

    def games(self, rows: pl.DataFrame, *, own: Own = None, history: pl.DataFrame | None = None) -> list[VoteGame]:
        """For each row, the game that its explanation is read from."""
        found = {
            row: VoteGame.of(batch, np.array([place]), self.widths, self.model.config)
            for block, batch in self._batches(rows, self.own_bank(own), history)
            for place, row in enumerate(block.tolist())
        }
        return [found[row] for row in range(len(rows))]

    def embed(self, rows: pl.DataFrame) -> Floats:
        """The learned scores, one per category: the space in which a row is compared with the background patterns."""
        scores = np.empty((len(rows), len(self.categories)), np.float32)
        for block, batch in self._batches(rows, self.model.own_index, None):
            scores[block] = kernel.scores(batch, self.widths).cpu().numpy()
        return scores

    def without(self, *, label_ids: Collection[int] = (), customers: Collection[str] = ()) -> Self:
        """This model with those labels and customers erased from its patterns, and what only they taught it removed."""
        keys = keys_of(pl.Series(list(customers), dtype=pl.String))
        return replace(self, model=self.model.without(np.fromiter(label_ids, np.int64), keys))

    def _batches(
        self, rows: pl.DataFrame, own: PatternIndex, history: pl.DataFrame | None
    ) -> Iterator[tuple[Indices, KernelInputs]]:
        if history is None:
            return kernel_inputs(self.model, Inputs.of(rows, self.groups), own, None)
        is_needed = self.model.knows_behaviour and "behaviour" not in rows.columns
        inputs = Inputs.of(with_behaviour(rows, history) if is_needed else rows, self.groups)
        past = inputs if history is rows else Inputs.of_parties(history, self.groups)
        return kernel_inputs(self.model, inputs, own, CounterpartyCounts.of_rows(past))


def _labelled(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col("category").cast(pl.String)).filter(pl.col("category") != "")


def _with_learnable_behaviour(rows: pl.DataFrame) -> pl.DataFrame:
    """What behaviour means shows only across businesses. From a few, a model would learn their quirks."""
    rows = rows if "behaviour" in rows.columns else with_behaviour(rows)
    customers = rows.filter(pl.col("behaviour").is_not_null()).get_column("customer", default=pl.Series([""]))
    return rows if customers.n_unique() >= FEWEST_CUSTOMERS_FOR_BEHAVIOUR else rows.drop("behaviour")


def _device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:  # A build without CUDA raises the second.
        raise InputError(f"The device “{name}” cannot be used: {error}") from None
