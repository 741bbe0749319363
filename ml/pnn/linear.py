"""The learned scores: a regularised linear model that gives a row one score per category, feature by feature."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ml.features.encoding import Feature
from ml.features.hashing import Floats, Indices
from ml.features.sparse import Matrix
from ml.features.vocabulary import sparse_rows
from ml.pnn.lbfgs import minimise

Weights = dict[str, torch.Tensor]

PENALTY = 5.0
ENTROPY_WEIGHT, ENTROPY_SHARPNESS = 1.5, 3.0
STEPS, MEMORY, TOLERANCE = 50, 6, 3e-4
# Roughly how much one row curves the loss, and how many n-grams move together because they are of one word.
CURVATURE, GRAMS_TOGETHER = 0.07, 15


def unit_scores(feature: Feature, weights: torch.Tensor) -> torch.Tensor:
    """One feature's scores for each of its units."""
    for factor in reversed(feature.factors):
        weights = Matrix(factor, weights.device) @ weights
    return weights


def fit_weights(
    features: dict[str, Feature], *, category: Indices, allowed: NDArray[np.bool_], importance: Floats, start: Weights
) -> Weights:
    """Minimise squared hinge plus cross-entropy, over the categories `allowed` for each row, plus an L2 penalty."""
    initial = torch.cat([start[name] for name in features])
    device = initial.device
    design = _Design(list(features.values()), device)
    # Common features curve the loss far more than rare ones. Scaling each by its curvature saves most of the steps.
    scale = torch.as_tensor((PENALTY + CURVATURE * design.curvature(importance)) ** -0.5, device=device).float()[
        :, None
    ]
    truth = torch.as_tensor(category, device=device)[:, None]
    weight = torch.as_tensor(importance, device=device)[:, None]
    possible = torch.as_tensor(allowed, device=device).float()
    side, barred = (-possible).scatter_(1, truth, 1.0), (possible - 1) * 60

    def objective(point: torch.Tensor) -> tuple[float, torch.Tensor]:
        weights = point.view_as(initial) * scale
        scores = design.forward(weights)
        error = torch.addcmul(-side, scores, possible)
        error = error.mul_(side).clamp_(max=0).mul_(side)
        slope = error * weight
        chances = torch.add(barred, scores, alpha=ENTROPY_SHARPNESS).softmax(1)
        right = chances.gather(1, truth)
        value = (
            error.mul_(slope).sum() / 2
            - ENTROPY_WEIGHT * (right.clamp(min=1e-30).log() * weight).sum()
            + PENALTY * (weights.view(-1) @ weights.view(-1)) / 2
        )
        slope.addcmul_(chances.scatter_(1, truth, right - 1), weight, value=ENTROPY_WEIGHT * ENTROPY_SHARPNESS)
        return float(value), design.backward(slope).add_(weights, alpha=PENALTY).mul_(scale).view(-1)

    best = minimise(objective, (initial / scale).view(-1), steps=STEPS, memory=MEMORY, tolerance=TOLERANCE)
    return dict(zip(features, (best.view_as(initial) * scale).split_with_sizes(design.widths), strict=True))


class _Design:
    """The feature matrix, kept as a product so that each distinct word and text is multiplied once."""

    def __init__(self, features: list[Feature], device: torch.device) -> None:
        self.features = features
        self.heights = [feature.factors[0].shape[0] for feature in features]
        self.widths = [feature.factors[-1].shape[1] for feature in features]
        units = np.column_stack([feature.unit for feature in features]) + np.cumsum([0, *self.heights[:-1]])
        sizes = np.full(len(units), len(features))
        picks = sparse_rows(np.ones(units.size, np.float32), units.ravel(), sizes, sum(self.heights))
        self.picks, self.unpicks = Matrix(picks, device), Matrix(csr_array(picks.T), device)
        self.up = [[Matrix(factor, device) for factor in reversed(feature.factors)] for feature in features]
        self.down = [[Matrix(csr_array(factor.T), device) for factor in feature.factors] for feature in features]

    def forward(self, weights: torch.Tensor) -> torch.Tensor:
        return self.picks @ _through(self.up, weights.split_with_sizes(self.widths))

    def backward(self, slope: torch.Tensor) -> torch.Tensor:
        return _through(self.down, (self.unpicks @ slope).split_with_sizes(self.heights))

    def curvature(self, importance: Floats) -> NDArray[np.float64]:
        columns = []
        for feature, height in zip(self.features, self.heights, strict=True):
            mass = np.bincount(feature.unit, importance, height)
            for factor in feature.factors:
                mass = mass @ csr_array((factor.data**2, factor.indices, factor.indptr), shape=factor.shape)
            columns.append(mass * (GRAMS_TOGETHER if len(feature.factors) > 1 else 1))
        return np.concatenate(columns)


def _through(chains: list[list[Matrix]], parts: Sequence[torch.Tensor]) -> torch.Tensor:
    results = []
    for chain, part in zip(chains, parts, strict=True):
        for matrix in chain:
            part = matrix @ part
        results.append(part)
    return torch.cat(results)
