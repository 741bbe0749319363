"""Finding the boxes of text on a page's picture, and cutting them out level."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from transactions.formats import limits
from transactions.formats.scans.networks import LINE_HEIGHT, Grey, text_probability

_THRESHOLD = 0.3
_LEAST_SCORE = 0.5
# The network marks a line's core, which is shrunk by this share of its area over its perimeter.
_UNCLIP = 1.5
_WIDEST_LINE = 3200


@dataclass(frozen=True)
class TextBoxes:
    """Arrays with a row for each box, in pixels. `centres` has shape (n, 2), and `angles` are in radians."""

    centres: NDArray[np.float64]
    widths: NDArray[np.float64]
    heights: NDArray[np.float64]
    angles: NDArray[np.float64]

    @property
    def is_sideways(self) -> bool:
        lengths = self.widths * (self.widths > 2 * self.heights)
        return bool((lengths * np.cos(2 * self.angles)).sum() < 0)

    def select(self, wanted: NDArray[np.bool_]) -> "TextBoxes":
        return TextBoxes(self.centres[wanted], self.widths[wanted], self.heights[wanted], self.angles[wanted])


def find_boxes(image: Grey, longest_side: int) -> TextBoxes:
    """The network looks at the image with its longest side scaled to `longest_side`."""
    height, width = image.shape
    scale = longest_side / max(height, width)
    small = cv2.resize(
        image, (max(round(width * scale), 1), max(round(height * scale), 1)), interpolation=cv2.INTER_AREA
    )
    padded = np.pad(small, [(0, -side % 32) for side in small.shape], mode="edge")
    probability = text_probability(padded.astype(np.uint8))
    _, labels, spans, _ = cv2.connectedComponentsWithStats((probability > _THRESHOLD).astype(np.uint8))
    limits.at_most(len(spans), limits.SCANNED_PHRASES, "pieces of text on a scanned page")
    boxes = []
    for label, (left, top, across, down, area) in enumerate(spans[1:].tolist(), start=1):
        window = np.s_[top : top + down, left : left + across]
        mask = labels[window] == label
        if area < 12 or probability[window][mask].mean() < _LEAST_SCORE:
            continue
        moments = cv2.moments(mask.astype(np.uint8))
        angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
        ys, xs = np.nonzero(mask)
        length = np.ptp(xs * np.cos(angle) + ys * np.sin(angle)) + 1
        thickness = area / length
        margin = _UNCLIP * area / (length + thickness)
        centre = left + xs.mean() + 0.5, top + ys.mean() + 0.5
        boxes.append((*centre, length + margin, thickness + margin, angle))
    found = np.array(boxes).reshape(-1, 5)
    return TextBoxes(found[:, :2] / scale, found[:, 2] / scale, found[:, 3] / scale, found[:, 4])


def cut_out(
    image: Grey, centre: NDArray[np.float64], width: float, height: float, angle: float, stretch: float = 1
) -> Grey:
    """A turned box of the image, level, `LINE_HEIGHT` high and with its contrast made full."""
    size = max(round(width), 2), max(round(height), 2)
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, -sin], [sin, cos]])
    matrix = np.column_stack([turn, centre - turn @ np.array(size) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    level = cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    across = int(np.clip(round(stretch * LINE_HEIGHT * width / height / 8) * 8, 16, _WIDEST_LINE))
    method = cv2.INTER_AREA if height > LINE_HEIGHT else cv2.INTER_CUBIC
    line = cv2.resize(level, (across, LINE_HEIGHT), interpolation=method).astype(np.float32)
    darkest, palest = float(line.min()), float(line.max())
    # Blank paper is left pale, or its grain would be read as letters.
    return (255 - (palest - line) * (255 / max(palest - darkest, 60))).astype(np.uint8)
