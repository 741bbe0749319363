"""Fitting the constants inside a term: weights, offsets, and the frequency and phase of a sinusoid."""

import math
from collections.abc import Iterator

import numpy as np

from ml.symbolic.evaluator import Floats
from ml.symbolic.scoring import ScoringContext, ScoringSet
from ml.symbolic.tree import SINUSOIDS, Node, apply, constant, replace, walk

UNFITTED = constant(math.inf)
BINS = 4096
OVERSAMPLING = 16


def initialise_constants(scoring: ScoringSet, term: Node) -> Node:
    """Replace each unfitted constant with a value on the scale of the data."""
    if not term.args:
        return term
    if term.op in SINUSOIDS:
        return fit_sinusoids(scoring, initialise_constants(scoring, term.args[0].args[1]), scoring.everything)[
            SINUSOIDS.index(term.op)
        ]
    first, last = term.args[0], term.args[-1]
    if last == UNFITTED:
        first = initialise_constants(scoring, first)
        return apply(term.op, first, constant(_quartiles(scoring.values(first)[: scoring.positives])[1]))
    if last.args[:1] == (UNFITTED,):
        others = [initialise_constants(scoring, operand) for operand in term.args[:-1]]
        return apply(
            term.op,
            *others,
            weighted(scoring, initialise_constants(scoring, last.args[1]), like=others[0] if others else None),
        )
    return apply(term.op, *(initialise_constants(scoring, operand) for operand in term.args))


def weighted(scoring: ScoringSet, term: Node, *, like: Node | None) -> Node:
    """Scale `term` to the interquartile range of `like`, or to a range of 1."""
    ratio = (_spread(scoring, like) if like else 1) / _spread(scoring, term)
    return apply("*", constant(ratio if math.isfinite(ratio) else 1), term)


def fit_sinusoids(scoring: ScoringSet, term: Node, context: ScoringContext) -> list[Node]:
    """The sine, cosine and phase-shifted sine of `term` that best correlate with the labels.

    F1 has a narrow peak at the right frequency and no gradient towards it, so the frequency comes from a periodogram.
    """
    values = scoring.values(term)
    classes = [each[np.abs(each) < 1e100] for each in (values.take(context.positives), values.take(context.negatives))]
    known = np.concatenate(classes)
    if not all(map(len, classes)) or np.ptp(known) < 1e-100:
        return [apply(op, apply("*", constant(1), term)) for op in (*SINUSOIDS, "sin")]
    low, span = known.min(), np.ptp(known)
    step = 1.0 if span <= BINS and np.array_equal(known, known.round()) else span / BINS
    size = 2 ** math.ceil(math.log2(span / step + 1)) * OVERSAMPLING
    scoring.charge(len(known) * 2 + size * 4)
    positive, negative = (
        np.bincount(np.rint((each - low) / step).astype(int), minlength=size) / len(each) for each in classes
    )
    frequencies = 2 * np.pi * np.fft.rfftfreq(size, step)
    spectrum = np.fft.rfft(positive - negative) * np.exp(-1j * frequencies * low)
    # Fewer than 1.5 cycles is a trend or a band, which plain thresholds express more simply.
    spectrum[frequencies * span < 3 * np.pi] = 0
    sine, cosine, shifted = (int(np.abs(part).argmax()) for part in (spectrum.imag, spectrum.real, spectrum))
    angles = [apply("*", constant(frequencies[peak]), term) for peak in (sine, cosine, shifted)]
    phase = constant((np.angle(spectrum[shifted]) + np.pi / 2) % np.pi)
    return [apply("sin", angles[0]), apply("cos", angles[1]), apply("sin", apply("+", angles[2], phase))]


def perturb_constants(term: Node, random: np.random.Generator, *, count: int) -> Iterator[Node]:
    """Copies of `term` with one constant moved, by steps from a ten-thousandth of its size to all of it."""
    constants = [(path, node) for path, node in walk(term) if node.op == "constant"]
    for _ in range(count if constants else 0):
        path, node = constants[random.integers(len(constants))]
        yield replace(term, path, constant(node.value * (1 + random.normal() * 10 ** random.uniform(-4, 0.3))))


def _quartiles(values: Floats) -> list[float]:
    known = np.sort(values[np.isfinite(values)])
    return [float(known[len(known) * quarter // 4]) if len(known) else 0.0 for quarter in (1, 2, 3)]


def _spread(scoring: ScoringSet, term: Node) -> float:
    lower, _, upper = _quartiles(scoring.values(term)[:: 1 + scoring.size // 1000])
    return upper - lower or 1.0
