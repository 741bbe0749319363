"""t-SNE for a few hundred points. At that size whole matrices are several times quicker than scikit-learn's tree."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
PERPLEXITY, HALVINGS = 25, 14
# How strongly neighbours attract, and for how many steps. The first stage gathers the clusters.
STAGES = ((8, 30), (1, 90))
MOMENTUM = 0.8


def lay_out(points: NDArray[np.floating]) -> Matrix:
    """Two coordinates for each point, which keep near points near. The same points give the same layout."""
    centred = (points - points.mean(0)).astype(np.float32)
    centred /= np.abs(centred).max() or 1
    affinity = _affinities(centred)
    places: Matrix = np.random.default_rng(0).normal(0, 1e-3, (len(points), 2)).astype(np.float32)
    places += centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -2:]
    for attraction, steps in STAGES:
        wanted, speed = attraction * affinity, np.zeros_like(places)
        for _ in range(steps):
            nearness = np.reciprocal(_squared_distances(places, plus=1))
            np.fill_diagonal(nearness, 0)
            pull = (wanted - nearness / nearness.sum()) * nearness
            gradient = pull.sum(1, keepdims=True) * places - pull @ places
            speed = MOMENTUM * speed - len(points) / attraction * gradient
            places += speed
    return places


def _squared_distances(points: Matrix, *, plus: float = 0) -> Matrix:
    """As one matrix product."""
    lengths, ones = (points**2).sum(1, keepdims=True), np.ones((len(points), 1), np.float32)
    return np.hstack([-2 * points, lengths + plus, ones]) @ np.hstack([points, ones, lengths]).T


def _affinities(points: Matrix) -> Matrix:
    """Each point's Gaussian over its neighbours is narrowed, by halving, until it covers about `PERPLEXITY` of them."""
    distances = _squared_distances(points)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, : min(3 * PERPLEXITY, len(points) - 1)]
    gaps = np.take_along_axis(distances, nearest, axis=1)
    gaps -= gaps[:, :1]
    entropy, log_sharpness = np.log(min(PERPLEXITY, len(points) / 3)), np.zeros((len(points), 1))
    for step in 8 / 2 ** np.arange(HALVINGS):
        energy = gaps * np.exp(log_sharpness)
        total = (weights := np.exp(-energy)).sum(1, keepdims=True)
        log_sharpness += step * np.sign(np.log(total) + (energy * weights).sum(1, keepdims=True) / total - entropy)
    affinity = np.zeros_like(distances)
    np.put_along_axis(affinity, nearest, weights / total, axis=1)
    return (affinity + affinity.T) / np.float32(2 * len(points))
