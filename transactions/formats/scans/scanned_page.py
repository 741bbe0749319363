"""Reading one page's picture into words, and reading a word again, larger."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image

from transactions.formats.pdf.lines import MONTH, read_lines
from transactions.formats.pdf.page import Matrix, Page, Word
from transactions.formats.scans.detection import TextBoxes, cut_out, find_boxes
from transactions.formats.scans.flatten import Array, Flattening, fit_flattening
from transactions.formats.scans.networks import Character, Grey, read_line

Render = Callable[[int], Image.Image]  # Gives the page in grey, with its longest side this long.

_SIDE, _LARGER_SIDE = 2340, 3510  # An A4 page at 200 and 300 dots an inch.
_DETECTION_SIDE, _LARGER_DETECTION_SIDE = 1440, 2080
_POINTS = 9  # Words are scaled so that most are of this size.
_SIZE_OF_HEIGHT = 0.72
_SIDE_MARGIN = 0.2
_LEAST_CONFIDENCE = 0.5

# Points and commas are a few pixels apart, and an amount's digits alone say which each must be.
_AMOUNT = re.compile(r"(?<![\d.,/])\d{1,3}(?:(?:[.,] ?| (?=\d{3}[.,]))\d{3})*[.,] ?\d\d(?![\d/]|[.,]\d)")
_WORN_MINUS = re.compile(r"(?<=\d\.\d\d)[.~]$")
_DOLLAR = re.compile(r"^([-+(]?)[Ss](?=\d[\d,]*\.\d\d)")
_MISREAD_MONTH = re.compile(r"(?i)(?<=^[\dOoIl]{2}) ?(0ct|n0v|5ep|ju1|5an|5un|5ul)")
_MONTHS = {"0ct": "Oct", "n0v": "Nov", "5ep": "Sep", "ju1": "Jul", "5an": "Jan", "5un": "Jun", "5ul": "Jul"}
_DAY = re.compile(rf"^[\dOoIl]{{2}}(?= ?{MONTH})")
_LOOK_ALIKES = str.maketrans("OoIl", "0011")


@dataclass(frozen=True, eq=False)
class Phrase:
    """A box of text and what was read in it. Its place is in pixels of the upright page."""

    centre: Array
    width: float
    height: float
    characters: list[Character]

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters).strip()

    @property
    def tokens(self) -> int:
        """How many dates and figures it holds."""
        words = [Word(text, 10 * at, 10 * at + 7, 0, _POINTS) for at, text in enumerate(_tidy(self.text).split())]
        return sum(cell.kind != "text" for line in read_lines([Page(1, words, ())]) for cell in line.cells)

    @property
    def confidence(self) -> float:
        """That of its least sure digit or letter."""
        return min((c.confidence for c in self.characters if c.text.isalnum()), default=0)


class ScannedPage:
    def __init__(self, number: int, render: Render) -> None:
        self.number, self.render = number, render
        self.phrases: list[Phrase] = []
        self.turns = 0
        image = self._image(_SIDE)
        boxes = find_boxes(image, _DETECTION_SIDE)
        if boxes.is_sideways:
            self.turns, image = 1, np.ascontiguousarray(np.rot90(image))
            boxes = find_boxes(image, _DETECTION_SIDE)
        if _is_upside_down(image, boxes):
            self.turns, image = self.turns + 2, np.ascontiguousarray(np.rot90(image, 2))
            boxes = replace(boxes, centres=np.array(image.shape[::-1]) - boxes.centres)
        self.shape = image.shape
        boxes = _level(boxes)
        self.flattening: Flattening | None = fit_flattening(boxes) if len(boxes.widths) else None
        self.line_height = float(np.median(boxes.heights)) if len(boxes.widths) else 1.0
        self.phrases = self._read(image, boxes)

    def page(self) -> Page:
        words = [word for phrase in self.phrases for word in self._words(phrase)]
        return Page(self.number, words, self._to_image(), is_picture=True)

    def phrases_between(self, top: float, bottom: float) -> list[Phrase]:
        """The phrases whose baselines are in a band of the page, in the words' own units."""
        return [phrase for phrase in self.phrases if top <= self._baseline(phrase) <= bottom]

    def read_again(self, phrases: list[Phrase]) -> list[list[Phrase]]:
        """Other readings of each phrase, from a larger picture, with more room around it and its letters wider."""
        image = self._image(_LARGER_SIDE)
        return [
            [
                self._phrase(image, old.centre, old.width + room * old.height, old.height * tall, stretch)
                for room, tall, stretch in ((0.8, 1.0, 1.3), (0.2, 0.85, 1.1))
            ]
            for old in phrases
        ]

    def missed_phrases(self) -> list[Phrase]:
        """What a closer look finds, where nothing was found before."""
        image = self._image(_SIDE)
        boxes = _level(find_boxes(image, _LARGER_DETECTION_SIDE))
        is_new = np.ones(len(boxes.widths), dtype=bool)
        for old in self.phrases:
            apart = np.abs(boxes.centres - old.centre)
            is_new &= (apart[:, 0] > old.width / 2) | (apart[:, 1] > old.height / 2)
        return self._read(image, boxes.select(is_new))

    def _image(self, longest_side: int) -> Grey:
        return np.ascontiguousarray(np.rot90(np.asarray(self.render(longest_side)), self.turns))

    def _read(self, image: Grey, boxes: TextBoxes) -> list[Phrase]:
        if not self.flattening:
            return []
        # A lone character is taller than it is wide, so its box lies on its side.
        is_lone = boxes.widths < 1.3 * self.line_height
        heights = np.where(is_lone, np.maximum(boxes.heights, self.line_height), boxes.heights)
        widths = boxes.widths + 2 * _SIDE_MARGIN * heights
        phrases = map(partial(self._phrase, image), boxes.centres, widths.tolist(), heights.tolist())
        return [p for p in phrases if p.text and np.mean([c.confidence for c in p.characters]) > _LEAST_CONFIDENCE]

    def _phrase(self, image: Grey, centre: Array, width: float, height: float, stretch: float = 1) -> Phrase:
        scale = image.shape[0] / self.shape[0]
        angle = float(self.flattening.angles(centre[None])[0]) if self.flattening else 0
        line = cut_out(image, centre * scale, width * scale, height * scale, angle, stretch)
        return Phrase(centre, width, height, read_line(line))

    @property
    def _scale(self) -> float:
        return _POINTS / (_SIZE_OF_HEIGHT * self.line_height)

    def _flat(self, points: Array) -> Array:
        return self.flattening.flat(points) * self._scale if self.flattening else points

    def _baseline(self, phrase: Phrase) -> float:
        return float(self._flat(phrase.centre[None])[0, 1]) + 0.35 * _POINTS

    def _words(self, phrase: Phrase) -> list[Word]:
        x, y = self._flat(phrase.centre[None])[0].tolist()
        ratio = phrase.height / self.line_height
        size = _POINTS * (1 if 0.7 < ratio < 1.4 else ratio)
        characters = [c for c in phrase.characters if c.text != " "]
        places = [x + (c.position - 0.5) * phrase.width * self._scale for c in characters]
        texts = _tidy(phrase.text).split()
        words, at = [], 0
        for text in texts:
            cuts = [
                at,
                *(i for i in range(at + 1, at + len(text)) if places[i] - places[i - 1] > 1.5 * size),
                at + len(text),
            ]
            for start, end in pairwise(cuts):
                left, right = places[start] - 0.3 * size, places[end - 1] + 0.3 * size
                words.append(Word(text[start - at : end - at], left, right, y + 0.35 * _POINTS, size))
            at += len(text)
        # Positions are coarse. Words of one phrase must neither touch nor, unless far apart, seem to be two cells.
        for at, (before, after) in enumerate(pairwise(words[:]), start=1):
            if after.left - before.right < size:
                middle = (before.right + after.left) / 2
                words[at - 1], words[at] = (
                    words[at - 1]._replace(right=middle - 0.15 * size),
                    after._replace(left=middle + 0.15 * size),
                )
        return [word for word in words if not re.fullmatch(r"[._]+", word.text)]

    def _to_image(self) -> Matrix:
        """The homography nearest to the flattening, into the page as it was before it was turned upright."""
        centres = np.array([phrase.centre for phrase in self.phrases]).reshape(-1, 2)
        points = np.vstack(
            [centres + self.line_height * np.array(step) for step in ((1, 1), (-1, 1), (1, -1), (-1, -1))]
        )
        shares = points / self.shape[::-1]
        for _ in range(self.turns):
            shares = np.column_stack([1 - shares[:, 1], shares[:, 0]])
        matrix = cv2.findHomography(self._flat(points), shares)[0] if len(points) else None
        return tuple((np.eye(3) if matrix is None else matrix).ravel().tolist())


def _level(boxes: TextBoxes) -> TextBoxes:
    """Less the text that runs up a margin."""
    return boxes.select((np.cos(2 * boxes.angles) > 0) | (boxes.widths < 2 * boxes.heights))


def _is_upside_down(image: Grey, boxes: TextBoxes) -> bool:
    """Whether some lines of middling length read with more confidence when they are turned round."""
    vote = 0.0
    for at in np.argsort(np.abs(boxes.widths / boxes.heights - 7))[:5]:
        line = cut_out(image, boxes.centres[at], boxes.widths[at], boxes.heights[at], boxes.angles[at])
        upright, turned = (sum(c.confidence**4 for c in read_line(way)) for way in (line, line[::-1, ::-1].copy()))
        vote += turned - upright
    return vote > 0


def _tidy(text: str) -> str:
    """Mend punctuation and look-alike letters. It adds and drops nothing but spaces, and changes no figure's digit."""

    def punctuate(found: re.Match[str]) -> str:
        whole = re.sub(r"[.,] ?", ",", found[0])
        return f"{whole[:-3]}.{whole[-2:]}"

    text = _MISREAD_MONTH.sub(lambda found: found[0][:-3] + _MONTHS[found[1].lower()], text)
    text = _DAY.sub(lambda found: found[0].translate(_LOOK_ALIKES), text)
    text = _WORN_MINUS.sub("-", _AMOUNT.sub(punctuate, text))
    return " ".join(_DOLLAR.sub(r"\1$", word) for word in text.split())
