"""A rule's metrics, and the minimum number of labels for a search."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from core.errors import InputError
from ml.symbolic.display import formula, in_words
from ml.symbolic.evaluator import Flags
from ml.symbolic.tree import SymbolicRule

# A quarter of the labels are held out, and fewer than five cannot rank the rules.
MIN_LABELS = 20


class RuleMetrics(NamedTuple):
    f1: float
    precision: float
    recall: float

    def rounded(self) -> dict[str, float]:
        return {name: round(value, 4) for name, value in self._asdict().items()}


class ValidatedRule(NamedTuple):
    rule: SymbolicRule
    validation: RuleMetrics

    def summary(self, labels: Mapping[str, str] | None = None) -> dict[str, Any]:
        return {
            "rule": formula(self.rule.condition),
            "words": in_words(self.rule.condition, labels),
            "complexity": self.rule.complexity,
            **self.validation.rounded(),
        }


def measure(flags: Flags, labels: Flags) -> RuleMetrics:
    true_positives, flagged, positives = (int(np.count_nonzero(rows)) for rows in (flags & labels, flags, labels))
    return RuleMetrics(
        2 * true_positives / max(flagged + positives, 1),
        true_positives / max(flagged, 1),
        true_positives / max(positives, 1),
    )


def require_labels(*, positives: int, negatives: int) -> None:
    for count, kind in ((positives, "marked as fraud"), (negatives, "that are not fraud")):
        if count < MIN_LABELS:
            raise InputError(
                f"A search needs at least {MIN_LABELS} rows {kind}, and has {count}. Add {MIN_LABELS - count} more."
            )
