"""Opening a PDF, under a cap on time and memory: its words, a page's picture, or a copy without its password."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PIL import Image

from transactions.formats import limits
from transactions.formats.pdf import pdfium_calls
from transactions.formats.pdf.capped_process import CapExceededError, call_capped
from transactions.formats.reading import PasswordNeeded, ReadError


def read_content(data: bytes, passwords: Sequence[str] = ()) -> pdfium_calls.PdfContent:
    with _refusals(data, passwords):
        content = call_capped(pdfium_calls.extract, data, passwords, limits.PDF_PAGES)
    limits.at_most(content.page_count, limits.PDF_PAGES, "pages")
    return content


def render_pdf_page(
    data: bytes, number: int, *, longest_side: int, grey: bool = False, passwords: Sequence[str] = ()
) -> Image.Image:
    with _refusals(data, passwords):
        size, stride, pixels = call_capped(pdfium_calls.render, data, passwords, number, longest_side, grey)
    mode = "L" if grey else "RGB"
    return Image.frombytes(mode, size, pixels, "raw", mode, stride)


def unlocked_copy(data: bytes, passwords: Sequence[str]) -> bytes:
    """The PDF with no password, or `data` itself if it needs none.

    The copy is written afresh, so it has lost the original's history of saves, and any signature in it is broken.
    Look for signs of forgery in the original.
    """
    with _refusals(data, passwords):
        return call_capped(pdfium_calls.unlock, data, passwords)


@contextmanager
def _refusals(data: bytes, passwords: Sequence[str]) -> Iterator[None]:
    limits.at_most_bytes(len(data), limits.DOCUMENT_BYTES, "for a PDF")
    try:
        yield
    except pdfium_calls.LockedError:
        cause = "no password that was given opens it" if passwords else "needs its password"
        raise PasswordNeeded(f"The PDF is locked, and {cause}.") from None
    except pdfium_calls.DamagedError:
        raise ReadError("The PDF is damaged or cut short.") from None
    except CapExceededError:
        raise ReadError(
            "The PDF is past the limit of time or memory for reading one: it draws far more than a statement does. "
            "Ask the customer for the statement as they download it from their online banking."
        ) from None
