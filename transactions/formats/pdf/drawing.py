"""What a page draws besides text: pictures that may be a scan, patches that cover words, and annotations."""

import ctypes
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from transactions.formats.pdf.page import Word

Box = tuple[float, float, float, float]

_PALE = 200
_TALLEST_PATCH = 60
_SCAN_SHARE = 0.3
_OUTLINED_LETTERS = 300
_OVERLAYS = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_STAMP)


@dataclass
class Drawing:
    """`order` gives each text object's turn in the drawing, by its address. `covers` has each patch's turn and box."""

    order: dict[int, int] = field(default_factory=dict)
    covers: list[tuple[int, Box]] = field(default_factory=list)
    could_be_text: bool = False

    def covered_words(self, words: list[tuple[Word, int]], covers: list[tuple[int, Box]]) -> list[Word]:
        """The words, given with their text objects' addresses, that lie under a patch drawn after them."""
        if not covers:
            return []
        words = sorted(words, key=lambda found: found[0].baseline)
        middles = [word.baseline - 0.35 * word.size for word, _ in words]
        covered = [
            word
            for turn, (left, top, right, bottom) in covers
            for word, address in words[bisect_left(middles, top + 2) : bisect_left(middles, bottom - 2)]
            if self.order.get(address, turn) < turn
            and min(right, word.right) - max(left, word.left) > min(0.4 * word.size, (word.right - word.left) / 2)
        ]
        return list(dict.fromkeys(covered))


def read_drawing(page: pdfium.PdfPage) -> Drawing:
    drawing = Drawing()
    pictured, paths = 0.0, 0
    objects = (raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page.raw)))
    for turn, (item, kind, matrix) in enumerate(_flattened(objects, pdfium.PdfMatrix())):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawing.order[ctypes.addressof(item.contents)] = turn
            continue
        paths += kind == raw.FPDF_PAGEOBJ_PATH
        if kind == raw.FPDF_PAGEOBJ_IMAGE or (drawing.order and kind == raw.FPDF_PAGEOBJ_PATH and _is_pale_patch(item)):
            edges = [ctypes.c_float() for _ in range(4)]
            raw.FPDFPageObj_GetBounds(item, *edges)
            left, bottom, right, top = box = matrix.on_rect(*(edge.value for edge in edges))
            pictured += (right - left) * (top - bottom) if kind == raw.FPDF_PAGEOBJ_IMAGE else 0
            if drawing.order and min(right - left, top - bottom) < _TALLEST_PATCH:
                drawing.covers.append((turn, box))
    width, height = page.get_size()
    drawing.could_be_text = pictured > _SCAN_SHARE * width * height or paths > _OUTLINED_LETTERS
    return drawing


def annotation_boxes(page: pdfium.PdfPage) -> list[Box]:
    """The boxes of the text, shapes and stamps that were laid over the page in a viewer."""
    boxes, edges = [], raw.FS_RECTF()
    for at in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, at)
        if raw.FPDFAnnot_GetSubtype(annotation) in _OVERLAYS and raw.FPDFAnnot_GetRect(annotation, edges):
            boxes.append((edges.left, edges.bottom, edges.right, edges.top))
        raw.FPDFPage_CloseAnnot(annotation)
    return boxes


def _flattened(objects: Iterator[Any], matrix: pdfium.PdfMatrix) -> Iterator[tuple[Any, int, pdfium.PdfMatrix]]:
    """Each object in drawing order, those inside forms too, with its kind and the transform to the page."""
    for item in objects:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, own)
            inner = (raw.FPDFFormObj_GetObject(item, at) for at in range(raw.FPDFFormObj_CountObjects(item)))
            yield from _flattened(inner, pdfium.PdfMatrix.from_raw(own).multiply(matrix))
        else:
            yield item, kind, matrix


def _is_pale_patch(path: Any) -> bool:
    """Whether the path is an opaque rectangle in the colour of paper. A black one redacts, and hides nothing."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    if not fill.value or raw.FPDFPath_CountSegments(path) > 6 or raw.FPDFPageObj_HasTransparency(path):
        return False
    channels = [ctypes.c_uint() for _ in range(4)]
    return bool(raw.FPDFPageObj_GetFillColor(path, *channels)) and min(c.value for c in channels) >= _PALE
