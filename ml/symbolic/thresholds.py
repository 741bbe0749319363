"""Fitting cuts, which compare a term with a constant. Sorting the term's values scores every threshold at once."""

import math
from collections.abc import Iterable

import numpy as np

from ml.symbolic.evaluator import Flags, Floats
from ml.symbolic.scoring import Objective, ScoringContext, ScoringSet
from ml.symbolic.tree import CONNECTIVES, Node, apply, clauses, constant, is_cut, replace

LARGEST = 1e300


def cut(term: Node) -> Node:
    """A comparison of `term` with a constant. Fitting chooses the constant and the direction."""
    return apply(">", term, constant(0))


def fit_cut(scoring: ScoringSet, condition: Node, context: ScoringContext, objective: Objective) -> tuple[float, Node]:
    """Return the best `objective` that a condition reaches in `context`, and the condition with its cut fitted."""
    scoring.charge(len(context.positives) * 3 + len(context.negatives))
    if not is_cut(condition):
        truth = scoring.truth(condition)
        counts = (np.array([np.count_nonzero(truth.take(rows))], float) for rows in context[:2])
        return float(objective(context, *counts)[0]), condition

    term = condition.args[0]
    values = scoring.values(term)
    positives, negatives = _sorted(values.take(context.positives)), _sorted(values.take(context.negatives))
    if not len(positives):
        return -math.inf, condition
    # A best cut always sits just beside a positive row's value: moving it further only lets in negative rows.
    starts = np.flatnonzero(np.concatenate(([True], positives[1:] != positives[:-1])))
    edges = positives[starts]
    below, up_to = negatives.searchsorted(edges, "left"), negatives.searchsorted(edges, "right")
    true_positives = np.concatenate((len(positives) - starts, starts[1:], [len(positives)]), dtype=float)
    scores = objective(context, true_positives, np.concatenate((len(negatives) - below, up_to), dtype=float))
    best = int(scores.argmax())
    side, index = divmod(best, len(edges))
    if side == 0:
        outside = [*edges[max(index - 1, 0) : index], *negatives[max(below[index] - 1, 0) : below[index]]]
        fitted = apply(">", term, constant(_just_below(edges[index], outside)))
    else:
        outside = [*edges[index + 1 : index + 2], *negatives[up_to[index] : up_to[index] + 1]]
        fitted = apply("<", term, constant(0 - _just_below(-edges[index], [-value for value in outside])))
    return float(scores[best]), fitted


def best_condition(
    scoring: ScoringSet, conditions: Iterable[Node], context: ScoringContext, objective: Objective
) -> Node:
    return max((fit_cut(scoring, condition, context, objective) for condition in conditions), key=lambda pair: pair[0])[
        1
    ]


def initialise_cuts(scoring: ScoringSet, rule: Node, rows: Flags | None = None) -> Node:
    """Fit a new rule's cuts greedily, each on the rows that the earlier conditions leave undecided."""
    if rule.op not in CONNECTIVES:
        return (
            fit_cut(scoring, rule, scoring.among(rows), scoring.gain)[1] if rows is not None and is_cut(rule) else rule
        )
    rows = np.ones(scoring.size, dtype=bool) if rows is None else rows
    fitted = []
    for operand in sorted(rule.args, key=is_cut):
        fitted.append(initialise_cuts(scoring, operand, rows))
        truth = scoring.truth(fitted[-1])
        rows = rows & (truth if rule.op == "and" else ~truth)
    return apply(rule.op, *fitted)


def refit_cuts(scoring: ScoringSet, rule: Node, *, rounds: int = 1) -> Node:
    """Coordinate ascent: move each cut in turn to the threshold that maximises the whole rule's F1."""
    for _ in range(rounds):
        before = rule
        for path, condition in clauses(before):
            if is_cut(condition):
                rule = replace(rule, path, fit_cut(scoring, condition, scoring.context(rule, path), scoring.f1)[1])
        if rule == before:
            break
    return rule


def _sorted(values: Floats) -> Floats:
    values.sort()
    return values[: values.searchsorted(np.nan)]


def _just_below(edge: float, outside: list[float]) -> float:
    """A round number under `edge` that no value in `outside` exceeds, near the middle of the gap."""
    high = min(max(float(edge), -LARGEST), LARGEST)
    low = float(max(outside, default=-math.inf))
    if high == LARGEST:
        high = min(2 * abs(low) + 2, LARGEST) if math.isfinite(low) else 1
    if not -LARGEST <= low < high:
        low = high - abs(high) - 1
    digits = -math.floor(math.log10(high - low))
    middle = round((low + high) / 2, digits)
    return middle if low <= middle < high else low
