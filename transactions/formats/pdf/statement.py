"""Reading a statement from a PDF: from its text where it has any, and from its pictures where it is scanned."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from PIL import Image

from transactions.formats.pdf.document import read_content, render_pdf_page
from transactions.formats.pdf.forgery import describe, find_forgery_signs
from transactions.formats.pdf.page import Page
from transactions.formats.pdf.page_reader import PageReading, read_pages
from transactions.formats.pdf.typography import layout_fingerprint
from transactions.formats.reading import NoStatementFound, Options, ReadError, Reading

_FEWEST_WORDS = 8


def read(data: bytes, options: Options) -> Reading:
    content = read_content(data, options.passwords)
    found = _read_text_or_pictures(data, content.pages, options)
    reading = found.reading
    signs = find_forgery_signs(data, content, found)
    if reading.source:
        producer = content.metadata["Producer"] or content.metadata["Creator"]
        reading.source = replace(
            reading.source, producer=producer, fingerprint=layout_fingerprint(found), forgery_signs=signs
        )
    if signs:
        reading.edited = True
        reading.warnings.append(describe(signs))
    return reading


def _read_text_or_pictures(data: bytes, pages: list[Page], options: Options) -> PageReading:
    """Pictures are passed over if the text ties and accounts for their pages, as when a scanner left text behind
    them, or the back page is a picture of the bank's terms."""
    pictures = [page for page in pages if page.is_picture]
    if options.text_only or not pictures:
        return read_pages(pages, "pdf", options)
    from_text = None
    with suppress(ReadError):
        from_text = read_pages(pages, "pdf", options)
        is_whole = not from_text.faults and all(account.ties for account in from_text.accounts)
        if is_whole and all(len(p.words) >= _FEWEST_WORDS or p.number <= from_text.details.last_page for p in pictures):
            return from_text

    # The networks take a while to import, and most PDFs never need them.
    from transactions.formats.scans.read_scans import read_scanned

    def render(number: int, longest_side: int) -> Image.Image:
        return render_pdf_page(data, number, longest_side=longest_side, grey=True, passwords=options.passwords)

    try:
        scanned = read_scanned(list(pages), {p.number: partial(render, p.number) for p in pictures}, "pdf", options)
    except NoStatementFound:
        if from_text:
            return from_text
        raise
    if not from_text or scanned.faults < from_text.faults:
        return scanned
    shows_more = len(scanned.reading.rows) > len(from_text.reading.rows)
    return scanned if shows_more and any(len(page.words) < _FEWEST_WORDS for page in pictures) else from_text
