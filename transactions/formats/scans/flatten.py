"""Undoing a page's skew, perspective and curl, so that a row's date and its amounts come out on one line.

The page's edges may be out of the picture, so the text itself is the guide. The slopes of its lines give a first
fit, which is then tightened by the boxes that nearly share a line, and by those that nearly share an edge.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from transactions.formats.scans.detection import TextBoxes

Array = NDArray[np.float64]

# Powers of x and y. A line's drop is zero at x = 0, and a column's drift at y = 0.
_DROP_TERMS = np.array([(1, 0), (1, 1), (2, 0), (1, 2), (2, 1), (3, 0), (2, 2), (3, 1), (4, 0)])
_DRIFT_TERMS = np.array([(0, 1), (1, 1), (0, 2), (1, 2)])
_RIDGE = 0.0025
_REACHES = (0.25, 0.5, 0.8, 1.2, 2.0, 2.0)


@dataclass(frozen=True)
class Flattening:
    """Maps points of the picture, of shape (n, 2), to where they would be on the flat page."""

    origin: Array
    unit: float
    angle: float
    drop: Array
    drift: Array

    def flat(self, points: Array) -> Array:
        level = self.level(points)
        shifts = np.column_stack([_terms(level, _DRIFT_TERMS) @ self.drift, _terms(level, _DROP_TERMS) @ self.drop])
        return level * self.unit - shifts

    def level(self, points: Array) -> Array:
        """The points turned by the page's skew alone, with the page's half-width as the unit."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        level: Array = (points - self.origin) @ np.array([[cos, -sin], [sin, cos]]) / self.unit
        return level

    def angles(self, points: Array) -> Array:
        """The direction of the text at each point."""
        return self.angle + np.arctan(_slopes(self.level(points)) @ self.drop / self.unit)


def fit_flattening(boxes: TextBoxes) -> Flattening:
    is_long = boxes.widths > 2 * boxes.heights
    angle = float(np.median(boxes.angles[is_long])) if is_long.any() else 0.0
    unit = float(max(np.ptp(boxes.centres[:, 0]) / 2, boxes.widths.max()))
    origin = (boxes.centres.min(axis=0) + boxes.centres.max(axis=0)) / 2
    skew = Flattening(origin, unit, angle, np.zeros(len(_DROP_TERMS)), np.zeros(len(_DRIFT_TERMS)))
    points, height = skew.level(boxes.centres), float(np.median(boxes.heights))

    # Each equation is in pixels. A box's slope is measured over its own width, and less exactly if that is short.
    spans = (boxes.widths * np.sqrt(boxes.widths / (12 * height)) / 2)[is_long]
    slopes = _slopes(points[is_long]) * (spans / unit)[:, None], np.tan(boxes.angles[is_long] - angle) * spans
    drop = _robust_fit(*slopes, height / 12)
    terms = _terms(points, _DROP_TERMS)
    one, other = np.triu_indices(len(points), 1)
    apart = np.abs(points[one] - points[other])
    for reach in _REACHES:
        down = points[:, 1] * unit - terms @ drop
        share_line = (np.abs(down[one] - down[other]) < 0.3 * height) & (apart[:, 0] < reach)
        a, b = one[share_line], other[share_line]
        drop = _robust_fit(
            np.vstack([slopes[0], terms[a] - terms[b]]),
            np.concatenate([slopes[1], (points[a, 1] - points[b, 1]) * unit]),
            height / 12,
        )

    half = np.column_stack([boxes.widths / 2 / unit, np.zeros(len(points))])
    edges = [(ends[:, 0] * unit, _terms(ends, _DRIFT_TERMS)) for ends in (points - half, points + half)]
    drift = skew.drift
    for reach in (0.1, *_REACHES):
        rows, targets = [], []
        for across, terms in edges:
            flat = across - terms @ drift
            share_edge = (np.abs(flat[one] - flat[other]) < 0.4 * height) & (apart[:, 1] < reach)
            rows.append(terms[one[share_edge]] - terms[other[share_edge]])
            targets.append(across[one[share_edge]] - across[other[share_edge]])
        drift = _robust_fit(np.vstack(rows), np.concatenate(targets), height / 8)
    return Flattening(origin, unit, angle, drop, drift)


def _terms(points: Array, powers: NDArray[np.int_]) -> Array:
    terms: Array = points[:, :1] ** powers[:, 0] * points[:, 1:] ** powers[:, 1]
    return terms


def _slopes(points: Array) -> Array:
    """The derivative of each of the drop's terms along a line."""
    slopes: Array = _terms(points, _DROP_TERMS - (1, 0)) * _DROP_TERMS[:, 0]
    return slopes


def _robust_fit(rows: Array, targets: Array, tolerance: float) -> Array:
    """Ridge regression under a Cauchy loss, so that a stray box pulls little."""
    weights = np.ones(len(targets))
    ridge = np.eye(rows.shape[1]) * _RIDGE
    for _ in range(6):
        weighted = rows.T * weights
        fit: Array = np.linalg.solve(weighted @ rows + ridge, weighted @ targets).astype(np.float64)
        weights = 1 / (1 + ((targets - rows @ fit) / tolerance) ** 2)
    return fit
