"""Labelled rows that candidate rules are scored on, with a count of the work done on them."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.symbolic.evaluator import Evaluator, Flags, Floats
from ml.symbolic.tree import Node, Path

CACHE_BYTES = 100_000_000
# What a step costs before it touches any row, as a number of rows.
OVERHEAD = 4_000

Indices = NDArray[np.intp]


class ScoringContext(NamedTuple):
    """The rows whose flag one condition decides, and what the rest of its rule flags whatever that condition says."""

    positives: Indices
    negatives: Indices
    hits: int = 0
    false_alarms: int = 0


Objective = Callable[[ScoringContext, Floats, Floats], Floats]


class ScoringSet:
    """The positive rows come first. Each class is weighted back to its true size, so F1 is that of the whole data."""

    def __init__(self, table: pl.DataFrame, *, positives: int, weight: float) -> None:
        self.size, self.positives, self.weight = table.height, positives, weight
        self.evaluator = Evaluator(table, remember=max(8, CACHE_BYTES // (8 * table.height)))
        self.values, self.truth = self.evaluator.values, self.evaluator.truth
        self.everything = self.among(np.ones(self.size, dtype=bool))
        self.work = 0

    @classmethod
    def draw(cls, table: pl.DataFrame, labels: Flags, *, most: tuple[int, int], random: np.random.Generator) -> Self:
        """At most `most` positive and negative rows."""
        classes = np.flatnonzero(labels), np.flatnonzero(~labels)
        positives, negatives = (random.permutation(rows)[:limit] for rows, limit in zip(classes, most, strict=True))
        weight = (len(classes[1]) / len(negatives)) / (len(classes[0]) / len(positives))
        return cls(table[np.concatenate([positives, negatives])].rechunk(), positives=len(positives), weight=weight)

    def charge(self, rows: int) -> None:
        self.work += OVERHEAD + rows

    def count(self, flags: Flags) -> tuple[int, int]:
        return int(np.count_nonzero(flags[: self.positives])), int(np.count_nonzero(flags[self.positives :]))

    def score(self, condition: Node) -> float:
        self.charge(self.size // 16)
        hits, false_alarms = self.count(self.truth(condition))
        return 2 * hits / (hits + self.weight * false_alarms + self.positives)

    def f1(self, context: ScoringContext, hits: Floats, false_alarms: Floats) -> Floats:
        """The whole rule's F1, for each pair of counts that the condition might add."""
        hits = hits + context.hits
        return 2 * hits / (hits + self.weight * (false_alarms + context.false_alarms) + self.positives)

    def gain(self, context: ScoringContext, hits: Floats, false_alarms: Floats) -> Floats:
        """FOIL's information gain. Unlike F1, it rewards a broad first step that later conditions can narrow."""
        before = (len(context.positives) + 1) / (
            len(context.positives) + self.weight * (len(context.negatives) + 1) + 1
        )
        return hits * np.log((hits + 1) / (hits + self.weight * (false_alarms + 1) + 1) / before)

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
