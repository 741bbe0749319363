"""Drawing a page of a PDF or a picture, for showing a row's `Place` on it."""

from collections.abc import Sequence

from PIL import Image

from transactions.formats.compression import unpack
from transactions.formats.pdf.document import render_pdf_page
from transactions.formats.readers import PICTURE_READER, recognise
from transactions.formats.scans.pictures import render_picture


def render_page(data: bytes, number: int, *, longest_side: int = 1600, passwords: Sequence[str] = ()) -> Image.Image:
    """Page `number`, counted from 1, in RGB. Raises `IndexError` if there is no such page, or `ReadError`."""
    data = unpack(data)
    if recognise(data) == PICTURE_READER:
        return render_picture(data, number, longest_side=longest_side)
    return render_pdf_page(data, number, longest_side=longest_side, passwords=passwords)
