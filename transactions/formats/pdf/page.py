"""A page as positioned words, whether they came from a PDF's text or from a picture."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from transactions.formats.source_document import Place

Matrix = tuple[float, ...]
ASCENT, DESCENT = 0.85, 0.25


class Word(NamedTuple):
    """Positions are in points, turned so that text runs rightwards and lines run downwards."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: str = ""


# `Word._make`, at a third of its cost.
word_from: Callable[[tuple[str, float, float, float, float, str]], Word] = partial(tuple.__new__, Word)


@dataclass
class Page:
    """`to_image` is the row-major 3x3 transform from the words' positions to shares of the rendered page.

    `is_picture` marks a page that shows more than its text says, as a scan does. `covered` has the words that
    something was drawn over, and `annotations` the boxes of what a PDF viewer added.
    """

    number: int
    words: list[Word]
    to_image: Matrix
    is_picture: bool = False
    covered: list[Word] = field(default_factory=list)
    annotations: list[Place] = field(default_factory=list)

    def __reduce__(self) -> tuple[object, ...]:
        """Columns cross from the capped process several times faster than named tuples do."""
        return _unpickled, (vars(self) | {"words": list(zip(*self.words, strict=True))},)

    def place(self, words: list[Word]) -> Place:
        """The box around some of the page's words."""
        _, lefts, rights, baselines, sizes, _ = zip(*words, strict=True)
        size = max(sizes)
        return self.place_of_box(
            min(lefts), min(baselines) - ASCENT * size, max(rights), max(baselines) + DESCENT * size
        )

    def place_of_box(self, left: float, top: float, right: float, bottom: float) -> Place:
        a, b, c, d, e, f, g, h, i = self.to_image
        xs, ys = [], []
        is_upright = not (b or d or g or h)
        for x, y in ((left, top), (right, bottom), (right, top), (left, bottom))[: 2 if is_upright else 4]:
            scale = g * x + h * y + i
            xs.append((a * x + b * y + c) / scale)
            ys.append((d * x + e * y + f) / scale)
        edges = (min(xs), min(ys), max(xs), max(ys))
        return Place(
            self.number, *[0.0 if edge < 0 else 1.0 if edge > 1 else round(edge * 1e4) / 1e4 for edge in edges]
        )


def _unpickled(fields: dict[str, Any]) -> Page:
    fields["words"] = list(map(word_from, zip(*fields["words"], strict=True)))
    return Page(**fields)
