"""How far each attribution method can be trusted, measured on some rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.errors import InputError
from ml.explainers.attribution import METHODS, Attribution, AttributionInputs
from ml.explainers.perturbation import swapped

SUBSETS = 24
NUDGE = 1.02

Vector = NDArray[np.float64]


def measure_faithfulness(questions: Iterable[AttributionInputs]) -> dict[str, Any]:
    """Mean scores over `questions`, from -1 to 1. Half of each one's baseline is kept back for a second asking.

    Fidelity is the correlation between what a method gives some groups and how far the probability really falls
    without them, whether they are removed from the vote or swapped for other rows'. Stability is the cosine between
    two answers, the second with another seed, other baseline rows and an amount 2% larger. Agreement is the cosine
    between two methods' answers, and `same_top` how often they name the same group first.
    """
    scores: list[dict[str, Any]] = []
    pairs: list[dict[str, Any]] = []
    for question in questions:
        first = replace(question, baseline=question.baseline.gather_every(2))
        answers = {name: method(first) for name, method in METHODS.items()}
        scores += _scores(first, _asked_again(question), answers)
        for one, other in combinations(answers, 2):
            ours, theirs = _vector(answers[one]), _vector(answers[other])
            same_top = float(ours.argmax() == theirs.argmax())
            pairs.append({"one": one, "other": other, "agreement": _cosine(ours, theirs), "same_top": same_top})
    if not scores:
        raise InputError("There are too few transactions to judge the methods on.")
    return {
        "rows": len(scores) // len(METHODS),
        "methods": pl.DataFrame(scores).group_by("method", maintain_order=True).mean().to_dicts(),
        "pairs": pl.DataFrame(pairs).group_by("one", "other", maintain_order=True).mean().to_dicts(),
    }


def _asked_again(question: AttributionInputs) -> AttributionInputs:
    nudged = question.query.rows.with_columns((pl.col("amount") * NUDGE).round().cast(pl.Int64))
    others = question.baseline.gather_every(2, offset=int(len(question.baseline) > 1))
    return AttributionInputs(question.query.about(nudged), question.category, others, question.seed + 1)


def _scores(
    question: AttributionInputs, again: AttributionInputs, answers: Mapping[str, Attribution]
) -> list[dict[str, Any]]:
    kept = np.random.default_rng(question.seed).integers(2, size=(SUBSETS, len(question.groups)))
    removed = question.query.games()[0].value(kept)[0, :, question.column]
    exchanged = swapped(question.query, again.baseline, kept)[:, question.column]
    return [
        {
            "method": name,
            "fidelity_removed": _correlation(kept @ _vector(answer), removed),
            "fidelity_swapped": _correlation(kept @ _vector(answer), exchanged),
            "stability": _cosine(_vector(answer), _vector(METHODS[name](again))),
            "residual": abs(answer.residual),
        }
        for name, answer in answers.items()
    ]


def _vector(attribution: Attribution) -> Vector:
    return np.array([*attribution.groups.values()])


def _cosine(one: Vector, other: Vector) -> float:
    lengths = float(np.linalg.norm(one) * np.linalg.norm(other))
    return float(one @ other) / lengths if lengths else 0.0


def _correlation(one: Vector, other: Vector) -> float:
    return _cosine(one - one.mean(), other - other.mean())
