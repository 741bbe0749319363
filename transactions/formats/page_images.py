"""Drawing a page of a statement, for showing a row's `Place` on it."""

from collections.abc import Sequence

from PIL import Image

from transactions.formats.compression import unpack
from transactions.formats.pdf.document import render_pdf_page


def render_page(data: bytes, number: int, *, longest_side: int = 1600, passwords: Sequence[str] = ()) -> Image.Image:
    """Page `number`, counted from 1, in RGB. Raises `IndexError` if there is no such page, or `ReadError`."""
    return render_pdf_page(unpack(data), number, longest_side=longest_side, passwords=passwords)
