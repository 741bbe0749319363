"""Taking a page's words from PDFium. Each call into the library costs a microsecond, so few are made for each word."""

import ctypes
import math
import re
from collections import defaultdict
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from transactions.formats.pdf import unchecked_calls as calls
from transactions.formats.pdf.page import Matrix, Page, Word, word_from
from transactions.formats.pdf.page_objects import Box, annotation_boxes, read_drawing

# Leaders and rules, such as "......" and "______", part words as spaces do.
_LEADER = re.compile(r"(?=[-._=…·])(?:\.{3,}|_{2,}|-{4,}|={4,}|[…·]{2,}|(?<!\S)(?:[_…]|\.(?: \.)+)(?!\S))")
_WORD = re.compile(r"[^\s\x00]+")
_HYPHENS = re.compile("[\x02\ufffe\xad]")
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_DIGITS = frozenset("0123456789")
# The direction of text that is turned by each number of quarter turns.
_DIRECTIONS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_FEW_WORDS = 25
_SMALLEST_SIZE = 3


class _Style(NamedTuple):
    """`turns` is None for slanted text, such as a watermark."""

    turns: int | None
    size: float
    font: str
    is_visible: bool


# A word, with the address and the style of the text object that drew it.
_Piece = tuple[Word, int, _Style]


def extract_page(pdf_page: pdfium.PdfPage, number: int) -> Page:
    with closing(pdf_page.get_textpage()) as text_page:
        text = _text(text_page)
        pieces = _PieceReader(text_page.raw, text).read()
    turns = [style.turns for _, _, style in pieces]
    turn = 0 if 2 * turns.count(0) >= len(turns) else max(range(4), key=turns.count)
    pieces = [piece for piece in pieces if piece[2].turns == turn]
    page = Page(number, [], _to_image(pdf_page, turn))

    drawing = read_drawing(pdf_page)
    covers = [(order, _turned(box, turn)) for order, box in drawing.covers]
    visible = [(word, address) for word, address, style in pieces if style.is_visible]
    page.covered = drawing.covered_words(visible, covers)
    page.annotations = [page.place_of_box(*_turned(box, turn)) for box in annotation_boxes(pdf_page)]
    is_garbled = len(_UNREADABLE.findall(text)) > len(text) / 4
    if not is_garbled:
        page.words = _with_true_sizes(_less_replaced([word for word, _, _ in pieces], page.covered))
    page.is_picture = is_garbled or (len(visible) < _FEW_WORDS and drawing.could_be_text)
    return page


def _text(text_page: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's indexes."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="replace")
    if len(text) != count:
        codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(count))
        text = "".join(chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else " " for code in codes)
    return _LEADER.sub(lambda found: " " * len(found[0]), _HYPHENS.sub("-", text))


class _PieceReader:
    """Reads words, or single characters where a word is not one plain run. `lines` joins pieces that touch."""

    def __init__(self, text_page: Any, text: str) -> None:
        self.text_page, self.handle, self.text = text_page, calls.pointer(text_page), text
        self.runs: dict[int, tuple[float, _Style]] = {}  # Each text object's baseline and style, by its address.
        self.styles: dict[tuple[object, ...], _Style] = {}
        self.fonts: dict[int | None, str] = {}
        # PDFium writes its answers into these: an FS_RECTF twice, an FS_MATRIX, and two coordinates.
        self.first, self.last, self.matrix = (ctypes.c_float * 4)(), (ctypes.c_float * 4)(), (ctypes.c_float * 6)()
        self.x, self.y = (ctypes.c_double * 1)(), (ctypes.c_double * 1)()

    def read(self) -> list[_Piece]:
        pieces: list[_Piece] = []
        end_of_last = math.inf
        for start, end in map(re.Match.span, _WORD.finditer(self.text)):
            if not (piece := self._piece(start, end)):
                continue
            word, address, style = piece
            text, left, right, _, size, _ = word
            is_plain = 0 < right - left < 1.1 * size * (end - start) and (text.isalpha() or _DIGITS.isdisjoint(text))
            if not is_plain and end - start > 1 and calls.char_object(self.handle, end - 1) != address:
                pieces += filter(None, [self._piece(at, at + 1) for at in range(start, end)])
                right = pieces[-1][0].right
            # Some fonts' spaces have no width. One that the file really holds still parts two words.
            elif abs(left - end_of_last) < 0.15 * size and not raw.FPDFText_IsGenerated(self.text_page, start - 1):
                pieces.append((word._replace(left=end_of_last + 0.15 * size), address, style))
            else:
                pieces.append(piece)
            end_of_last = right
        return pieces

    def _piece(self, start: int, end: int) -> _Piece | None:
        handle, first, last = self.handle, self.first, self.last
        if not (address := calls.char_object(handle, start)):
            return None
        baseline, style = self.runs.get(address) or self._read_run(start, address)
        turns, size, font, _ = style
        calls.char_box(handle, start, first)
        calls.char_box(handle, end - 1, last)
        left, right = (_turned(first, turns)[0], _turned(last, turns)[2]) if turns else (first[0], last[2])
        return word_from((self.text[start:end], left, right, baseline, size, font)), address, style

    def _read_run(self, index: int, address: int) -> tuple[float, _Style]:
        handle = self.handle
        calls.char_matrix(handle, index, self.matrix)
        calls.char_origin(handle, index, self.x, self.y)
        size, font = calls.char_size(handle, index), calls.object_font(address)
        key: tuple[Any, ...] = (size, font, calls.object_render_mode(address), *self.matrix[:4])
        style = self.styles.get(key) or self.styles.setdefault(key, self._style(*key))
        across, up = _DIRECTIONS[style.turns or 0]
        run = self.runs[address] = self.x[0] * up - self.y[0] * across, style
        return run

    def _style(self, size: float, font: int | None, render_mode: int, *matrix: float) -> _Style:
        a, b, c, d = matrix
        angle = math.atan2(b * size, a * size) / (math.pi / 2)
        across, up = _DIRECTIONS[round(angle) % 4]
        return _Style(
            round(angle) % 4 if abs(angle - round(angle)) < 0.12 else None,
            round(abs(size * (d * across - c * up)), 2),
            self._font(font),
            render_mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        )

    def _font(self, address: int | None) -> str:
        """The font's name, less its subset's prefix. A page's further copies of it end in "#1", "#2" and so on."""
        if address not in self.fonts:
            name = ctypes.create_string_buffer(128)
            raw.FPDFFont_GetBaseFontName(ctypes.cast(address or 0, raw.FPDF_FONT), name, len(name))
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
    elif all(size >= _SMALLEST_SIZE for _, size in widths):
        return words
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


def _turned(box: Any, turns: int) -> Box:
    """A box in the PDF's own coordinates, as the left, top, right and bottom that a reader of the text would see."""
    across, up = _DIRECTIONS[turns]
    a, b, c, d = box
    xs, ys = (a * across + b * up, c * across + d * up), (a * up - b * across, c * up - d * across)
    return min(xs), min(ys), max(xs), max(ys)


def _to_image(page: pdfium.PdfPage, turns: int) -> Matrix:
    shown = page.get_rotation() // 90
    left, top, right, bottom = _turned(page.get_bbox(), shown)
    width, height = (right - left) or 1, (bottom - top) or 1
    cos, sin = _DIRECTIONS[(shown - turns) % 4]
    return cos / width, -sin / width, -left / width, sin / height, cos / height, -top / height, 0, 0, 1
