"""Signs, within one PDF, that it was changed after the bank made it. Each is a reason to look, and none is proof."""

import re
from contextlib import suppress
from datetime import date

from transactions.formats.pdf.capped_process import CapExceededError, call_capped
from transactions.formats.pdf.lines import word_rows
from transactions.formats.pdf.page import Page
from transactions.formats.pdf.page_reader import PageReading
from transactions.formats.pdf.pdfium_calls import PdfContent
from transactions.formats.pdf.typography import odd_type
from transactions.formats.source_document import ForgerySign

_EDITORS = re.compile(
    r"(?i)sejda|ilovepdf|smallpdf|pdfescape|pdffiller|photoshop|illustrator|inkscape|canva\b|phantompdf|nitro"
    r"|pdfelement|pdf.?xchange editor|pdf editor|pdf expert|acrobat pro|dochub|soda pdf|draw$"
)
_MOST_SIGNS = 500


def find_forgery_signs(data: bytes, content: PdfContent, found: PageReading) -> list[ForgerySign]:
    """The signs that concern the whole file, and then the others in the order of their places."""
    placed = [sign for page in content.pages for sign in _overlays(page)] + odd_type(content.pages, found)
    signs = whole_file_signs(data, content) + sorted(placed, key=_order)
    return signs[:_MOST_SIGNS]


def whole_file_signs(data: bytes, content: PdfContent) -> list[ForgerySign]:
    return _history(data, content.metadata) + _signatures(data, content)


def describe(signs: list[ForgerySign]) -> str:
    """One warning for them all, which quotes nothing from the pages."""
    pages: dict[str, list[int]] = {}
    for sign in signs:
        pages.setdefault(sign.text, []).extend([sign.place.page] if sign.place else [])
    causes = (f"{text} on page {own[0]}" if own else text for text, own in pages.items())
    return f"The PDF may have been edited: {'; '.join(causes)}."


def _order(sign: ForgerySign) -> tuple[float, ...]:
    return (sign.place.page, sign.place.top, sign.place.left) if sign.place else ()


def _overlays(page: Page) -> list[ForgerySign]:
    """A cell's background may hide the end of a long description, so covered words count only if they have digits or
    were replaced."""
    shown = set(page.words) if page.covered else set()
    rows = word_rows([word for word in page.covered if word not in shown or re.search(r"\d[.,]\d\d", word.text)])
    covered = [ForgerySign("covered", "text was covered over", page.place(row)) for row in rows]
    return covered + [ForgerySign("annotation", "something was laid over the text", box) for box in page.annotations]


def _history(data: bytes, metadata: dict[str, str]) -> list[ForgerySign]:
    signs = []
    # Linearising, signing and hybrid indexes each add an end marker of their own.
    saves = len(re.findall(b"%%EOF", data)) - 1 - (b"/Linearized" in data[:2048])
    if saves > 0 and saves > (b"/XRefStm" in data) + data.count(b"/ByteRange") + (b"/DSS" in data):
        signs.append("it was saved again with changes")
    with suppress(ValueError):
        created, modified = (
            date.fromisoformat(re.sub(r"\D", "", metadata[key])[:8]) for key in ("CreationDate", "ModDate")
        )
        if (modified - created).days > 1:
            signs.append("it was modified days after it was made")
    if tool := next((metadata[key] for key in ("Producer", "Creator") if _EDITORS.search(metadata[key])), None):
        signs.append(f"it passed through {tool[:60]}")
    return [ForgerySign("history", text) for text in signs]


def _signatures(data: bytes, content: PdfContent) -> list[ForgerySign]:
    if not content.signature_count:
        return []
    from transactions.formats.pdf.signatures import UNCHECKED, signature_faults  # pyHanko is slow to import.

    try:
        faults = call_capped(signature_faults, data, content.password)
    except CapExceededError:
        faults = [UNCHECKED]
    return [ForgerySign("signature", fault) for fault in faults]
