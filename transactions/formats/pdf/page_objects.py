"""What a page draws besides text: pictures that may be a scan, patches that cover words, and annotations."""

import ctypes
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat

import pypdfium2 as pdfium
from pypdfium2 import raw

from transactions.formats.pdf import unchecked_calls as calls
from transactions.formats.pdf.page import Word

Box = tuple[float, float, float, float]

_PALE = 200
_TALLEST_PATCH = 60
_SCAN_SHARE = 0.3
_OUTLINED_LETTERS = 300
_OVERLAYS = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_STAMP)
_ANSWERS = [(ctypes.c_int * 1)() for _ in range(6)]  # For PDFium to write into. Its process has one thread.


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
    objects = map(calls.page_object, repeat(calls.pointer(page.raw)), range(raw.FPDFPage_CountObjects(page.raw)))
    for turn, (address, kind, matrix) in enumerate(_flattened(objects, pdfium.PdfMatrix())):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawing.order[address] = turn
            continue
        paths += kind == raw.FPDF_PAGEOBJ_PATH
        if kind == raw.FPDF_PAGEOBJ_IMAGE or (
            drawing.order and kind == raw.FPDF_PAGEOBJ_PATH and _is_pale_patch(address)
        ):
            edges = [ctypes.c_float() for _ in range(4)]
            raw.FPDFPageObj_GetBounds(ctypes.cast(address, raw.FPDF_PAGEOBJECT), *edges)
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


def _flattened(objects: Iterator[int], matrix: pdfium.PdfMatrix) -> Iterator[tuple[int, int, pdfium.PdfMatrix]]:
    """Each object's address in drawing order, those inside forms too, with its kind and the transform to the page."""
    for address in objects:
        kind = calls.object_type(address)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            item, own = ctypes.cast(address, raw.FPDF_PAGEOBJECT), raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, own)
            inner = (calls.form_object(item, at) for at in range(raw.FPDFFormObj_CountObjects(item)))
            yield from _flattened(inner, pdfium.PdfMatrix.from_raw(own).multiply(matrix))
        else:
            yield address, kind, matrix


def _is_pale_patch(address: int) -> bool:
    """Whether the path is an opaque rectangle in the colour of paper. A black one redacts, and hides nothing."""
    path = ctypes.c_void_p(address)
    fill, stroke, *channels = _ANSWERS
    calls.path_draw_mode(path, fill, stroke)
    if not fill[0] or not calls.fill_colour(path, *channels) or min([own[0] for own in channels]) < _PALE:
        return False
    checked = ctypes.cast(path, raw.FPDF_PAGEOBJECT)
    return bool(raw.FPDFPath_CountSegments(checked) <= 6 and not raw.FPDFPageObj_HasTransparency(checked))
