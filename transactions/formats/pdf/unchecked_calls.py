"""The PDFium functions that are called for every word or object of a page.

pypdfium2 checks each argument and wraps each pointer, which takes three times as long as these calls do. Here a pointer
is passed as a `c_void_p` or an array, and is returned as its address.
"""

import ctypes
from typing import Any

from pypdfium2 import raw


def pointer(handle: Any) -> ctypes.c_void_p:
    return ctypes.cast(handle, ctypes.c_void_p)


def _unchecked(function: Any, result: Any = ctypes.c_int, *, takes_address: bool = False) -> Any:
    unchecked: Any = ctypes.PYFUNCTYPE(result)(pointer(function).value or 0)
    unchecked.argtypes = [ctypes.c_void_p] if takes_address else None
    return unchecked


char_box = _unchecked(raw.FPDFText_GetLooseCharBox)
char_matrix = _unchecked(raw.FPDFText_GetMatrix)
char_object = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)
char_origin = _unchecked(raw.FPDFText_GetCharOrigin)
char_size = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)
fill_colour = _unchecked(raw.FPDFPageObj_GetFillColor)
form_object = _unchecked(raw.FPDFFormObj_GetObject, ctypes.c_void_p)
object_font = _unchecked(raw.FPDFTextObj_GetFont, ctypes.c_void_p, takes_address=True)
object_render_mode = _unchecked(raw.FPDFTextObj_GetTextRenderMode, takes_address=True)
object_type = _unchecked(raw.FPDFPageObj_GetType, takes_address=True)
page_object = _unchecked(raw.FPDFPage_GetObject, ctypes.c_void_p)
path_draw_mode = _unchecked(raw.FPDFPath_GetDrawMode)
