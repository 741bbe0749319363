"""Opening, extracting, rendering and unlocking with PDFium. These run in the capped process; see `document`."""

import io
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from transactions.formats.pdf.capped_process import allow_all_memory, allow_more_time
from transactions.formats.pdf.extract import extract_page
from transactions.formats.pdf.page import Page

_SECONDS_A_PAGE = 0.04
_SECONDS_TO_RENDER = 3.0


class LockedError(Exception):
    """None of the passwords opens the file."""


class DamagedError(Exception):
    """PDFium cannot parse the file, or one of its pages."""


class PdfContent(NamedTuple):
    """`pages` is empty if there are too many. `password` is the one that opened the file."""

    page_count: int
    pages: list[Page]
    metadata: dict[str, str]
    signature_count: int
    password: str


def extract(data: bytes, passwords: Sequence[str], most_pages: int) -> PdfContent:
    document, password = _open(data, passwords)
    with closing(document):
        pages = []
        for index in range(len(document) if len(document) <= most_pages else 0):
            with closing(_load(document, index)) as page:
                pages.append(extract_page(page, index + 1))
            allow_more_time(_SECONDS_A_PAGE)
        metadata = {key: _metadata(document, key) for key in ("Producer", "Creator", "CreationDate", "ModDate")}
        return PdfContent(len(document), pages, metadata, raw.FPDF_GetSignatureCount(document), password)


def render(
    data: bytes, passwords: Sequence[str], number: int, longest_side: int, grey: bool
) -> tuple[tuple[int, int], int, bytes]:
    """A page's size in pixels, the bytes in each of its rows, and its grey or RGB pixels."""
    allow_more_time(_SECONDS_TO_RENDER)
    with closing(_open(data, passwords)[0]) as document:
        if not 1 <= number <= len(document):
            raise IndexError(number)
        page = _load(document, number - 1)
        allow_all_memory()  # An A4 scan at 600 dots an inch takes 560 MB to decode, if it is in JPEG 2000.
        bitmap = page.render(
            scale=(longest_side - 0.01) / max(page.get_size()),
            force_bitmap_format=raw.FPDFBitmap_Gray if grey else raw.FPDFBitmap_BGR,
            rev_byteorder=not grey,
        )
        return (bitmap.width, bitmap.height), bitmap.stride, bytes(bitmap.buffer)


def unlock(data: bytes, passwords: Sequence[str]) -> bytes:
    document, password = _open(data, passwords)
    with closing(document):
        if not password:
            return data
        copy = io.BytesIO()
        document.save(copy, flags=raw.FPDF_REMOVE_SECURITY)
        return copy.getvalue()


def _open(data: bytes, passwords: Sequence[str]) -> tuple[pdfium.PdfDocument, str]:
    for password in ("", *passwords):
        try:
            return pdfium.PdfDocument(data, password=password or None), password
        except UnicodeError:
            continue
        except pdfium.PdfiumError as error:
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                raise DamagedError from None
    raise LockedError


def _load(document: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    try:
        return document[index]
    except pdfium.PdfiumError:
        raise DamagedError from None


def _metadata(document: pdfium.PdfDocument, key: str) -> str:
    try:
        return "".join(filter(str.isprintable, document.get_metadata_value(key)[:120]))
    except UnicodeError:
        return ""
