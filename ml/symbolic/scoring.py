"""The labelled rows on which candidate rules are scored, and the search's work counter."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.symbolic.evaluator import Evaluator, Flags, Floats
from ml.symbolic.tree import Node, Path

CACHE_BYTES = 100_000_000
# The fixed cost of one operation, in the same unit as `ScoringSet.work`: rows processed.
OVERHEAD = 4_000

Indices = NDArray[np.intp]


class ScoringContext(NamedTuple):
    """What is needed to score one condition within a rule.

    `positives` and `negatives` index the rows whose prediction depends on that condition. `true_positives` and
    `false_positives` count the rows that the rest of the rule flags regardless.
    """

    positives: Indices
    negatives: Indices
    true_positives: int = 0
    false_positives: int = 0


Objective = Callable[[ScoringContext, Floats, Floats], Floats]


class ScoringSet:
    """A stratified subsample with the positives first. Negatives are reweighted, so F1 estimates the full table's."""

    def __init__(self, table: pl.DataFrame, *, positives: int, weight: float) -> None:
        self.size, self.positives, self.weight = table.height, positives, weight
        self.evaluator = Evaluator(table, cache_size=max(8, CACHE_BYTES // (8 * table.height)))
        self.values, self.truth = self.evaluator.values, self.evaluator.truth
        self.everything = self.among(np.ones(self.size, dtype=bool))
        self.work = 0

    @classmethod
    def draw(cls, table: pl.DataFrame, labels: Flags, *, limits: tuple[int, int], random: np.random.Generator) -> Self:
        """Subsample `table`. `labels` has shape (n_rows,), and `limits` caps the positive and the negative rows."""
        classes = np.flatnonzero(labels), np.flatnonzero(~labels)
        positives, negatives = (random.permutation(rows)[:limit] for rows, limit in zip(classes, limits, strict=True))
        weight = (len(classes[1]) / len(negatives)) / (len(classes[0]) / len(positives))
        return cls(table[np.concatenate([positives, negatives])].rechunk(), positives=len(positives), weight=weight)

    def charge(self, rows: int) -> None:
        self.work += OVERHEAD + rows

    def count(self, flags: Flags) -> tuple[int, int]:
        return int(np.count_nonzero(flags[: self.positives])), int(np.count_nonzero(flags[self.positives :]))

    def score(self, condition: Node) -> float:
        self.charge(self.size // 16)
        true_positives, false_positives = self.count(self.truth(condition))
        return 2 * true_positives / (true_positives + self.weight * false_positives + self.positives)

    def f1(self, context: ScoringContext, true_positives: Floats, false_positives: Floats) -> Floats:
        """The whole rule's F1 for each candidate's added true and false positives, both of shape (n_candidates,)."""
        true_positives = true_positives + context.true_positives
        return (
            2
            * true_positives
            / (true_positives + self.weight * (false_positives + context.false_positives) + self.positives)
        )

    def gain(self, context: ScoringContext, true_positives: Floats, false_positives: Floats) -> Floats:
        """FOIL's information gain. Unlike F1, it rewards a broad first step that later conditions can narrow."""
        before = (len(context.positives) + 1) / (
            len(context.positives) + self.weight * (len(context.negatives) + 1) + 1
        )
        return true_positives * np.log(
            (true_positives + 1) / (true_positives + self.weight * (false_positives + 1) + 1) / before
        )

    def among(self, rows: Flags, *, flagged: tuple[int, int] = (0, 0)) -> ScoringContext:
        indices = np.flatnonzero(rows)
        split = np.count_nonzero(rows[: self.positives])
        return ScoringContext(indices[:split], indices[split:], *flagged)

    def context(self, rule: Node, path: Path) -> ScoringContext:
        if not path:
            return self.everything
        self.charge(self.size // 4)
        undecided, flagged = np.ones(self.size, dtype=bool), np.zeros(self.size, dtype=bool)
        for position in path:
            siblings = [self.truth(operand) for index, operand in enumerate(rule.args) if index != position]
            if rule.op == "and":
                undecided &= reduce(np.logical_and, siblings)
            else:
                taken = reduce(np.logical_or, siblings)
                flagged |= undecided & taken
                undecided &= ~taken
            rule = rule.args[position]
        return self.among(undecided, flagged=self.count(flagged))
