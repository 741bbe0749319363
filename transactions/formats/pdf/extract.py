"""Taking a page's words from PDFium. Each call into the library costs a microsecond, so few are made for each word."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from transactions.formats.pdf.drawing import Box, annotation_boxes, read_drawing
from transactions.formats.pdf.page import Matrix, Page, Word

# Leaders and rules, such as "......" and "______", part words as spaces do.
_LEADER = re.compile(r"\.{3,}|_{2,}|-{4,}|={4,}|[…·]{2,}|(?<!\S)(?:[_…]|\.(?: \.)+)(?!\S)")
_WORD = re.compile(r"[^\s\x00]+")
_HYPHENS = str.maketrans("\x02\ufffe\xad", "---")
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_DIGIT = re.compile(r"\d")
# The direction of text that is turned by each number of quarter turns.
_DIRECTIONS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_FEW_WORDS = 25
_SMALLEST_SIZE = 3


class _Run(NamedTuple):
    """What the characters of one text object share. `turns` is None for slanted text, such as a watermark."""

    address: int
    turns: int | None
    baseline: float
    size: float
    font: str
    is_visible: bool


def extract_page(pdf_page: pdfium.PdfPage, number: int) -> Page:
    with closing(pdf_page.get_textpage()) as text_page:
        text = _text(text_page)
        pieces = _PieceReader(text_page.raw, text).read()
    turns = Counter(run.turns for _, run in pieces if run.turns is not None).most_common(1)
    turn = turns[0][0] if turns else 0
    pieces = [(word, run) for word, run in pieces if run.turns == turn]
    page = Page(number, [], _to_image(pdf_page, turn))

    drawing = read_drawing(pdf_page)
    covers = [(order, _turned(box, turn)) for order, box in drawing.covers]
    visible = [(word, run) for word, run in pieces if run.is_visible]
    page.covered = drawing.covered_words([(word, run.address) for word, run in visible], covers)
    page.annotations = [page.place_of_box(*_turned(box, turn)) for box in annotation_boxes(pdf_page)]
    is_garbled = len(_UNREADABLE.findall(text)) > len(text) / 4
    if not is_garbled:
        page.words = _with_true_sizes(_less_replaced([word for word, _ in pieces], page.covered))
    page.is_picture = is_garbled or (len(visible) < _FEW_WORDS and drawing.could_be_text)
    return page


def _text(text_page: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's indexes."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="replace")
    if len(text) != count:
        codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(count))
        text = "".join(chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else " " for code in codes)
    return _LEADER.sub(lambda found: " " * len(found[0]), text.translate(_HYPHENS))


class _PieceReader:
    """Reads words, or single characters where a word is not one plain run. `lines` joins pieces that touch."""

    def __init__(self, handle: Any, text: str) -> None:
        self.handle, self.text = handle, text
        self.runs: dict[int, _Run] = {}
        self.fonts: dict[int, str] = {}
        self.first, self.last, self.matrix = raw.FS_RECTF(), raw.FS_RECTF(), raw.FS_MATRIX()
        self.x, self.y = ctypes.c_double(), ctypes.c_double()

    def read(self) -> list[tuple[Word, _Run]]:
        pieces: list[tuple[Word, _Run]] = []
        for found in _WORD.finditer(self.text):
            start, end = found.span()
            if (run := self._run(start)) is None:
                continue
            word = self._word(start, end, run)
            is_plausible = 0 < word.right - word.left < 1.1 * run.size * (end - start)
            if end - start > 1 and (not is_plausible or _DIGIT.search(word.text)) and self._run(end - 1) is not run:
                pieces += [(self._word(at, at + 1, own), own) for at in range(start, end) if (own := self._run(at))]
                continue
            # Some fonts' spaces have no width. One that the file really holds still parts two words.
            touches = pieces and abs(word.left - pieces[-1][0].right) < 0.15 * run.size
            if touches and not raw.FPDFText_IsGenerated(self.handle, start - 1):
                word = word._replace(left=pieces[-1][0].right + 0.15 * run.size)
            pieces.append((word, run))
        return pieces

    def _word(self, start: int, end: int, run: _Run) -> Word:
        first, last = self.first, self.last
        raw.FPDFText_GetLooseCharBox(self.handle, start, first)
        raw.FPDFText_GetLooseCharBox(self.handle, end - 1, last)
        if not run.turns:
            left, right = first.left, last.right
        else:
            left = _turned((first.left, first.bottom, first.right, first.top), run.turns)[0]
            right = _turned((last.left, last.bottom, last.right, last.top), run.turns)[2]
        return Word(self.text[start:end], left, right, run.baseline, run.size, run.font)

    def _run(self, index: int) -> _Run | None:
        text_object = raw.FPDFText_GetTextObject(self.handle, index)
        if not text_object:
            return None
        address = ctypes.addressof(text_object.contents)
        if address not in self.runs:
            matrix = self.matrix
            raw.FPDFText_GetMatrix(self.handle, index, matrix)
            raw.FPDFText_GetCharOrigin(self.handle, index, self.x, self.y)
            size = raw.FPDFText_GetFontSize(self.handle, index)
            angle = math.atan2(matrix.b * size, matrix.a * size) / (math.pi / 2)
            across, up = _DIRECTIONS[round(angle) % 4]
            self.runs[address] = _Run(
                address,
                round(angle) % 4 if abs(angle - round(angle)) < 0.12 else None,
                self.x.value * up - self.y.value * across,
                round(abs(size * (matrix.d * across - matrix.c * up)), 2),
                self._font(raw.FPDFTextObj_GetFont(text_object)),
                raw.FPDFTextObj_GetTextRenderMode(text_object) != raw.FPDF_TEXTRENDERMODE_INVISIBLE,
            )
        return self.runs[address]

    def _font(self, font: Any) -> str:
        """The font's name, less its subset's prefix. A page's further copies of it end in "#1", "#2" and so on."""
        address = ctypes.addressof(font.contents) if font else 0
        if address not in self.fonts:
            name = ctypes.create_string_buffer(128)
            raw.FPDFFont_GetBaseFontName(font, name, len(name))
            base = name.value.decode("latin-1").rpartition("+")[2]
            copies = sum(other.partition("#")[0] == base for other in self.fonts.values())
            self.fonts[address] = f"{base}#{copies}" if copies and base else base
        return self.fonts[address]


def _with_true_sizes(words: list[Word]) -> list[Word]:
    """Some fonts have a scale of their own, so that only their letters' widths tell their size. Specks are dropped."""
    widths: dict[tuple[str, float], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for text, left, right, _, size, font in words:
        totals = widths[font, size]
        totals[0] += right - left
        totals[1] += len(text)
    letters = {style: width / count for style, (width, count) in widths.items()}
    sizes = {
        style: round(1.9 * width, 1) for style, width in letters.items() if not 0.9 * width < style[1] < 4.5 * width
    }
    if sizes:
        words = [word._replace(size=sizes.get((word.font, word.size), word.size)) for word in words]
    return [word for word in words if word.size >= _SMALLEST_SIZE] or [word for word in words if word.size > 0]


def _less_replaced(words: list[Word], covered: list[Word]) -> list[Word]:
    """Where other text was put over a covered word, a reader sees only the new text."""
    hidden = set(covered)
    shown = [word for word in words if word not in hidden] if hidden else []
    replaced = {
        old
        for old in hidden
        if any(
            abs(new.baseline - old.baseline) < old.size / 2 and new.left < old.right > old.left < new.right
            for new in shown
        )
    }
    return [word for word in words if word not in replaced] if replaced else words


def _turned(box: Box, turns: int) -> Box:
    """A box in the PDF's own coordinates, as the left, top, right and bottom that a reader of the text would see."""
    across, up = _DIRECTIONS[turns]
    xs, ys = zip(*((x * across + y * up, x * up - y * across) for x, y in (box[:2], box[2:])), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _to_image(page: pdfium.PdfPage, turns: int) -> Matrix:
    shown = page.get_rotation() // 90
    left, top, right, bottom = _turned(page.get_bbox(), shown)
    width, height = (right - left) or 1, (bottom - top) or 1
    cos, sin = _DIRECTIONS[(shown - turns) % 4]
    return cos / width, -sin / width, -left / width, sin / height, cos / height, -top / height, 0, 0, 1
