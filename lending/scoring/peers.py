"""Nearest neighbours and clustering of cases by their points. `points` has shape (n_cases, n_features)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lending.cashflow.trends import Floats

MAX_CLUSTERS = 6
CASES_PER_CLUSTER = 2
# The silhouette compares every case with every other, so a large portfolio is judged on a sample.
SILHOUETTE_SAMPLE = 1000


class Cluster(NamedTuple):
    """`members` are row indices. `deviation` is their mean points minus the portfolio's, of shape (n_features,)."""

    members: NDArray[np.intp]
    deviation: Floats


def nearest(points: Floats, case: Floats, *, most: int) -> list[tuple[int, float]]:
    """The indices of the `most` nearest cases, each with its L1 distance in points."""
    distances = np.abs(points - case).sum(1)
    return [(int(index), float(distances[index])) for index in np.argsort(distances, kind="stable")[:most]]


def find_clusters(points: Floats) -> list[Cluster]:
    """Cluster the cases with k-means, choosing k by silhouette score. The largest cluster comes first."""
    from scipy.cluster.vq import kmeans, vq  # Slow to import, and only one page needs it.

    centred = points - points.mean(0)
    most = min(MAX_CLUSTERS, len(np.unique(points, axis=0)), len(points) // CASES_PER_CLUSTER)
    sample = np.random.default_rng(0).permutation(len(points))[:SILHOUETTE_SAMPLE]
    squares = (centred[sample] ** 2).sum(1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * centred[sample] @ centred[sample].T, 0))
    groupings = [vq(centred, kmeans(centred[sample], count, rng=0)[0])[0] for count in range(2, most + 1)]
    best = max(groupings, key=lambda groups: _silhouette(distances, groups[sample]), default=np.zeros(len(points)))
    clusters = [Cluster(np.flatnonzero(best == group), centred[best == group].mean(0)) for group in np.unique(best)]
    return sorted(clusters, key=lambda cluster: -len(cluster.members))


def _silhouette(distances: Floats, groups: NDArray[np.intp]) -> float:
    member = groups[:, None] == np.unique(groups)
    sizes, sums = member.sum(0), distances @ member
    others = sizes[member.argmax(1)] - 1
    within = sums[member] / np.maximum(others, 1)
    between = np.where(member, np.inf, sums / sizes).min(1)
    widths = 1 - within / np.maximum(between, 1e-9)
    return float(np.where(others > 0, np.maximum(widths, -1), 0).mean())


def project_2d(points: Floats) -> Floats:
    """Project the cases onto the first two principal components. The result has shape (n_cases, 2)."""
    centred = points - points.mean(0)
    directions = np.linalg.svd(centred, full_matrices=False)[2][:2]
    return np.pad(centred @ directions.T, ((0, 0), (0, 2 - len(directions))))
