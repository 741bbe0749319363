"""Signs, within one PDF, that it was changed after the bank made it. Each is a reason to look, and none is proof."""

import re

from transactions.formats.pdf.pdfium_calls import PdfContent
from transactions.formats.source import ForgerySign

_EDITORS = re.compile(
    r"(?i)sejda|ilovepdf|smallpdf|pdfescape|pdffiller|photoshop|illustrator|inkscape|canva\b|phantompdf|nitro"
    r"|pdfelement|pdf.?xchange editor|pdf editor|pdf expert|acrobat pro|dochub|soda pdf|draw$"
)


def find_forgery_signs(data: bytes, content: PdfContent) -> list[ForgerySign]:
    typed = [
        ForgerySign("annotation", "something was laid over the page", place)
        for page in content.pages
        for place in page.annotations
    ]
    return _history(data, content.metadata) + typed


def _history(data: bytes, metadata: dict[str, str]) -> list[ForgerySign]:
    signs = []
    # Linearising, signing and hybrid indexes each add an end marker of their own.
    expected = 1 + (b"/Linearized" in data[:2048]) + (b"/XRefStm" in data) + data.count(b"/ByteRange")
    if data.count(b"%%EOF") > expected:
        signs.append("it was saved again with changes")
    created, modified = (re.sub(r"\D", "", metadata[key])[:8] for key in ("CreationDate", "ModDate"))
    if created and modified and int(modified) > int(created) + 1:
        signs.append("it was modified days after it was made")
    if tool := next((metadata[key] for key in ("Producer", "Creator") if _EDITORS.search(metadata[key])), None):
        signs.append(f"it passed through {tool[:60]}")
    return [ForgerySign("history", text) for text in signs]
